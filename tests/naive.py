"""The set formulas of Tran and Kavuluru's sections 3.1 to 3.3, and traditional distant supervision, as plain sets."""

from itertools import product

from msds_spark.tables import ARTICLES, CONCEPTS, KNOWN_PAIRS, SEMNET, SENTENCES, TERMS

USE = {"therapeutic use", "administration & dosage"}
THERAPY = {
    "therapy",
    "diet therapy",
    "drug therapy",
    "nursing",
    "radiotherapy",
    "rehabilitation",
    "surgery",
    "transplantation",
}
KEY = (
    "doc_id",
    "sentence_index",
    "subject_start",
    "subject_end",
    "subject_id",
    "object_start",
    "object_end",
    "object_id",
    "label",
)


def rows(examples):
    return sorted(tuple(row[name] for name in KEY) for row in examples)


def label(lake, recipe):
    def table(which, **equal):
        return lake.read(which, **equal).to_pylist()

    types = {concept["concept_id"]: concept["semantic_types"] for concept in table(CONCEPTS)}
    descriptor = {concept["concept_id"]: concept["descriptor_id"] for concept in table(CONCEPTS)}
    named = {
        term["term"].lower(): descriptor[term["concept_id"]] for term in table(TERMS) if descriptor[term["concept_id"]]
    }
    named |= {
        concept["name"].lower(): concept["descriptor_id"] for concept in table(CONCEPTS) if concept["descriptor_id"]
    }
    current = set(descriptor.values()) - {None}
    R = {(link["subject_type"], link["object_type"]) for link in table(SEMNET, relation="treats")}
    S = {(pair["subject_id"], pair["object_id"]) for pair in table(KNOWN_PAIRS, relation="treats")}
    headings = {article["doc_id"]: article["headings"] for article in table(ARTICLES)}

    def having(doc_id, qualifiers):
        return [h for h in headings[doc_id] if qualifiers & {qualifier["name"] for qualifier in h["qualifiers"]}]

    def allowed(doc_id, qualifiers):
        found = having(doc_id, qualifiers)
        return {
            h["descriptor_id"] if h["descriptor_id"] in current else named.get(h["name"].lower(), "?") for h in found
        }

    def disjoint(pairs):
        return {(x, y) for x, y in pairs if x[1] <= y[0] or y[1] <= x[0]}

    found = []
    for sentence in table(SENTENCES):
        doc_id = sentence["doc_id"]
        M = {(m["start"], m["end"], m["concept_id"]) for m in sentence["mentions"]}
        M_wsd = {(m["start"], m["end"], m["concept_id"]) for m in sentence["mentions"] if m["preferred"]}
        if recipe == "tds":
            positives = {(x, y) for x, y in disjoint(product(M, M)) if (x[2], y[2]) in S}
        elif having(doc_id, USE) and having(doc_id, THERAPY | {"prevention & control"}):
            X = {m for m in M if descriptor[m[2]] in allowed(doc_id, USE)}
            Y = {m for m in M if descriptor[m[2]] in allowed(doc_id, THERAPY)}
            positives = disjoint(product(X, Y))
        else:
            continue
        negatives = {
            (x, y)
            for x, y in disjoint(product(M_wsd, M_wsd))
            if R & set(product(types[x[2]], types[y[2]])) and (x[2], y[2]) not in S and (x, y) not in positives
        }
        for value, pairs in (1, positives), (0, negatives):
            found += [(doc_id, sentence["sentence_index"], *x, *y, value) for x, y in pairs]
    return sorted(found)
