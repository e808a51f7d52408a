"""The ready queries: finding the concepts that were asked about, and filtering the evidence."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Annotated, Any, NamedTuple

import pyarrow as pa
from pydantic import AfterValidator, Field

from msds_spark.config import Section, Strings, require_known, validated
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake
from msds_spark.lake.database import PLACEHOLDER, Database, Row, open_database
from msds_spark.queries import PARTS, QUERIES
from msds_spark.tables import STUDIES

SLOTS = {"drugs": "a drug", "diseases": "a disease", "either": "a concept"}
"""In a query's SQL, each of these is a table of the concepts that one name stands for. They are in the names' order."""
ID_PREFIX = re.compile(r"(?i)^(mesh|umls):")
MOST_SUGGESTIONS, LEAST_LIKENESS = 3, 0.7
Year = Annotated[int, Field(ge=0, le=9999)]


def _known_studies(kinds: list[str]) -> list[str]:
    by_letters = {re.sub("[ -]", "", study): study for study in STUDIES}
    kinds = [by_letters.get(re.sub("[ _-]", "", kind.lower().replace("ised", "ized")), kind) for kind in kinds]
    for kind in kinds:
        require_known("kind of study", kind, STUDIES)
    return kinds


class Filters(Section):
    since: Year | None = None
    until: Year | None = None
    study: Annotated[Strings, AfterValidator(_known_studies)] = []
    humans: bool = False
    drugs_only: bool = False
    model: str | None = None
    exact: bool = False
    clinical: bool = False

    def conditions(self) -> Iterator[str]:
        """Yield SQL for each filter on a document. Every value in it is a number, or one of our own words."""
        if self.since is not None:
            yield f"year >= {self.since}"
        if self.until is not None:
            yield f"year <= {self.until}"
        if self.study:
            yield f"study IN ({', '.join(map(repr, self.study))})"
        if self.humans:
            yield "is_human"
        if self.drugs_only:
            yield "is_side_effect"


class Statement(NamedTuple):
    sql: str
    given: dict[str, pa.Table]
    matched: str
    """This says which concepts the names were taken for."""


class Query:
    def __init__(self, query: str, *names: str | None, **filters: Any) -> None:
        """Each of `names` is a concept's id, or any of its names."""
        if query not in QUERIES:
            raise UserError(f"there is no query {query!r}; choose one of {', '.join(QUERIES)}")
        self.query, self.filters = query, validated(Filters, filters, "")
        self._placeholders = set(PLACEHOLDER.findall(QUERIES[query]))
        slots, given = [slot for slot in SLOTS if slot in self._placeholders], [name for name in names if name]
        if len(given) != len(slots):
            wanted = " and then of ".join(SLOTS[slot] for slot in slots)
            needs = f"needs the name of {wanted}; put a name of several words in quotes" if slots else "takes no name"
            raise UserError(f"the query {query} {needs}")
        self._names = dict(zip(slots, given, strict=True))
        self._refuse_idle_filters()

    def first_rows(self, lake: ArrowLake, limit: int | None = None) -> list[Row]:
        """Run the query with DuckDB, in this process."""
        with open_database(lake, self.filters.clinical) as database:
            statement = self.statement(database, limit)
            return database.rows(statement.sql, **statement.given)

    def statement(self, database: Database, limit: int | None = None) -> Statement:
        """Look up the names, and fill in the query's SQL."""
        if "evidence" in self._placeholders:
            database.require_facts()
        else:
            database.lake.require(database.corpus.examples, database.corpus.examples.name, "extract")
        given, matched, conditions = {}, [], list(self.filters.conditions())
        for slot, name in self._names.items():
            given[slot], description = _concepts(database, name, with_narrower=not self.filters.exact)
            matched.append(description)
        if self.filters.model:
            given["models"] = pa.table({"model": database.models(self.filters.model)})
            conditions.append("model IN (SELECT model FROM {models})")
        sql = QUERIES[self.query].replace("{tallies}", f"({PARTS['tallies']})").replace("{support}", PARTS["support"])
        if conditions:
            sql = sql.replace("{evidence}", f"(SELECT * FROM {{evidence}} WHERE {' AND '.join(conditions)})")
        if matched:
            given["asked"] = pa.table({"matched": ["; ".join(matched)]})
        return Statement(sql if limit is None else f"{sql}LIMIT {limit}", given, "; ".join(matched))

    def _refuse_idle_filters(self) -> None:
        filters, reads_evidence = self.filters, "evidence" in self._placeholders
        for names, is_used, purpose in (
            ("since until study humans model", reads_evidence, "the queries on a model's facts"),
            ("since until study humans", not filters.clinical, "articles, not notes"),
            ("drugs_only", self.query == "what-causes", "what-causes"),
            ("exact", self._names, "a query that takes a name"),
        ):
            for name in filters.model_dump(include=set(names.split()), exclude_defaults=True) if not is_used else ():
                raise UserError(f"--{name.replace('_', '-')} is for {purpose}, and would have no effect here")
        if filters.since is not None and filters.until is not None and filters.since > filters.until:
            raise UserError(f"--since {filters.since} is later than --until {filters.until}")


def _concepts(database: Database, name: str, with_narrower: bool) -> tuple[pa.Table, str]:
    """Return the ids that a name stands for, and a description of them."""
    name = " ".join(name.replace("’", "'").split())
    asked = pa.table({"asked_name": [name], "asked_id": [ID_PREFIX.sub("", name)]})
    if not (matches := database.rows(PARTS["matches"], asked=asked)):
        nearest = " or ".join(map(repr, _nearest(name, database.rows(PARTS["near-names"], asked=asked))))
        raise UserError(f"no concept has the name or id {name!r}" + f"; did you mean {nearest}?" * bool(nearest))
    ids = {match["concept_id"] for match in matches}
    description = " or ".join(f"{match['name']} ({match['concept_id']})" for match in matches)
    if with_narrower:
        below = "SELECT concept_id FROM {ancestors} WHERE ancestor_id IN (SELECT concept_id FROM {broad})"
        narrower = {row["concept_id"] for row in database.rows(below, broad=_id_table(ids))} - ids
        description += f" and {len(narrower):,} narrower concept{'s' * (len(narrower) > 1)}" * bool(narrower)
        ids |= narrower
    return _id_table(ids), description


def _id_table(ids: set[str]) -> pa.Table:
    return pa.table({"concept_id": sorted(ids)})


def _nearest(name: str, candidates: list[Row]) -> list[str]:
    """Choose the few names that are most like this one, each of another concept."""
    likeness = {row["term"]: SequenceMatcher(None, name.lower(), row["term"].lower()).ratio() for row in candidates}
    best: dict[str, str] = {}
    for row in sorted(candidates, key=lambda row: -likeness[row["term"]]):
        if likeness[row["term"]] >= LEAST_LIKENESS or row["term"].lower().startswith(name.lower()):
            best.setdefault(row["concept_id"], row["term"])
    return list(best.values())[:MOST_SUGGESTIONS]
