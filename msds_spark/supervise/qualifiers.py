"""The names of MeSH's qualifiers, retired ones too, so that a misspelt one is an error."""

_NAMES = """
abnormalities, administration & dosage, adverse effects, agonists, analogs & derivatives, analysis,
anatomy & histology, antagonists & inhibitors, biosynthesis, blood, blood supply, cerebrospinal fluid,
chemical synthesis, chemically induced, chemistry, classification, complications, congenital, contraindications,
cytology, deficiency, diagnosis, diagnostic imaging, diagnostic use, diet therapy, drug effects, drug therapy,
economics, education, embryology, enzymology, epidemiology, ethics, ethnology, etiology, genetics,
growth & development, history, immunology, injuries, innervation, instrumentation, isolation & purification,
legislation & jurisprudence, manpower, metabolism, methods, microbiology, mortality, nursing,
organization & administration, parasitology, pathogenicity, pathology, pharmacokinetics, pharmacology,
physiology, physiopathology, poisoning, prevention & control, psychology, radiation effects, radiography,
radionuclide imaging, radiotherapy, rehabilitation, secondary, secretion, standards,
statistics & numerical data, supply & distribution, surgery, therapeutic use, therapy, toxicity, transmission,
transplantation, trends, ultrasonography, ultrastructure, urine, utilization, veterinary, virology
"""
QUALIFIERS = [name.strip() for name in _NAMES.split(",")]
