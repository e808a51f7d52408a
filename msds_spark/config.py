"""Every setting, typed. YAML files fill it first, and flags after them."""

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)

from msds_spark.errors import UserError
from msds_spark.sources.files import open_text

Paths = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1, cutoff=0)[0]
                raise ValueError(f"unknown key {key!r}; the nearest valid one is {nearest!r}")
        return values


class SparkConfig(Section):
    master: str = Field(default="local[*]", description="Where Spark runs.")
    partitions: PositiveInt | None = Field(
        default=None, description="Tasks per stage; by default, from the input's size."
    )
    delta_jars: Paths = Field(default=[], description="Delta Lake's JARs, or their folder, in place of a download.")
    conf: dict[str, str] = Field(default={}, description="Any other Spark settings. They override ours.")


class ExportConfig(Section):
    size: PositiveInt | None = Field(default=None, description="How many examples to draw; by default, all.")
    ratio: Annotated[str, Field(pattern=r"^[1-9]\d*:[1-9]\d*$")] | None = Field(
        default=None, description='Positives to negatives, such as `"1:2"`; by default, as they come.'
    )
    seed: int = Field(default=0, description="Decides the order in which articles are drawn.")


class Config(Section):
    lake: str = Field(default="lake", min_length=1, description="The folder or URI that holds the tables.")

    medline: Paths = Field(default=[], description="PubMed XML or MEDLINE text.")
    mesh: Paths = Field(default=[], description="MeSH descriptors and supplementary concepts.")
    semnet: Paths = Field(default=[], description="The Semantic Network's folder.")
    pairs: Paths = Field(default=[], description="Known pairs, as CSV or TSV.")
    only_needed: bool = Field(default=False, description="Load only the articles that the recipe reads.")
    skip_damaged: bool = Field(default=False, description="Keep the start of a damaged PubMed file, and go on.")

    annotator: Literal["builtin"] | None = Field(
        default=None, description="By default, the one that the lake has used."
    )
    scope: Literal["recipe", "all"] = Field(default="recipe", description="Which articles to annotate.")
    recipe: str | None = Field(default=None, description="The labelling recipe; `extract` uses `paper` by default.")
    relation: Literal["treats", "prevents", "causes", "diagnoses"] = Field(
        default="treats", description="What to label."
    )

    spark: SparkConfig = SparkConfig()
    export: ExportConfig = ExportConfig()


def load_config(files: Iterable[str | Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """Later files override earlier ones. `overrides` has dotted keys, such as `spark.master`."""
    settings: dict[str, Any] = {}
    for file in files:
        layer = _read_yaml(Path(file))
        _validated(layer, f"{file}: ")
        _merge(settings, layer)
    for dotted, value in (overrides or {}).items():
        for key in reversed(dotted.split(".")):
            value = {key: value}
        _merge(settings, value)
    return _validated(settings, "")


def _read_yaml(path: Path) -> dict[str, Any]:
    with open_text(path) as text:
        try:
            # BaseLoader leaves all values as text for pydantic, where YAML would read the ratio 1:2 as 62.
            layer = yaml.load(text, yaml.BaseLoader) or {}
        except yaml.YAMLError as error:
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


def _validated(settings: dict[str, Any], origin: str) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(f"{part}: " for part in problem["loc"])
        raise UserError(f"{origin}{key}{problem['msg'].removeprefix('Value error, ')}") from None
