"""Refusing ids that would match nothing. A UMLS lake maps MeSH ids through `aliases`, but a MeSH lake has no CUIs."""

from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.errors import UserError
from msds_spark.sources.ids import ID_PATTERNS


def refuse_cuis(file: str) -> NoReturn:
    raise UserError(f"{file}: its CUIs match nothing in a lake of MeSH ids; run `msds load umls DIR` first")


def check_namespace(pairs: pa.Table) -> None:
    for column in ("subject_id", "object_id"):
        if foreign := pairs.filter(pc.match_substring_regex(pc.field(column), f"^{ID_PATTERNS['umls']}$")):
            refuse_cuis(foreign["file"][0])
