"""The commands as users run them, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

from invented import write

from msds_spark.demo import SAMPLE

ROOT = Path(__file__).parents[1]
MSDS = Path(sys.executable).with_name("msds")


def run(*command, cwd, **environment):
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=600)


def test_demo_then_status(tmp_path):
    demo = run(MSDS, "demo", cwd=tmp_path)
    assert demo.returncode == 0, demo.stderr
    assert "positives" in demo.stdout
    assert all(
        line.startswith(("Downloading", "load", "annotate", "extract", "sweep")) for line in demo.stderr.splitlines()
    )
    assert demo.stdout.endswith("demo-lake/report.html\n")
    assert [path.name for path in tmp_path.iterdir()] == ["demo-lake"]

    more = write(tmp_path / "more.csv", "subject,object\nD900002,D900007\n")
    assert run(MSDS, "load", "pairs", more, "--lake", "demo-lake", cwd=tmp_path, JAVA_HOME="/none").returncode == 0
    status = run(MSDS, "status", "--lake", "demo-lake", cwd=tmp_path, JAVA_HOME="/none").stdout
    assert "default treats" in status
    assert "behind known_pairs" in status


def test_spark_submit_from_another_folder(tmp_path):
    inputs = ["--medline", SAMPLE / "citations.nbib", "--mesh", SAMPLE / "mesh.bin", "--semnet", SAMPLE / "semnet"]
    done = run(
        ROOT / "spark-submit.sh", "--master", "local[1]", "run", *inputs, cwd=tmp_path, MSDS_PYTHON=sys.executable
    )
    assert done.returncode == 0, done.stderr
    assert " INFO " not in done.stderr
    assert (tmp_path / "lake" / "examples" / "_delta_log").is_dir()


def test_help_imports_nothing_heavy(tmp_path):
    imported = run(sys.executable, "-X", "importtime", "-m", "msds_spark", "--help", cwd=tmp_path).stderr
    assert "msds_spark.cli" in imported
    assert not any(name in imported for name in ("pyspark", "pyarrow", "pydantic", "numpy"))


def test_missing_java_gets_one_line(tmp_path):
    done = run(MSDS, "demo", cwd=tmp_path, JAVA_HOME=str(tmp_path))
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "install Java 17" in done.stderr


def test_unreachable_jars_get_one_line(tmp_path):
    nowhere = '<ivysettings><settings defaultResolver="none"/><resolvers><chain name="none"/></resolvers></ivysettings>'
    write(tmp_path / "conf" / "spark-defaults.conf", f"spark.jars.ivySettings {write(tmp_path / 'ivy.xml', nowhere)}\n")
    write(tmp_path / "lake" / "lake.json", '{"format": 2}')
    done = run(
        MSDS,
        "query",
        "novel-facts",
        "--master=local[1]",
        cwd=tmp_path,
        XDG_CACHE_HOME=str(tmp_path),
        SPARK_CONF_DIR=str(tmp_path / "conf"),
        MSDS_DELTA_JARS="",
    )
    assert done.returncode == 1
    assert "--delta-jars" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
