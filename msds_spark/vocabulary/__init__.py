"""The rules that turn vocabulary files into the `concepts` and `terms` tables."""
