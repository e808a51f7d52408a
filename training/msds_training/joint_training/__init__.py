"""Labelling documents and sentences for the joint model, and training it on them."""
