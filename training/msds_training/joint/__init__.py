"""One model for treats, prevents, causes and diagnoses, which reads each sentence once and then judges the document."""
