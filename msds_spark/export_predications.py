"""A model's predictions in the layout of SemMedDB's PREDICATION table."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from msds_spark.arrays import row_hashes
from msds_spark.config import Config
from msds_spark.corpora import CLINICAL, LITERATURE
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake, stream
from msds_spark.lake.vocabulary import read_names
from msds_spark.sources.files import replacing
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import PREDICTIONS, SEMNET, STATED

NULLS = r",\N,\N,\N" + "\n"


def export_predications(config: Config, model: str | None, out: Path) -> int:
    lake, table = open_lake(config.lake), (CLINICAL if config.clinical else LITERATURE).predictions
    if config.clinical:
        lake.require_clinical_access()
    models = [values["model"] for values in lake.partitions(table)]
    if not models:
        raise UserError(f"{lake.root}: this lake has no {table.name}; run `msds predict MODEL --lake DIR` first")
    if (model := Path(model).name if model else ", ".join(models)) not in models:
        raise UserError(f"{lake.root}: choose the predictions with --model; it has {', '.join(models)}")
    concepts, links = read_names(lake), lake.read(SEMNET).to_pylist()
    types = {link[f"{role}_type"]: link[f"{role}_abbreviation"] for link in links for role in ROLES}
    if None in types.values():
        raise UserError(
            f"{lake.root}: its Semantic Network lacks the types' abbreviations; run `msds load semnet DIR` again"
        )

    stated, count = lake.dataset(table, model=model).filter(ds.field("score") >= STATED), 0
    with replacing(out) as partial, partial.open("w", encoding="utf-8") as file:
        for rows in stream(stated, [name for name in PREDICTIONS.columns if name != "sentence"]):
            sentence_ids = row_hashes(rows.select(["doc_id", "sentence_index"])) % np.uint64(10**18)
            cells = [np.arange(len(rows)) + count + 1, sentence_ids, rows["doc_id"], pc.utf8_upper(rows["relation"])]
            for role in ROLES:
                ids, names = concepts.look_up(rows[f"{role}_id"])
                kinds = [types.get(kind, "") for kind in rows[f"{role}_type"].to_pylist()]
                cells += [ids, names.fill_null(""), kinds, np.ones(len(rows), int)]
            file.writelines(line + NULLS for line in pc.binary_join_element_wise(*map(_quoted, cells), ",").to_pylist())
            count += len(rows)
    return count


def _quoted(values: object) -> pa.Array:
    """Quote each value as MySQL does."""
    escaped = pc.replace_substring_regex(pa.array(values).cast(pa.string()), r'["\\]', r"\\\0")
    return pc.binary_join_element_wise('"', escaped, '"', "")
