"""`msds demo`: the bundled sample, from files to tables, a model and a report."""

import io
import random
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from pathlib import Path

from msds_spark.config import Config, ExportConfig
from msds_spark.errors import UserError
from msds_spark.extras import can_train
from msds_spark.lake.arrow_lake import ArrowLake, open_lake
from msds_spark.lake.examples import open_examples, sample
from msds_spark.report.page import write_report
from msds_spark.tables import ARTICLES, CONCEPTS

SAMPLE = Path(__file__).with_name("sample")
FILES = {"medline": "citations.nbib", "mesh": "mesh.bin", "semnet": "semnet", "pairs": "pairs.csv"}
MORE_CITATIONS = "composed.nbib"
# Each trial has a drug, a disease and a side effect.
TRIALS = [
    ("budesonide", "asthma", "cough"),
    ("albuterol", "asthma", "tremor"),
    ("lisinopril", "hypertension", "cough"),
    ("amlodipine", "hypertension", "edema"),
    ("doxycycline", "acne vulgaris", "vertigo"),
    ("propranolol", "migraine disorders", "fatigue"),
    ("furosemide", "heart failure", "hypokalemia"),
    ("amoxicillin", "pneumonia", "diarrhea"),
]
TITLES = ["{drug} for {disease}", "treatment of {disease} with {drug}", "is {drug} effective in {disease}"]
BENEFITS = [
    "we gave {drug} to {count} adults with {disease}",
    "{disease} improved in {count} patients who were treated with {drug}",
    "{drug} controlled {disease} better than placebo did",
    "{drug} is a useful therapy for {disease}",
]
HARMS = [
    "{drug} caused {harm} in {count} of them",
    "{harm} developed after a month of {drug}",
    "{drug}-induced {harm} led {count} to withdraw",
    "{harm} was a common adverse effect of {drug}",
]


def demo(config: Config, run: Callable[[Config], None]) -> None:
    _refuse_a_real_lake(config.lake)
    with tempfile.TemporaryDirectory() as folder:
        (more := Path(folder, MORE_CITATIONS)).write_text("".join(_composed_citations()))
        inputs = {kind: [str(SAMPLE / name)] for kind, name in FILES.items()}
        run(config.changed(**inputs | {"medline": [*inputs["medline"], str(more)]}))

    lake = open_lake(config.lake)
    print("\nSome of the examples, where 1 means that the [subject] treats the {object}. The articles are invented.")
    for row in sample(open_examples(lake, "default", "treats"), ExportConfig(size=6, ratio="1:1")).to_pylist():
        text = row["sentence"]
        for role, brackets in sorted(
            {"subject": "[]", "object": "{}"}.items(), key=lambda item: -row[f"{item[0]}_start"]
        ):
            start, end = row[f"{role}_start"], row[f"{role}_end"]
            text = f"{text[:start]}{brackets[0]}{text[start:end]}{brackets[1]}{text[end:]}"
        print(f"  {row['label']}  {text}")

    outputs = Path(config.lake if lake.location.is_local else "")
    if can_train():
        shutil.rmtree(model := outputs / "demo-model", ignore_errors=True)
        _train_quietly(config.changed(recipe="default"), model)
        print(f'\nTry its model:  msds predict {shlex.quote(str(model))} --text "We gave metformin for obesity."')
    else:
        print("\nWith the training extra, it also trains a model: pip install '.[train]'")
    write_report(config.lake, outputs / "report.html")
    print(f"Open its report: {outputs / 'report.html'}")


def _train_quietly(config: Config, out: Path) -> None:
    from msds_training.backends import Backend
    from msds_training.train import train

    with redirect_stderr(io.StringIO()):
        train(config, out, Backend())


def _refuse_a_real_lake(location: str) -> None:
    """Refuse a lake that holds other data, so that invented articles never mix with real ones."""
    if (lake := ArrowLake(location)).is_stamped():
        held = (lake.dataset(table).to_table(["file"])["file"].unique().to_pylist() for table in (ARTICLES, CONCEPTS))
        if set().union(*held) - {*FILES.values(), MORE_CITATIONS}:
            raise UserError(f"{location}: this lake is not the demo's; name a new folder with --lake")


def _composed_citations() -> Iterator[str]:
    """Compose enough invented trials to train on."""
    rng = random.Random(0)
    for pmid in range(990001000, 990001200):
        drug, disease, harm = rng.choice(TRIALS)
        forms = [rng.choice(TITLES), *rng.sample(BENEFITS, rng.randint(1, 2)), *rng.sample(HARMS, rng.randint(1, 3))]
        title, *abstract = (
            form.format(drug=drug, disease=disease, harm=harm, count=rng.randint(2, 99)).capitalize() for form in forms
        )
        fields = [("PMID", pmid), ("DP", rng.randint(1995, 2025)), ("TI", f"{title}: an invented trial.")]
        fields += [
            ("AB", f"{'. '.join(abstract)}."),
            ("MH", f"{disease}/drug therapy"),
            ("MH", f"{harm}/chemically induced"),
        ]
        fields += [("MH", f"{drug}/adverse effects/therapeutic use"), ("SO", "J Invented Ex.")]
        yield "".join(f"{tag:<4}- {value}\n" for tag, value in fields) + "\n"
