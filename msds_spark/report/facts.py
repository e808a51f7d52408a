"""The facts that the report shows, with their evidence. How much it takes does not grow with the lake."""

import re
from collections import Counter, defaultdict
from typing import Any

import pyarrow as pa

from msds_spark.lake.database import DuckDatabase, Row
from msds_spark.queries import PARTS
from msds_spark.report.slices import LONGEST_SENTENCE

MOST_FACTS, MOST_QUOTED_BYTES, QUOTES_OF_A_VERDICT, MOST_OTHER_WORDS = 3000, 2_200_000, 5, 12
KEY = "model, subject_id, relation, object_id"
COUNTS = (
    *("documents", "negated", "contraindicated", "uncertain", "randomized_trials", "human_studies"),
    *("is_side_effect", "is_conflicting", "is_novel"),
)

# A fact is chosen by the weight of all its evidence, so that a well-studied failure is not left out.
CHOICE = f"""
    SELECT {KEY}, row_number() OVER (PARTITION BY model ORDER BY round(sum(abs(weight)), 2) DESC, {KEY}) AS place
    FROM {{evidence}} GROUP BY {KEY} HAVING bool_or(verdict <> 'uncertain')
    QUALIFY place <= (SELECT most FROM {{limits}})
"""
CHOSEN = f"WITH chosen AS (SELECT * FROM {{evidence}} JOIN {{choice}} USING ({KEY}))"
TALLIES = f"{CHOSEN} SELECT * FROM ({PARTS['tallies']}) ORDER BY evidence_score DESC, documents DESC, {KEY}"
YEARS = f"""
    {CHOSEN} SELECT {KEY}, year, count(*) FILTER (verdict = 'asserted') AS supporting,
                    count(*) FILTER (verdict IN ('negated', 'contraindicated')) AS opposing
    FROM chosen WHERE year > 0 AND verdict <> 'uncertain' GROUP BY ALL ORDER BY year
"""
# Every fact gets its best sentence for and its best against before any gets a second.
QUOTES = f"""
    {CHOSEN}, ranked AS (
        SELECT *, row_number() OVER (
            PARTITION BY {KEY}, verdict ORDER BY sentences > 0 DESC, abs(weight) DESC, score DESC, doc_id DESC
        ) + (verdict = 'uncertain')::INT AS turn
        FROM chosen WHERE length(sentence) <= {LONGEST_SENTENCE} QUALIFY turn <= {QUOTES_OF_A_VERDICT}
    )
    SELECT {KEY}, verdict, doc_id, year, journal, study, is_human,
           sentence, subject_start, subject_end, object_start, object_end
    FROM ranked
    QUALIFY sum(strlen(sentence) + coalesce(strlen(journal), 0) + 70) OVER (ORDER BY turn, place, model, verdict)
            <= (SELECT bytes FROM {{limits}})
    ORDER BY turn
"""
ABOVE = """
    SELECT concept_id, ancestor_id FROM {ancestors} SEMI JOIN {named} USING (concept_id)
    WHERE ancestor_id NOT IN (SELECT concept_id FROM {concepts} WHERE is_generic) ORDER BY ALL
"""
NAMES = """
    SELECT concept_id, max_by(name, vocabulary) AS name FROM {concepts} SEMI JOIN {named} USING (concept_id)
    GROUP BY ALL
"""
TERMS = "SELECT concept_id, term FROM {terms} SEMI JOIN {named} USING (concept_id) ORDER BY ALL"
TOTALS = f"""
    WITH under AS (
        SELECT concept_id, concept_id AS ancestor_id FROM {{named}}
        UNION SELECT concept_id, ancestor_id FROM {{ancestors}} WHERE ancestor_id IN (SELECT concept_id FROM {{named}})
    )
    SELECT model, ancestor_id, count(DISTINCT ({KEY})) AS facts
    FROM (SELECT {KEY}, unnest([subject_id, object_id]) AS concept_id FROM {{facts}}) JOIN under USING (concept_id)
    GROUP BY ALL
"""


def fact_sets(database: DuckDatabase, may_quote: bool, shares: int) -> list[dict[str, Any]]:
    """Describe each model's facts. The page's room is divided into `shares`, of which each model gets one."""
    suffix, models = " · notes" * database.corpus.is_clinical, database.models()
    totals = {row["model"]: row["n"] for row in database.rows("SELECT model, count(*) AS n FROM {facts} GROUP BY ALL")}
    sets = [
        {
            "name": model + suffix,
            "model": model,
            "isClinical": database.corpus.is_clinical,
            "total": totals.get(model, 0),
        }
        for model in sorted(models, key=lambda model: -totals.get(model, 0))
    ]
    if not may_quote or not models:
        return sets
    limits = pa.table({"most": [MOST_FACTS // shares], "bytes": [MOST_QUOTED_BYTES * len(models) // shares]})
    choice = database.batches(CHOICE, limits=limits).read_all()
    tallies = database.rows(TALLIES, choice=choice)
    years, quotes = (_by_fact(database.rows(sql, choice=choice, limits=limits)) for sql in (YEARS, QUOTES))
    for one in sets:
        own = [fact for fact in tallies if fact["model"] == one["model"]]
        concepts = _concepts(database, one["model"], own)
        numbers = {concept[0]: number for number, concept in enumerate(concepts)}
        one["concepts"] = [[*concept[:-1], [numbers[above] for above in concept[-1]]] for concept in concepts]
        one["facts"] = [
            [
                *(numbers[fact["subject_id"]], fact["relation"], numbers[fact["object_id"]]),
                *([fact[name] for name in COUNTS], years[_key(fact)], quotes[_key(fact)]),
            ]
            for fact in own
        ]
    return sets


def _key(row: Row) -> tuple:
    return tuple(row[name] for name in KEY.split(", "))


def _by_fact(rows: list[Row]) -> dict[tuple, list[list]]:
    grouped = defaultdict(list)
    for row in rows:
        key = _key(row)
        grouped[key].append([*row.values()][len(key) :])
    return grouped


def _concepts(database: DuckDatabase, model: str, facts: list[Row]) -> list[list]:
    """List the facts' concepts and those above them: id, name, words of other names, facts in the lake, ancestors."""

    def about(sql: str, ids: set[str]) -> list[Row]:
        return database.rows(sql, named=pa.table({"concept_id": pa.array(ids, pa.string())}))

    names = {fact[f"{role}_id"]: fact[f"{role}_name"] for fact in facts for role in ("subject", "object")}
    above, words = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for row in about(ABOVE, set(names)):
        above[row["concept_id"]].append(row["ancestor_id"])
    ids = set(names).union(*above.values())
    names = {row["concept_id"]: row["name"] for row in about(NAMES, ids)} | names
    for row in about(TERMS, ids):
        own = re.findall(r"\w+", names.get(row["concept_id"], "").lower())
        words[row["concept_id"]].update(word for word in re.findall(r"\w\w+", row["term"].lower()) if word not in own)
    totals = {row["ancestor_id"]: row["facts"] for row in about(TOTALS, ids) if row["model"] == model}
    return [
        [
            *(one, names.get(one, one), " ".join(word for word, _ in words[one].most_common(MOST_OTHER_WORDS))),
            *(totals.get(one, 0), above[one]),
        ]
        for one in sorted(ids)
    ]
