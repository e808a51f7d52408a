"""The SQL of the ready queries."""

from pathlib import Path

QUERIES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.sql"))}
