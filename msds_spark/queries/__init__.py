"""The SQL of the ready queries, and of the parts that they share. Each text runs on both Spark and DuckDB."""

from pathlib import Path


def _read(pattern: str) -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob(pattern))}


QUERIES, PARTS = _read("*.sql"), _read("parts/*.sql")


def purpose_of(query: str) -> str:
    """A query's first line says what it gives."""
    return QUERIES[query].partition("\n")[0].removeprefix("-- ")
