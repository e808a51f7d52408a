"""Labelling recipes, and the code that applies them to sentences."""
