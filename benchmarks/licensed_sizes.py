"""Time the licensed and clinical paths at real sizes, on files generated from stand-ins in their layouts."""

import argparse
import csv
import random
import re
import tempfile
from itertools import cycle, islice
from pathlib import Path

from isal import igzip
from timing import time_msds

from msds_spark.sources.files import open_text
from msds_spark.sources.notes import read_notes


def lines_of(path: Path) -> list[str]:
    with open_text(path) as text:
        return list(text)


def umls(folder: Path, args: argparse.Namespace) -> None:
    """Time loading and annotating with the stand-in's terms, padded with invented terms of up to 8 words."""
    atoms, rng = lines_of(args.stand_in / "MRCONSO.RRF.gz"), random.Random(0)
    words = [word for atom in atoms for word in re.findall(r"[A-Za-z]{3,}", atom.split("|")[14])]
    with (folder / "MRCONSO.RRF").open("w") as names, (folder / "MRSTY.RRF").open("w") as types:
        names.writelines(atoms)
        types.writelines(lines_of(args.stand_in / "MRSTY.RRF.gz"))
        for at in range(args.terms - len(atoms)):
            own = ["".join(rng.choices("abcdefghiklmnoprstuvy", k=9))] if at % 6 == 0 else []
            term, cui = " ".join(own + rng.choices(words, k=rng.randint(2 - len(own), 8))), f"C{at // 3:07}"
            names.write(f"{cui}|ENG|{'PSS'[at % 3]}|L|PF|S|Y|A||||INVENTED|PT||{term}|0|N||\n")
            if at % 3 == 0:
                types.write(f"{cui}|T033|A2.2|Finding|AT||\n")
    lake = ("--lake", folder / "lake")
    print("load umls:", time_msds("load", "umls", folder, *lake), flush=True)
    time_msds("load", "medline", *args.medline, *lake)
    print("annotate:", time_msds("annotate", "--scope", "all", *lake))


def semmeddb(folder: Path, args: argparse.Namespace) -> None:
    """Time loading and running with the stand-in's rows, shuffled so that nearly every pair is new."""
    rows, rng = list(csv.reader(lines_of(args.stand_in / "PREDICATION.csv.gz"), escapechar="\\")), random.Random(0)
    sides = [[",".join(f'"{cell}"' for cell in row[at : at + 4]) for row in rows] for at in (4, 8)]
    for size in args.rows:
        path, lake = folder / f"{size}_PREDICATION.csv.gz", ("--lake", folder / f"lake{size}")
        with igzip.open(path, "wt") as file:
            for at in range(size):
                predicate = "TREATS" if at % 10 == 0 else "PROCESS_OF"
                file.write(f'"{at}","{at}","{at // 5}","{predicate}",{",".join(map(rng.choice, sides))},\\N,\\N,\\N\n')
        print(f"load {size:,} rows:", time_msds("load", "semmeddb", path, *lake), flush=True)
        inputs = ("--umls", args.stand_in, "--semnet", args.semnet, "--medline", *args.medline)
        print(f"run over {size:,} rows:", time_msds("run", *inputs, *lake), flush=True)


def notes(folder: Path, args: argparse.Namespace) -> None:
    """Time the clinical commands on the stand-in's notes, repeated with new digits in one gzip file, as in MIMIC."""
    texts, rng = [note.text for note in read_notes(args.stand_in, "") if hasattr(note, "text")], random.Random(0)
    path, lake = folder / "NOTEEVENTS.csv.gz", ("--lake", folder / "lake")
    with igzip.open(path, "wt", newline="") as file:
        redrawn = (
            text.translate(str.maketrans("0123456789", "".join(rng.sample("0123456789", 10)))) for text in cycle(texts)
        )
        csv.writer(file).writerows([("ROW_ID", "TEXT"), *enumerate(islice(redrawn, args.notes))])
    time_msds("load", "mesh", args.mesh, *lake)
    time_msds("load", "labeled", args.crowdtruth, "--name", "crowdtruth", "--format", "crowdtruth", *lake)
    for command in ("load", "notes", path), ("annotate",), ("align", "--labeled", "crowdtruth"):
        print(f"{command[0]}:", time_msds(*command, *lake), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    options = {
        "--medline": {"nargs": "+", "required": True},
        "--terms": {"type": int, "default": 9_000_000},
        "--rows": {"type": int, "nargs": "+", "default": [1_000_000, 3_000_000, 10_000_000]},
        "--notes": {"type": int, "default": 200_000},
    }
    for benchmark, names in (
        (umls, "--medline --terms"),
        (semmeddb, "--medline --semnet --rows"),
        (notes, "--mesh --crowdtruth --notes"),
    ):
        command = commands.add_parser(benchmark.__name__, help=benchmark.__doc__)
        command.add_argument("stand_in", type=Path)
        for name in names.split():
            command.add_argument(name, **options.get(name, {"required": True}))
        command.set_defaults(run=benchmark)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.run(Path(scratch), arguments)
