"""Putting the report's data into its page. The page's script shows all of it as text."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import ArrowLake, open_lake
from msds_spark.report.slices import slices
from msds_spark.sources.files import replacing
from msds_spark.tables import TABLES

TEMPLATE = Path(__file__).with_name("page.html")


def write_report(location: str, out: Path, models: Sequence[str] = (), with_clinical_text: bool = False) -> None:
    lake = open_lake(location)
    if with_clinical_text:
        lake.require_clinical_access()
    data = {
        "lake": lake.root.rpartition("/")[2],
        "tables": [[table.name, lake.count(table)] for table in TABLES if lake.has(table)],
        "curves": list(_curves([Path(model) for model in models] or _models_nearby(lake))),
        "slices": list(slices(lake, with_clinical_text)),
    }
    with replacing(out) as partial:
        # Escaping '<' stops the data from closing its script element.
        page = TEMPLATE.read_text("utf-8").replace("{{data}}", json.dumps(data).replace("<", r"\u003c"))
        partial.write_text(page, "utf-8")


def _models_nearby(lake: ArrowLake) -> list[Path]:
    """Find the models that were trained on this lake, and are in it, beside it, or in the working folder."""
    places = {Path.cwd(), *([Path(lake.root), Path(lake.root).parent] if lake.location.is_local else [])}
    found = sorted(path for place in places for path in place.glob("*/model.json"))
    return [path.parent for path in found if json.dumps(lake.root) in path.read_text(errors="replace")]


def _curves(models: list[Path]) -> Iterator[dict[str, Any]]:
    for folder in models:
        try:
            description = json.loads((folder / "model.json").read_text())
            scored = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("evaluations/*.json"))}
            if "dev_curve" in description:
                scored["its own development rows"] = {
                    "pr_auc": description["dev_pr_auc"],
                    "curve": description["dev_curve"],
                }
            about = {"model": folder.resolve().name, "relation": description["relation"]}
            yield from (
                {**about, "on": name, "pr_auc": own["pr_auc"], "curve": own["curve"]} for name, own in scored.items()
            )
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(f"{folder}: there is no finished model here, or it is damaged") from None
