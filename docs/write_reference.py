"""Write tables.md and settings.md from the declarations in the code: `make docs`."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel

from msds_spark.config import Config
from msds_spark.tables import TABLES

TABLES_INTRO = """# Tables

Each is a Delta table at `<lake>/<name>`, which Spark and `deltalake` both read. Offsets count code points from 0,
with the end excluded; Spark's `substring` counts from 1.

```python
from deltalake import DeltaTable

examples = DeltaTable("demo-lake/examples").to_pandas()
```
"""
SETTINGS_INTRO = """# Settings

`-c FILE` reads settings from YAML; `conf/` has examples. Later files override earlier ones, and flags override
both. A dotted key here is a nested one in the file. Paths are relative to the folder that the command runs in.

| key | default | meaning |
|---|---|---|"""


def type_name(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return f"map to {type_name(kind.item_type)}"
    if pa.types.is_list(kind):
        return f"list of {type_name(kind.value_type)}"
    if pa.types.is_struct(kind):
        return f"({', '.join(f'`{field.name}` {type_name(field.type)}' for field in kind)})"
    return str(kind).partition("[")[0]


def table_lines() -> Iterator[str]:
    yield TABLES_INTRO
    names = [table.name for table in TABLES]
    for table in TABLES:
        if table.name.startswith("clinical/") and table.name.removeprefix("clinical/") in names:
            continue
        twin = f" `{table.clinical.name}` has the same columns." if table.clinical.name in names else ""
        partitions = f" Partitioned by {' and '.join(f'`{p}`' for p in table.partitions)}." if table.partitions else ""
        yield f"## {table.name}\n\n{table.about}{partitions}{twin}\n\n| column | type | meaning |\n|---|---|---|"
        yield from (f"| `{name}` | {type_name(kind)} | {about} |" for name, (kind, about) in table.columns.items())
        yield ""


def setting_lines(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from setting_lines(type(field.default), f"{prefix}{name}.")
        else:
            default = "" if field.default in (None, [], {}) else f"`{field.default}`"
            yield f"| `{prefix}{name}` | {default} | {field.description} |"


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    return {
        folder / "tables.md": "\n".join(table_lines()),
        folder / "settings.md": "\n".join([SETTINGS_INTRO, *setting_lines(Config), ""]),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
