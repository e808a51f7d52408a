import runpy
from pathlib import Path


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "write_reference.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], "run `make docs`"
