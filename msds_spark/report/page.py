"""Putting the report's data into its page. The page's scripts show all of it as text."""

import json
import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.database import open_database
from msds_spark.report.facts import fact_sets
from msds_spark.report.models import model_scores
from msds_spark.report.slices import slices
from msds_spark.sources.files import replacing
from msds_spark.tables import ARTICLES, TABLES

FOLDER = Path(__file__).with_name("assets")
SCRIPTS = ("common.js", "facts.js", "examples.js", "models.js", "main.js")
FIRST_INVENTED_PMID = 990_000_000
"""The demo's articles have ids from here up, far beyond PubMed's."""


def write_report(location: str, out: Path, models: Sequence[str] = (), with_clinical_text: bool = False) -> list[str]:
    """Return the page's remarks on the models that it left out."""
    lake = open_lake(location)
    if with_clinical_text:
        lake.require_clinical_access()
    with ExitStack() as opened:
        databases = [opened.enter_context(open_database(lake, one)) for one in {False, lake.may_read_clinical}]
        quoted = [database for database in databases if with_clinical_text or not database.corpus.is_clinical]
        shares = sum(len(database.models()) for database in quoted)
        facts = [one for database in databases for one in fact_sets(database, database in quoted, shares)]
    scores, remarks = model_scores(lake, models, {one["model"] for one in facts})
    name = lake.root.rpartition("/")[2]
    first_id = lake.dataset(ARTICLES).head(1, ["doc_id"])["doc_id"].to_pylist()
    data = {
        "lake": name,
        "lakeArgument": shlex.quote(name),
        "firstInventedPmid": FIRST_INVENTED_PMID,
        "isInvented": any(int(pmid) >= FIRST_INVENTED_PMID for pmid in first_id),
        "tables": [[table.name, lake.count(table)] for table in TABLES if lake.has(table)],
        "factSets": facts,
        "slices": list(slices(lake, with_clinical_text)),
        "scores": scores,
        "remarks": remarks,
    }
    with replacing(out) as partial:
        partial.write_text(_page(json.dumps(data, ensure_ascii=False, separators=(",", ":"))), "utf-8")
    return remarks


def _page(data: str) -> str:
    page, style, *scripts = ((FOLDER / name).read_text("utf-8") for name in ("page.html", "page.css", *SCRIPTS))
    page = page.replace("{{style}}", style).replace("{{scripts}}", "\n".join(scripts))
    # Escaping '<' stops the data from closing its script element.
    return page.replace("{{data}}", data.replace("<", r"\u003c"))
