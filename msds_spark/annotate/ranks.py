"""How far a match is from a concept's own name. A candidate's rank is the sum of the penalties that apply to it."""

SYNONYM = 1
"""The term is not the concept's preferred one."""
VARIANT = 2
"""The term was made by `variants.py`."""
SUPPLEMENTARY = 4
"""The concept is one of MeSH's supplementary concepts."""
RESPELLED = 8
"""The text is a plural of the term, its adjective, or another spelling."""

# A match of one of the kinds below is dropped if its span has a match of a closer kind.
RELATED = 16
"""The text has a related word in place of the term's: 'renal' for 'kidney'."""
REPHRASED = 32
"""The text has the term's words apart or in another order."""
BROADER = 64
"""The term is broader than the text: 'Stomach Neoplasms' for 'gastric carcinoma'."""
