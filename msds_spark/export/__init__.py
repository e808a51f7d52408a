"""`msds export`: examples, facts, a graph, and SemMedDB's tables, as files."""
