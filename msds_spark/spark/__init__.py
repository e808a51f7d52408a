"""Starting and submitting Spark applications."""
