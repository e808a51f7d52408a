"""Labelling recipes: tables in, tables out."""
