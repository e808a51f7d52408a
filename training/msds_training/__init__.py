"""Training and using relation classifiers. None of it needs Java or Spark."""
