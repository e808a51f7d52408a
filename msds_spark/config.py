"""Every setting, typed. YAML files fill it first, and flags after them."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from msds_spark.errors import UserError

Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Word = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


INPUT_KINDS = ("medline", "notes", "mesh", "umls", "semnet", "semmeddb", "pairs", "terms", "mentions")
Entities = Literal["masked", "tags", "markers"]


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0)
        raise ValueError(f"unknown {kind} {name!r}" + "".join(f"; the nearest valid one is {one!r}" for one in nearest))


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            require_known("key", key, cls.model_fields)
        return values

    def changed(self, **settings: Any) -> Self:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(given | settings)


class SparkConfig(Section):
    master: str = Field(default="local[*]", description="Where Spark runs; `sc://HOST` is a Spark Connect server.")
    partitions: PositiveInt | None = Field(
        default=None, description="Tasks per stage; by default, from the input's size."
    )
    delta_jars: Strings = Field(default=[], description="Delta Lake's JARs, or their folder, in place of a download.")
    ship_environment: bool = Field(
        default=True, description="Send the Python libraries to a cluster's executors, unless you name their Python."
    )
    conf: dict[str, str] = Field(default={}, description="Any other Spark settings. They override ours.")


class UmlsFilter(Section):
    sources: Strings = Field(default=[], description="The source vocabularies whose names to keep; by default, all.")
    languages: Strings = Field(default=["ENG"], description="The languages to keep.")
    suppressed: bool = Field(default=False, description="Keep the names that UMLS marks as obsolete or suppressed.")


class MetaMapConfig(Section):
    binary: str = Field(default="metamap", description="MetaMap's launcher, at the same path on every node.")
    release: Word | None = Field(default=None, description="Its UMLS release (`-Z`), such as `2020AA`.")
    data_version: Word | None = Field(default=None, description="Its set of vocabularies (`-V`), such as `USAbase`.")
    sources: Strings = Field(default=[], description="The only sources to use (`-R`).")
    options: Strings = Field(default=[], description='Any others, such as `["--prune", "30"]`.')
    tagger_host: Word = Field(default="localhost", description="Where the tagger server runs, seen from each node.")
    wsd_host: Word = Field(default="localhost", description="Where the WSD server runs, seen from each node.")
    batch_size: PositiveInt = Field(default=100, description="Documents for each MetaMap process.")
    timeout: PositiveFloat = Field(default=300, description="Seconds of silence after which it has hung.")

    def data_options(self) -> list[str]:
        """List the options that decide what MetaMap finds."""
        valued = {"-Z": self.release, "-V": self.data_version, "-R": ",".join(self.sources)}
        return [*(word for flag, value in valued.items() if value for word in (flag, value)), *self.options]


class AlignConfig(Section):
    match: Literal["surface", "concept"] = Field(default="surface", description="How entities are found in text.")
    text: Literal["all", "medline", "notes"] = Field(default="all", description="What to align to.")
    cap: PositiveInt = Field(default=100, description="The most sentences for one triplet.")
    seed: int = Field(default=0, description="Decides which sentences are kept under the cap.")


class TrainConfig(Section):
    model: Literal["logistic", "bilstm", "encoder"] = Field(default="logistic", description="What to train.")
    input: str | None = Field(default=None, description="An exported Parquet file, in place of the lake's examples.")
    labeled: str | None = Field(
        default=None,
        pattern=r"^\w[\w.,-]*$",
        description="A labelled set whose training split to use; a model of every relation takes several, as `A,B`.",
    )
    labels: Literal["human", "graded", "distant"] = Field(
        default="human", description="Which of the labelled set's labels to use."
    )
    noise_correction: bool = Field(default=False, description="Estimate the labels' noise, and correct the loss.")
    vectors: str | None = Field(default=None, description="A word2vec file to start the BiLSTM's word vectors from.")
    encoder: str = Field(
        default="microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext",
        description="A Hugging Face encoder's name, or a folder, such as one from `msds pretrain` or `msds train`.",
    )
    entities: Entities = Field(default="masked", description="How an encoder sees the two entities.")
    masks: list[Word] = Field(
        default=["drug", "disease"],
        min_length=2,
        max_length=2,
        description="The words for a masked subject and object.",
    )
    pooling: Literal["entities", "first"] = Field(
        default="entities", description="An encoder classifies the states at the two entities, or at its first token."
    )
    most_tokens: int = Field(
        default=128, ge=16, le=512, description="An encoder reads this many, nearest the entities."
    )
    encoder_dropout: bool = Field(default=False, description="Use the encoder's own dropout, which is slow on a CPU.")
    tune_embeddings: bool = Field(default=False, description="Train the encoder's word vectors too.")
    epochs: PositiveInt | None = Field(
        default=None, description="The most passes over the data; by default, the model's own."
    )
    patience: PositiveInt = Field(default=3, description="Stop after this many without a better development score.")
    batch_size: PositiveInt | None = Field(
        default=None, description="Examples in a step, over all workers; by default, from the model and the GPUs."
    )
    learning_rate: PositiveFloat | None = Field(default=None, description="The peak rate; by default, the model's own.")
    seed: NonNegativeInt = Field(default=0, description="Decides the split, the order and the first weights.")
    device: Literal["auto", "cpu", "cuda"] = Field(default="auto", description="`auto` takes a GPU if there is one.")
    precision: Literal["auto", "fp32", "bf16", "int8"] = Field(
        default="auto", description="`auto` is `bf16` where that is fast. `int8` speeds a BERT's scoring on a CPU."
    )
    checkpoint_seconds: PositiveFloat = Field(default=300, description="Between checkpoints within an epoch.")


class PretrainConfig(Section):
    objective: Literal["cp", "cil"] = Field(default="cp", description="Contrast relations, or sentences with bags.")
    entities: Entities = Field(default="markers", description="How the encoder sees the two entities.")
    blanking: float = Field(default=0.7, ge=0, le=1, description="The chance that CP masks a marked entity.")
    reliability: str | None = Field(default=None, description="A model whose belief in each label is its weight.")
    epochs: PositiveInt = Field(default=3, description="Passes over the data.")
    batch_size: PositiveInt | None = Field(
        default=None, description="Over all workers: 32 pairs for CP, 16 bags for CIL."
    )
    learning_rate: PositiveFloat | None = Field(default=None, description="By default, from the encoder's width.")


class PoolConfig(Section):
    workers: PositiveInt | None = Field(default=None, description="Horovod workers; by default, one, or all the slots.")
    hosts: list[Annotated[str, Field(pattern=r"^\w[\w.-]*:\d+$")]] = Field(
        default=[], description="Each as `name:slots`."
    )
    interface: Word | None = Field(default=None, description="The network interface that joins them.")


class ExperimentConfig(Section):
    labeled: str = Field(
        default="crowdtruth",
        pattern=r"^\w[\w.,-]*$",
        description="The labelled set to score on; `ablation` and `curve` take several.",
    )
    seeds: PositiveInt = Field(default=3, description="Runs for each row, where there is no pool.")
    pool: PositiveInt = Field(default=20, description="Models for each row. An ensemble is half of them.")
    models: list[Literal["logistic", "bilstm", "bilstm-nll"]] = Field(
        default=[], description="Any of `logistic`, `bilstm` and `bilstm-nll`; by default, the paper's."
    )


class FetchConfig(Section):
    part: Literal["all", "baseline", "updates"] = Field(default="all", description="Which of PubMed's files to get.")
    files: str | None = Field(
        default=None, pattern=r"^\d+(-\d+)?$", description="Only PubMed's files with these numbers, as `1-10`."
    )
    year: PositiveInt | None = Field(default=None, description="The year of MeSH; by default, the current one.")
    supplementary: bool = Field(default=False, description="Get MeSH's supplementary concepts too.")
    mirror: str | None = Field(default=None, description="A server with NLM's paths, in place of NLM's.")
    pause: PositiveFloat = Field(
        default=2, description="Seconds before a second try. Each later wait is twice as long."
    )


class ExportConfig(Section):
    size: PositiveInt | None = Field(default=None, description="How many examples to draw; by default, all.")
    ratio: Annotated[str, Field(pattern=r"^[1-9]\d*:[1-9]\d*$")] | None = Field(
        default=None, description='Positives to negatives, such as `"1:2"`; by default, as they come.'
    )
    seed: int = Field(default=0, description="Decides the order in which articles are drawn.")


class Config(Section):
    lake: str = Field(default="lake", min_length=1, description="The folder or URI that holds the tables.")

    medline: Strings = Field(default=[], description="PubMed XML or MEDLINE text.")
    mesh: Strings = Field(default=[], description="MeSH descriptors and supplementary concepts.")
    semnet: Strings = Field(default=[], description="The Semantic Network's folder.")
    pairs: Strings = Field(default=[], description="Known pairs, as CSV or TSV.")
    umls: Strings = Field(default=[], description="MRCONSO, MRSTY and MRCUI, or their folder.")
    semmeddb: Strings = Field(default=[], description="SemMedDB's PREDICATION table.")
    notes: Strings = Field(default=[], description="MIMIC's CSV files of notes, or text files.")
    terms: Strings = Field(default=[], description="Your own names and types of concepts, as CSV or TSV.")
    mentions: Strings = Field(default=[], description="PubTator's annotations, as PubTator text or BioC.")
    only_needed: bool = Field(default=False, description="Load only the articles that the recipe reads.")
    replace_notes: bool = Field(default=False, description="Let a note replace a stored one that has its id.")
    skip_damaged: bool = Field(default=False, description="Keep the start of a damaged PubMed file, and go on.")

    annotator: Literal["builtin", "learned", "pubtator", "metamap", "metamaplite"] | None = Field(
        default=None, description="What finds the concepts; by default, the one that the lake has used."
    )
    reannotate: bool = Field(
        default=False, description="Replace a slow annotator's work, where it had other settings or another version."
    )
    wave_minutes: PositiveFloat = Field(
        default=30, description="Minutes between a slow annotator's commits. A kill loses at most that much work."
    )
    scope: Literal["recipe", "all"] | None = Field(
        default=None, description="Which articles to annotate; by default, the recipe's, and all for `predict`."
    )
    recipe: str | None = Field(default=None, description="`default`, `paper`, `tds`, or a YAML file of rules.")
    relation: str = Field(default="treats", pattern=r"^\w[\w:.-]*$", description="What to label or learn, or `all`.")
    model: str | None = Field(default=None, description="A model whose facts `run` and `update` keep up to date.")
    clinical: bool = Field(default=False, description="Use clinical examples; load a labelled set as clinical.")
    share: float = Field(default=1.0, gt=0, le=1, description="Use this much of a labelled set's training documents.")

    spark: SparkConfig = SparkConfig()
    umls_filter: UmlsFilter = UmlsFilter()
    metamap: MetaMapConfig = MetaMapConfig()
    align: AlignConfig = AlignConfig()
    fetch: FetchConfig = FetchConfig()
    export: ExportConfig = ExportConfig()
    train: TrainConfig = TrainConfig()
    pretrain: PretrainConfig = PretrainConfig()
    pool: PoolConfig = PoolConfig()
    experiment: ExperimentConfig = ExperimentConfig()


def load_config(files: Iterable[str | Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """Read the settings. Later files override earlier ones. `overrides` has dotted keys, such as `spark.master`."""
    settings: dict[str, Any] = {}
    for file in files:
        layer = read_yaml(Path(file))
        validated(Config, layer, f"{file}: ")
        _merge(settings, layer)
    for dotted, value in (overrides or {}).items():
        for key in reversed(dotted.split(".")):
            value = {key: value}
        _merge(settings, value)
    return validated(Config, settings, "")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as text:
            # BaseLoader leaves all values as text for pydantic, where YAML would read the ratio 1:2 as 62.
            layer = yaml.load(text, yaml.BaseLoader) or {}
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: malformed YAML: {' '.join(str(error).split())}") from None
    if not isinstance(layer, dict):
        raise UserError(f"{path}: this is not a config file: it should hold 'key: value' lines")
    return _without_blanks(layer)


def _without_blanks(layer: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in layer.items()
        if value not in ("", "null", "~")
    }


def _merge(settings: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, Mapping):
            _merge(settings.setdefault(key, {}), value)
        else:
            settings[key] = value


def validated[AnySection: Section](kind: type[AnySection], settings: dict[str, Any], origin: str) -> AnySection:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(f"{part}: " for part in problem["loc"])
        raise UserError(f"{origin}{key}{problem['msg'].removeprefix('Value error, ')}") from None
