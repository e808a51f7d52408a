"""The commands as users run them, each in a process of its own."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from invented import write
from processes import WITHOUT_PRIVILEGES

from msds_spark.cli import main
from msds_spark.demo import SAMPLE
from msds_spark.spark.runtime import CLASS_FOLDERS, class_archive_options
from msds_spark.spark.settings import site_settings

ROOT = Path(__file__).parents[1]
MSDS = Path(sys.executable).with_name("msds")


def run(*command, cwd, **environment):
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=600)


def test_java_archives_its_classes_only_where_it_can(tmp_path, monkeypatch):
    for name in CLASS_FOLDERS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert f"-XX:SharedArchiveFile={tmp_path}/msds-spark/java/classes.jsa" in class_archive_options()
    for name, value in ("XDG_CACHE_HOME", write(tmp_path / "a file", "")), ("SPARK_CONF_DIR", tmp_path):
        with monkeypatch.context() as patched:
            patched.setenv(name, str(value))
            assert class_archive_options() == []


def test_help_imports_nothing_heavy(tmp_path):
    imported = run(sys.executable, "-X", "importtime", "-m", "msds_spark", "--help", cwd=tmp_path).stderr
    assert "msds_spark.cli" in imported
    assert not any(name in imported for name in ("pyspark", "pyarrow", "numpy"))


def test_missing_java_gets_one_line(tmp_path):
    done = run(MSDS, "demo", cwd=tmp_path, JAVA_HOME=str(tmp_path))
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "install Java 25" in done.stderr


def test_unreachable_jars_get_one_line(tmp_path):
    nowhere = '<ivysettings><settings defaultResolver="none"/><resolvers><chain name="none"/></resolvers></ivysettings>'
    write(tmp_path / "conf" / "spark-defaults.conf", f"spark.jars.ivySettings {write(tmp_path / 'ivy.xml', nowhere)}\n")
    write(tmp_path / "lake" / "lake.json", '{"format": 4}')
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


@pytest.mark.parametrize(
    "command",
    [
        "export --format csv --out x --model m",
        "export --format predication --out x --size 5",
        "export --format csv --out x --seed 1",
        "export --format kgx --out x --split dev",
        "export --format facts --out x --recipe paper",
        "load mesh x --skip-damaged",
        "load medline x --recipe paper",
        "load notes x --name n",
        "run --mesh x --replace-notes",
        "annotate --annotator builtin --metamap x",
        "fetch semnet --to x --year 2020",
        "query novel-facts --partitions 2",
        "predict m --text t --name n",
        "predict m --lake l --json",
        "train --out m --model logistic --encoder e",
        "train --out m --input x --recipe paper",
        "experiment curve --pool 2",
    ],
)
def test_no_option_is_ignored_in_silence(command, capsys):
    assert main(command.split()) == 1
    last_option = [word for word in command.split() if word.startswith("--")][-1]
    assert capsys.readouterr().err.startswith(f"msds: {last_option} is for ")


def test_an_argument_that_is_not_utf8_gets_one_line(tmp_path):
    done = run(MSDS, "query", "what-treats", "Sjögren".encode("latin-1"), cwd=tmp_path)
    assert done.stderr == "msds: Sj?gren: this argument is not UTF-8; check the terminal's encoding\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A Spark installation whose spark-submit only prints its command line and its settings."""
    write(tmp_path / "jars" / f"spark-core_2.13-{version('pyspark')}.jar", "")
    write(tmp_path / "jars" / "delta-spark_2.13-4.0.1.jar", "")
    write(tmp_path / "conf" / "spark-defaults.conf", "spark.master  yarn\nspark.jars=site.jar\n")
    script = '#!/bin/sh\necho "$@" >"$SPARK_HOME/arguments"; cp -p "$2" "$SPARK_HOME/settings"; exit 7\n'
    write(tmp_path / "bin" / "spark-submit", script).chmod(0o755)
    write(tmp_path / "job.yaml", "spark: {ship_environment: false, conf: {spark.hadoop.fs.s3a.secret.key: hunter2}}")
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    monkeypatch.setenv("MSDS_PYTHON", sys.executable)
    return tmp_path


def test_spark_submit_keeps_the_sites_settings_and_its_log(site):
    assert run(ROOT / "spark-submit.sh", "--jars", "mine.jar", "extract", "-c", "job.yaml", cwd=site).returncode == 7
    settings = site_settings(str(site / "settings"))
    assert (settings["spark.master"], settings["spark.jars"]) == ("yarn", "site.jar,mine.jar")
    assert "log4j" not in repr(settings)
    run(ROOT / "spark-submit.sh", "--master", "local[1]", "extract", cwd=site)
    assert "log4j" in site_settings(str(site / "settings"))["spark.driver.defaultJavaOptions"]


@pytest.mark.parametrize("launcher", [ROOT / "spark-submit.sh", MSDS], ids=lambda path: path.name)
def test_secrets_are_on_no_command_line(site, launcher):
    run(launcher, "load", "medline", SAMPLE / "citations.nbib", "-c", "job.yaml", cwd=site)
    assert "hunter2" not in (site / "arguments").read_text()
    assert "hunter2" in (site / "settings").read_text()
    assert (site / "settings").stat().st_mode & 0o777 == 0o600


def test_another_version_in_spark_home_gets_one_line(site):
    next(site.glob("jars/spark-core*")).rename(site / "jars" / "spark-core_2.12-3.5.1.jar")
    (line,) = run(MSDS, "demo", cwd=site).stderr.splitlines()
    assert f"has Spark 3.5.1, and this Python has pyspark {version('pyspark')}" in line


def test_a_table_that_cannot_be_written_is_named(tmp_path):
    load = [MSDS, "load", "pairs", SAMPLE / "pairs.csv"]
    assert run(*load, cwd=tmp_path).returncode == 0
    (tmp_path / "lake" / "known_pairs").chmod(0o555)
    load[-1] = write(tmp_path / "more.csv", "subject,object\nD900002,D900007\n")
    (line,) = run(*WITHOUT_PRIVILEGES, *load, cwd=tmp_path).stderr.splitlines()
    assert "lake/known_pairs: this cannot be written" in line
