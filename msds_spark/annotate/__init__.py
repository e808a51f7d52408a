"""Sentence splitting and concept annotation."""
