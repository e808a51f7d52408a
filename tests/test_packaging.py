"""What a newcomer does: install it somewhere else, run the demo, and open the notebooks."""

import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import nbformat
import pytest
from conftest import slow
from invented import write
from nbclient import NotebookClient
from processes import BIN, ROOT, run

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PROGRESS = ("Downloading", "load", "annotate", "extract", "sweep", "predict", "facts")


def test_the_wheel_runs_the_demo_without_torch(tmp_path):
    run(BIN / "uv", "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "new")
    run(BIN / "uv", "pip", "install", "--python", tmp_path / "new", *tmp_path.glob("dist/*.whl"))
    msds = tmp_path / "new" / "bin" / "msds"
    # With a folder of settings, its Java leaves alone the archive of classes that the other tests use.
    printed = run(msds, "demo", cwd=tmp_path, SPARK_CONF_DIR=str(tmp_path / "conf"))
    assert "Matched Hypertension" in printed
    assert "With the training extra" in printed
    assert "side_effect" in (tmp_path / "demo-lake" / "report.html").read_text()
    refused = subprocess.run([msds, "train", "--out", "model"], cwd=tmp_path, capture_output=True, text=True)
    assert "msds-spark[train]" in refused.stderr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = subprocess.run([BIN / "msds", "demo"], cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in folder.iterdir()] == ["demo-lake"]
    return SimpleNamespace(folder=folder, printed=done.stdout, errors=done.stderr)


def test_the_demo_goes_from_files_to_a_query(demo):
    assert all(line.startswith(PROGRESS) for line in demo.errors.splitlines())
    assert re.search(r"positives.*facts.*Matched Hypertension.*against  \d+ negated", demo.printed, re.DOTALL)
    assert demo.printed.endswith("demo-lake/report.html\n")


def test_status_and_small_loads_need_no_java(demo, tmp_path):
    shutil.copytree(demo.folder / "demo-lake", tmp_path / "lake")
    more = write(tmp_path / "more.csv", "subject,object\nD900002,D900007\n")
    run(BIN / "msds", "load", "pairs", more, cwd=tmp_path, JAVA_HOME="/none")
    status = run(BIN / "msds", "status", cwd=tmp_path, JAVA_HOME="/none")
    assert "default treats" in status
    assert "behind known_pairs" in status


def test_the_sql_of_the_walk_through_runs(demo, monkeypatch):
    monkeypatch.chdir(demo.folder)
    page, session = (ROOT / "docs" / "sql-walkthrough.md").read_text(), {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], session)
    statements = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(statements) > 3
    for statement in statements:
        assert session["db"].sql(statement).fetchall(), statement


@pytest.mark.parametrize("path", [NOTEBOOKS[0], *map(slow, NOTEBOOKS[1:])], ids=lambda path: path.stem)
def test_a_notebook(demo, path):
    notebook = NotebookClient(
        nbformat.read(path, 4), timeout=300, resources={"metadata": {"path": demo.folder}}
    ).execute()
    assert notebook.cells[-1].outputs
