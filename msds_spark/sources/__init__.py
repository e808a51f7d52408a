"""Readers of external formats, one module for each."""
