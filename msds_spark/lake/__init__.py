"""The Delta tables where the stages meet."""
