"""A small lake of invented evidence, written with no Java, for the tests of what reads it."""

from collections import defaultdict

import pyarrow as pa

from msds_spark import tables
from msds_spark.lake.arrow_lake import ArrowLake

FORMULA = '=HYPERLINK("x") </script><b>{{data}}'
# Each concept has an id, a semantic type, its ancestors and its other names.
CONCEPTS = {
    "Dementia": ("D800001", "T048", ["Disease"], []),
    "Alzheimer Disease": ("D800002", "T047", ["Dementia", "Disease"], ["Alzheimer's Disease", "Senile Dementia"]),
    "Nausea": ("D800003", "T184", ["Disease"], []),
    "Disease": ("D800004", "T047", [], []),
    "Donepezil": ("D800005", "T121", ["Cholinesterase Inhibitors"], ["Aricept"]),
    "Cholinesterase Inhibitors": ("D800006", "T121", [], ["Anti-Cholinesterases"]),
    "Estrogens": ("D800007", "T121", [], []),
    "Amyloid": ("D800008", "T116", [], []),
    "Metformin": ("D800009", "T121", [], []),
    FORMULA: ("own1", "T121", [], []),
}
WEIGHTS = {"randomized trial": 4, "case report": 1, "laboratory": 0.25}
SIGNS = {"asserted": 1, "negated": -1, "contraindicated": -1, "uncertain": 0}
STATEMENTS = [
    ("Donepezil", "treats", "Alzheimer Disease", "asserted", 1999, "randomized trial"),
    ("Donepezil", "treats", "Alzheimer Disease", "asserted", 2015, "laboratory"),
    ("Donepezil", "treats", "Alzheimer Disease", "negated", 2004, "case report"),
    ("Donepezil", "treats", "Alzheimer Disease", "uncertain", 2020, "case report"),
    ("Donepezil", "causes", "Nausea", "asserted", 2001, "randomized trial"),
    *[("Estrogens", "treats", "Dementia", "asserted", 1990, "laboratory")] * 3,
    ("Estrogens", "causes", "Dementia", "asserted", 2003, "case report"),
    ("Amyloid", "causes", "Alzheimer Disease", "asserted", 2010, "laboratory"),
    ("Metformin", "treats", "Dementia", "contraindicated", 2018, "case report"),
    (FORMULA, "treats", "Nausea", "asserted", None, "case report"),
    ("Donepezil", "treats", "Disease", "asserted", 2000, "case report"),
]


def write_facts(root, statements=STATEMENTS, model="model", clinical=False):
    """Each statement is an article of its own, whose PMID is its place in the list, from 1."""
    lake, rows = ArrowLake(str(root)), [_row(at, *one) | {"model": model} for at, one in enumerate(statements, 1)]
    evidence = [row for row in rows if row["object_name"] != "Disease"]
    if not lake.is_stamped():
        root.mkdir()
        lake.write_stamp()
        _write_vocabulary(lake)
        _append(
            lake, tables.ARTICLES, [row | {"title": "A title.", "abstract": f"Ünë. {row['sentence']}"} for row in rows]
        )
    for table, own in (tables.PREDICTIONS, rows), (tables.EVIDENCE, evidence), (tables.FACTS, _facts(evidence)):
        _append(lake, table.clinical if clinical else table, own)
    return root


def _append(lake, table, rows):
    lake.append(table, pa.Table.from_pylist(list(rows), table.schema))


def _write_vocabulary(lake):
    concepts, terms, ancestors = [], [], []
    for name, (concept_id, kind, above, others) in CONCEPTS.items():
        own = {"concept_id": concept_id, "vocabulary": "mesh"}
        concepts.append(own | {"name": name, "semantic_types": [kind], "is_generic": name == "Disease"})
        terms += [own | {"term": term} for term in (name, *others)]
        ancestors += [own | {"ancestor_id": CONCEPTS[one][0]} for one in above]
    link = {
        "subject_type": "T121",
        "subject_abbreviation": "phsu",
        "object_type": "T047",
        "object_abbreviation": "dsyn",
    }
    written = {tables.CONCEPTS: concepts, tables.TERMS: terms, tables.ANCESTORS: ancestors, tables.SEMNET: [link]}
    for table, rows in written.items():
        _append(lake, table, rows)


def _row(pmid, subject, relation, object_, verdict, year, study):
    sentence = f"{subject} 𝛽 {relation}, {verdict}: {object_}."
    row = {"doc_id": str(pmid), "relation": relation, "verdict": verdict, "assertion": verdict, "score": 0.75}
    row |= {"sentences": 1, "sentence_index": 2, "sentence": sentence, "year": year, "journal": "J Invented Ex"}
    row |= {"study": study, "is_human": study != "laboratory", "weight": WEIGHTS[study] * SIGNS[verdict]}
    for role, name in ("subject", subject), ("object", object_):
        start, (concept_id, kind, *_) = sentence.index(name), CONCEPTS.get(name, (name, "T121"))
        own = {"id": concept_id, "name": name, "type": kind, "start": start, "end": start + len(name)}
        row |= {f"{role}_{column}": value for column, value in own.items()}
    return row | {"is_side_effect": relation == "causes" and row["subject_type"] == "T121"}


def _facts(evidence):
    grouped = defaultdict(list)
    for row in evidence:
        grouped[row["subject_name"], row["relation"], row["object_name"]].append(row)
    for (subject, _, _), rows in grouped.items():
        if doc_ids := [row["doc_id"] for row in rows if row["verdict"] == "asserted"]:
            flags = {"is_conflicting": subject == "Estrogens", "is_novel": subject != "Donepezil"}
            score = sum(row["weight"] for row in rows)
            yield rows[0] | flags | {"doc_ids": doc_ids, "documents": len(doc_ids), "evidence_score": score}
