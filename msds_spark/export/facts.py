"""`facts` as one file, the best-supported first."""

from pathlib import Path

from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.export.selection import CHOSEN, select
from msds_spark.export.writers import save, write_csv_for_excel, write_json, write_parquet, write_tsv

WRITERS = {".csv": write_csv_for_excel, ".tsv": write_tsv, ".json": write_json, ".parquet": write_parquet}
RANKED = f"""
    SELECT * FROM {{facts}} {CHOSEN}
    ORDER BY evidence_score DESC, documents DESC, subject_id, relation, object_id, model
"""


def export_facts(config: Config, model: str | None, out: Path) -> int:
    """The file's suffix chooses its format. With none, it is CSV."""
    if not (writer := WRITERS.get(out.suffix.lower() or ".csv")):
        raise UserError(f"{out}: end the file's name with one of {', '.join(WRITERS)}")
    with select(config, model, may_overlap=True) as selection:
        return save(selection.batches(RANKED), writer, out)
