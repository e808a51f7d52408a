"""The figures, in per cent, that Tran and Kavuluru (2019) and Wan et al. report."""

MODELS = ("logistic", "bilstm", "bilstm-nll")

TABLE_2 = {
    "logistic": {"TDS": 64.57, "MSDS": 82.86, "CROWD": 90.46},
    "bilstm": {"TDS": 63.59, "MSDS": 81.18, "CROWD": 90.82},
    "bilstm-nll": {"TDS": 64.33, "MSDS": 81.38, "CROWD": 90.57},
}

# This maps (all examples, MSDS examples for each crowd example) to the F1 of each of MODELS.
TABLE_3 = {
    (3000, 0): (78.47, 80.84, 80.86),
    (3000, 1): (73.33, 79.22, 80.82),
    (3000, 2): (70.25, 78.08, 78.64),
    (3000, 3): (69.54, 77.08, 76.32),
    (6000, 1): (77.81, 81.79, 82.02),
    (6000, 2): (75.99, 80.12, 80.11),
    (6000, 3): (74.81, 79.32, 79.40),
    (9000, 2): (78.60, 80.56, 80.83),
    (9000, 3): (76.30, 79.56, 79.75),
    (12000, 3): (77.32, 79.34, 79.17),
}

# This maps the MSDS examples added to 3,000 crowd examples to the F1 of bilstm-nll, where the paper states it.
FIGURE_2 = {0: 80.86, 750: 83.22, 1500: 81.92, 2250: None, 3000: 82.02, 6000: 80.83, 9000: 79.17}

_CHEMICAL, _DISEASE, _NEOPLASM = "Organic Chemical", "Disease or Syndrome", "Neoplastic Process"
# This maps (subject type, object type) to the accuracy of bilstm-nll.
TABLE_4 = {
    (_CHEMICAL, _DISEASE): 70.83,
    (_DISEASE, _DISEASE): 78.43,
    ("Amino Acid, Peptide, or Protein", _DISEASE): 79.49,
    (_CHEMICAL, "Sign or Symptom"): 59.09,
    (_NEOPLASM, "Finding"): 85.71,
    (_NEOPLASM, _DISEASE): 73.68,
    (_CHEMICAL, "Mental or Behavioral Dysfunction"): 82.35,
    (_CHEMICAL, "Pathologic Function"): 50.00,
    (_CHEMICAL, _NEOPLASM): 78.57,
    (_NEOPLASM, "Pathologic Function"): 66.67,
    (_NEOPLASM, "Sign or Symptom"): 83.33,
    ("Bacterium", _DISEASE): 54.55,
    ("Pharmacologic Substance", _DISEASE): 40.00,
}

# This gives micro-F1 on i2b2 2010, by encoder and method.
WAN_TABLE_3 = {
    "bert-base-uncased": {"FT": 71.45, "CIL + FT": 72.66, "CP + FT": 72.90},
    "bluebert_pubmed_mimic_uncased_L-12_H-768_A-12": {"FT": 75.22, "CIL + FT": 75.39, "CP + FT": 75.43},
}
