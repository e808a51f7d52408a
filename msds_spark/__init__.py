"""Relation-extraction training data from the biomedical literature, with no human labelling."""
