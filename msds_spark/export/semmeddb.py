"""A model's predictions in the layout of SemMedDB's PREDICATION and SENTENCE tables, as of its version 43."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.arrays import row_hashes
from msds_spark.config import Config
from msds_spark.errors import UserError
from msds_spark.export.selection import CHOSEN, select
from msds_spark.lake.base import Lake
from msds_spark.lake.vocabulary import read_concepts, read_names
from msds_spark.sources.files import replacing
from msds_spark.supervise.knowledge import ROLES
from msds_spark.tables import SEMNET, STATED

# SemMedDB has no way to mark an aim or a hypothesis, so those are left out. Format 3 has no assertions.
STATEMENTS = f"""
    SELECT *, CASE WHEN assertion <> 'asserted' THEN 'NEG_' ELSE '' END || upper(relation) AS predicate
    FROM {{predictions}} {CHOSEN}
    WHERE score >= {STATED} AND assertion IS DISTINCT FROM 'uncertain'
      AND (assertion IS DISTINCT FROM 'contraindicated' OR relation <> 'causes')
"""
PREDICATIONS = f"""
    SELECT doc_id, sentence_index, predicate, subject_id, subject_type, object_id, object_type FROM ({STATEMENTS})
    ORDER BY doc_id, sentence_index, subject_start, object_start, predicate, subject_id, object_id
"""
SENTENCES = f"SELECT DISTINCT doc_id, sentence_index, sentence FROM ({STATEMENTS})"
IN_ARTICLES = f"""
    SELECT doc_id, sentence_index, sentence,
           CASE WHEN sentence_index = 0 AND contains(title, sentence) THEN 'ti' ELSE 'ab' END AS part,
           instr(CASE WHEN part = 'ti' THEN title ELSE abstract END, sentence) AS place
    FROM ({SENTENCES}) LEFT JOIN {{articles}} USING (doc_id) ORDER BY doc_id, sentence_index
"""
IN_NOTES = f"""
    SELECT doc_id, sentence_index, sentence, 'tx' AS part, instr(text, sentence) AS place
    FROM ({SENTENCES}) LEFT JOIN {{notes}} USING (doc_id) ORDER BY doc_id, sentence_index
"""
Columns = list[pa.Array | np.ndarray]


def export_predications(config: Config, model: str | None, out: Path) -> int:
    with select(config, model) as selection:
        return _write(_predications(selection.database.lake, selection.batches(PREDICATIONS)), out, nulls=3)


def export_sentences(config: Config, model: str | None, out: Path) -> int:
    with select(config, model) as selection:
        return _write(map(_sentences, selection.batches(IN_NOTES if config.clinical else IN_ARTICLES)), out, nulls=2)


def _predications(lake: Lake, batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
    concepts, types, count = read_names(lake), _abbreviations(lake), 0
    generic = read_concepts(lake, ["concept_id", "is_generic"]).filter(pc.field("is_generic"))["concept_id"]
    for rows in batches:
        cells = [np.arange(len(rows)) + count + 1, _sentence_ids(rows), rows["doc_id"], rows["predicate"]]
        for role in ROLES:
            ids, names = concepts.look_up(rows[f"{role}_id"])
            kinds = [types.get(kind, "") for kind in rows[f"{role}_type"].to_pylist()]
            novelty = pc.invert(pc.is_in(ids, generic.combine_chunks())).cast(pa.int8())
            cells += [ids, names.fill_null(""), pa.array(kinds, pa.string()), novelty]
        count += len(rows)
        yield cells


def _abbreviations(lake: Lake) -> dict[str, str]:
    links = lake.read(SEMNET).to_pylist()
    types = {link[f"{role}_type"]: link[f"{role}_abbreviation"] for link in links for role in ROLES}
    if None in types.values():
        raise UserError(
            f"{lake.root}: its Semantic Network lacks the types' abbreviations; run `msds load semnet DIR` again"
        )
    return types


def _sentences(rows: pa.RecordBatch) -> Columns:
    start = np.maximum(rows["place"].fill_null(0).to_numpy() - 1, 0)
    end = start + pc.utf8_length(rows["sentence"]).to_numpy()
    return [_sentence_ids(rows), rows["doc_id"], rows["part"], rows["sentence_index"], start, rows["sentence"], end]


def _sentence_ids(rows: pa.RecordBatch) -> np.ndarray:
    return row_hashes(rows.select(["doc_id", "sentence_index"])) % np.uint64(10**18)


def _write(batches: Iterable[Columns], out: Path, nulls: int) -> int:
    """Write CSV as MySQL does, with some null columns at the end."""
    count, ending = 0, r",\N" * nulls + "\n"
    with replacing(out) as partial, partial.open("w", encoding="utf-8") as file:
        for cells in batches:
            lines = pc.binary_join_element_wise(*map(_quoted, cells), ",").to_pylist()
            file.writelines(line + ending for line in lines)
            count += len(lines)
    return count


def _quoted(values: pa.Array | np.ndarray) -> pa.Array:
    escaped = pc.replace_substring_regex(pa.array(values).cast(pa.string()), r'["\\]', r"\\\0")
    return pc.binary_join_element_wise('"', pc.replace_substring_regex(escaped, r"[\r\n]", " "), '"', "")
