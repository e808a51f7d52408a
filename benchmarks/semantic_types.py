"""How well the types derived from the MeSH tree agree with NLM's, in an ASCII MeSH file that has them."""

import argparse
from pathlib import Path

from msds_spark.sources.mesh import read_mesh
from msds_spark.sources.semnet import read_semnet
from msds_spark.vocabulary.tree_types import derive_types


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ascii_mesh", type=Path)
    parser.add_argument("semnet")
    args = parser.parse_args()

    records = list(read_mesh(args.ascii_mesh))
    trees = {record.name: record.tree_numbers for record in records}
    # The rules were written with the even ids in view, so the odd ones test them.
    compared = [
        (
            set(r.semantic_types),
            set(derive_types(r.tree_numbers, [n for name in r.actions for n in trees.get(name, [])])),
        )
        for r in records
        if r.semantic_types and int(r.concept_id[1:]) % 2
    ]
    print(f"{len(compared):,} descriptors")
    print(f"share a type      {sum(bool(real & ours) for real, ours in compared) / len(compared):.1%}")
    print(f"same set of types {sum(real == ours for real, ours in compared) / len(compared):.1%}")
    treats = [link for link in read_semnet([args.semnet]) if link.relation == "treats"]
    for role, types in (
        ("subject", {link.subject_type for link in treats}),
        ("object", {link.object_type for link in treats}),
    ):
        real, ours = ({at for at, both in enumerate(compared) if both[side] & types} for side in (0, 1))
        print(f"{role} of treats: P {len(real & ours) / len(ours):.1%}, R {len(real & ours) / len(real):.1%}")


if __name__ == "__main__":
    main()
