"""What a newcomer does: install it somewhere else, run the demo, and open the notebooks."""

import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from processes import BIN, ROOT, run


def test_the_wheel_runs_the_demo_without_torch(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", tmp_path / "new")
    run(tmp_path / "new" / "bin" / "pip", "install", "--quiet", "--no-compile", *tmp_path.glob("*.whl"))
    msds = tmp_path / "new" / "bin" / "msds"
    assert "With the training extra" in run(msds, "demo", cwd=tmp_path)
    assert "side_effect" in (tmp_path / "demo-lake" / "report.html").read_text()
    refused = subprocess.run([msds, "train", "--out", "model"], cwd=tmp_path, capture_output=True, text=True)
    assert "msds-spark[train]" in refused.stderr


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    run(BIN / "msds", "demo", cwd=(folder := tmp_path_factory.mktemp("demo")))
    return folder


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook(demo_folder, path):
    notebook = NotebookClient(
        nbformat.read(path, 4), timeout=300, resources={"metadata": {"path": demo_folder}}
    ).execute()
    assert notebook.cells[-1].outputs
