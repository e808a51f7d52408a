"""`msds demo`: the bundled sample, from files to examples, a model, facts, a query and a report."""

import io
import random
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING

from msds_spark.config import Config, ExportConfig
from msds_spark.errors import UserError
from msds_spark.extras import can_train
from msds_spark.lake.arrow_lake import ArrowLake, open_lake
from msds_spark.lake.examples import open_examples, sample
from msds_spark.report.page import FIRST_INVENTED_PMID, write_report
from msds_spark.spark.settings import TINY_TABLES
from msds_spark.tables import ARTICLES, CONCEPTS

if TYPE_CHECKING:
    from msds_spark.stages.job import Job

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
    ("propranolol", "hypertension", "fatigue"),
    ("metformin", "obesity", "nausea"),
]
TITLES = ["{drug} for {disease}", "treatment of {disease} with {drug}", "is {drug} effective in {disease}"]
BENEFITS = [
    "we gave {drug} to {count} adults with {disease}",
    "{disease} improved in {count} patients who were treated with {drug}",
    "{drug} controlled {disease} better than placebo did",
    "{drug} is a useful therapy for {disease}",
]
FAILURES = ["{drug} did not improve {disease} in {count} patients", "{drug} was not effective for {disease}"]
FAILURE_RATES = {"metformin": 0.7}
STUDIES = ["Randomized Controlled Trial", "Randomized Controlled Trial", "Clinical Trial", "Observational Study"]
HARMS = [
    "{drug} caused {harm} in {count} of them",
    "{harm} developed after a month of {drug}",
    "{drug}-induced {harm} led {count} to withdraw",
    "{harm} was a common adverse effect of {drug}",
]


def demo(
    config: Config, running: Callable[..., AbstractContextManager[Job]], command: Callable[[Sequence[str]], int]
) -> None:
    """`running` opens a job and prints its summary, and `command` runs a command of `msds`."""
    _refuse_a_real_lake(config.lake)
    spark = config.spark.changed(conf=TINY_TABLES | config.spark.conf)
    config = config.changed(recipe="default", relation="treats", scope="all", spark=spark)
    with tempfile.TemporaryDirectory() as folder:
        (more := Path(folder, MORE_CITATIONS)).write_text("".join(_composed_citations()))
        inputs = {kind: [str(SAMPLE / name)] for kind, name in FILES.items()}
        inputs["medline"].append(str(more))
        with running(config.changed(**inputs), may_create=True, extras=["train"] * can_train()) as job:
            from msds_spark.stages import pipeline

            pipeline.run(job)
    _show_examples(lake := open_lake(config.lake))

    outputs = Path(config.lake if lake.location.is_local else "")
    if can_train():
        _find_facts(config, running, model := outputs / "demo-model")
        asked = ["what-treats", "hypertension"]
        hint = f'Try its model:  msds predict {shlex.quote(str(model))} --text "We gave metformin for obesity."'
    else:
        asked = ["labelled-treatments", "hypertension"]
        hint = (
            "These are training labels, from each article's MeSH headings, so a sentence may even deny the treatment.\n"
            "With the training extra, it also trains a model and finds facts: pip install '.[train]'"
        )
    query = ["query", *asked, "--limit", "2", "--lake", config.lake]
    print(f"\n$ msds {shlex.join(query)}")
    command(query)
    write_report(config.lake, outputs / "report.html")
    print(f"\n{hint}\nOpen its report: {outputs / 'report.html'}")


def _find_facts(config: Config, running: Callable[..., AbstractContextManager[Job]], model: Path) -> None:
    """Every article has just been annotated, so this runs only the later stages."""
    from msds_spark.predicting import open_model
    from msds_spark.stages.extract import extract, slices_to_label
    from msds_spark.stages.predict import plan_scoring

    print("\nNext it labels causes too, trains one model for both relations, and finds the facts.")
    with running(config.changed(relation="causes")) as job:
        for target in slices_to_label(job):
            extract(job, target)
    shutil.rmtree(model, ignore_errors=True)
    _train_quietly(config.changed(relation="all", train=config.train.changed(model="bilstm", epochs=2)), model)
    with running(config) as job:
        for scoring in plan_scoring(job, open_model(model, config)):
            scoring.run()


def _show_examples(lake: ArrowLake) -> None:
    print("\nSome of the examples, where 1 means that the [subject] treats the {object}. The articles are invented.")
    for row in sample(open_examples(lake, "default", "treats"), ExportConfig(size=6, ratio="1:1")).to_pylist():
        text = row["sentence"]
        for role, brackets in sorted(
            {"subject": "[]", "object": "{}"}.items(), key=lambda item: -row[f"{item[0]}_start"]
        ):
            start, end = row[f"{role}_start"], row[f"{role}_end"]
            text = f"{text[:start]}{brackets[0]}{text[start:end]}{brackets[1]}{text[end:]}"
        print(f"  {row['label']}  {text}")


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
    for pmid in range(FIRST_INVENTED_PMID + 1000, FIRST_INVENTED_PMID + 1200):
        drug, disease, harm = rng.choice(TRIALS)
        results = FAILURES if rng.random() < FAILURE_RATES.get(drug, 0.12) else BENEFITS
        forms = [rng.choice(TITLES), *rng.sample(HARMS, rng.randint(1, 3)), *rng.sample(results, rng.randint(1, 2))]
        title, *abstract = (
            form.format(drug=drug, disease=disease, harm=harm, count=rng.randint(2, 99)).capitalize() for form in forms
        )
        fields = [("PMID", pmid), ("DP", rng.randint(1995, 2025)), ("TI", f"{title}: an invented trial.")]
        fields += [
            ("AB", f"{'. '.join(abstract)}."),
            ("PT", rng.choice(STUDIES)),
            ("JT", "Journal of Invented Examples"),
            ("MH", "Humans"),
            ("MH", f"{disease}/drug therapy"),
            ("MH", f"{harm}/chemically induced"),
        ]
        fields += [("MH", f"{drug}/adverse effects/therapeutic use"), ("SO", "J Invented Ex.")]
        yield "".join(f"{tag:<4}- {value}\n" for tag, value in fields) + "\n"
