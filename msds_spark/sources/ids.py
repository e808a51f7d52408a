"""The two namespaces of concept ids. A supplementary MeSH id differs from a CUI only in length."""

ID_PATTERNS = {"mesh": r"[CD](?:[0-9]{6}|[0-9]{9})", "umls": r"C[0-9]{7}"}
