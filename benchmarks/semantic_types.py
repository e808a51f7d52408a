"""How well the types derived from the MeSH tree agree with NLM's, and how many known drugs can be a treatment."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from msds_spark.sources.mesh import MeshRecord, read_mesh
from msds_spark.sources.pairs import read_pairs
from msds_spark.sources.semnet import read_semnet
from msds_spark.tables import CONCEPTS, TERMS
from msds_spark.vocabulary.mesh import Mesh


def types_of(records: Iterable[MeshRecord]) -> dict[str, set[str]]:
    mesh = Mesh(CONCEPTS.arrow([]), TERMS.arrow([]))
    mesh.add("mesh", records)
    concepts = mesh.concepts()
    return dict(zip(concepts["concept_id"].to_pylist(), map(set, concepts["semantic_types"].to_pylist()), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ascii_mesh", type=Path, help="descriptors with NLM's types")
    parser.add_argument("semnet")
    parser.add_argument("--supplementary", type=Path)
    parser.add_argument("--pairs", type=Path, help="known indications")
    args = parser.parse_args()

    records = list(read_mesh(args.ascii_mesh))
    supplementary = list(read_mesh(args.supplementary)) if args.supplementary else []
    derived = types_of([record._replace(semantic_types=[]) for record in records] + supplementary)
    # The rules for types other than drugs were written with the even ids in view, so the odd ones test them.
    compared = [
        (set(record.semantic_types), derived[record.concept_id])
        for record in records
        if record.semantic_types and int(record.concept_id[1:]) % 2
    ]
    print(f"{len(compared):,} descriptors")
    print(f"share a type      {sum(bool(real & ours) for real, ours in compared) / len(compared):.1%}")
    print(f"same set of types {sum(real == ours for real, ours in compared) / len(compared):.1%}")
    treats = [link for link in read_semnet([args.semnet]) if link.relation == "treats"]
    subjects, objects = {link.subject_type for link in treats}, {link.object_type for link in treats}
    for role, types in ("subject", subjects), ("object", objects):
        real, ours = ({at for at, both in enumerate(compared) if both[side] & types} for side in (0, 1))
        print(f"{role} of treats: P {len(real & ours) / len(ours):.1%}, R {len(real & ours) / len(real):.1%}")

    if args.pairs:
        drugs = {pair[0] for pair in read_pairs(args.pairs, ["treats", "prevents"], "treats")[0]}
        for source, known in ("derived", derived), ("NLM's", types_of(records + supplementary)):
            for kind, letter in ("descriptors", "D"), ("supplementary concepts", "C"):
                can_treat = {key: bool(types & subjects) for key, types in known.items() if key[0] == letter}
                if found := [can_treat[drug] for drug in drugs & can_treat.keys()]:
                    print(
                        f"with {source} types, {sum(found) / len(found):.1%} of {len(found):,} drugs among {kind} "
                        f"can treat, and {sum(can_treat.values()) / len(can_treat):.1%} of all {kind}"
                    )


if __name__ == "__main__":
    main()
