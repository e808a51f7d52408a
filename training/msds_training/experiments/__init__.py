"""The papers' tables and figures, each in one command."""
