"""The stages: each reads files or tables, and commits tables."""
