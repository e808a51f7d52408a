"""Keeping ids from two namespaces from joining to nothing."""

import pyarrow as pa
import pyarrow.compute as pc

from msds_spark.errors import UserError
from msds_spark.sources.ids import ID_PATTERNS


def check_namespace(pairs: pa.Table) -> None:
    for column in ("subject_id", "object_id"):
        if foreign := pairs.filter(~pc.match_substring_regex(pc.field(column), f"^{ID_PATTERNS['mesh']}$")):
            raise UserError(
                f"{foreign['file'][0]}: these known pairs use CUIs, which match nothing in a lake of MeSH ids"
            )
