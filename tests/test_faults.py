"""Kills, a full disk and a second writer. After each, the same command gives what an undisturbed run does."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import article_set, deletion, invented_trials, write
from processes import BIN, needs_namespaces

from msds_spark.errors import UserError
from msds_spark.tables import LEDGER, RUNS, TABLES

COMPARED = [table for table in TABLES if table not in (RUNS, LEDGER)]


def contents(msds):
    return {table.name: msds.rows(table) if (msds.root / "lake.json").exists() else [] for table in COMPARED}


def count_files(folder):
    return sum(len(files) for _, _, files in os.walk(folder))


class Scenario:
    """A first run, or an update of an earlier scenario's lake."""

    def __init__(self, new_lake, path, earlier=None):
        self.new_lake, self.earlier, self.inputs = new_lake, earlier, {"medline": path, **SAMPLE_KNOWLEDGE}
        self.done = self.start()
        self.before, first = contents(self.done), count_files(self.done.root)
        self.done(**self.inputs)
        self.after, self.file_counts = contents(self.done), range(first + 1, count_files(self.done.root))

    def start(self):
        msds = self.new_lake()
        if self.earlier:
            shutil.copytree(self.earlier.done.root, msds.root)
        return msds

    def launch(self, msds):
        flags = [word for kind, path in self.inputs.items() for word in (f"--{kind}", path)]
        command = [BIN / "msds", "run", "--recipe", "paper", "--lake", msds.root, *flags]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True
        )

    def assert_recovers(self, msds):
        for name, rows in contents(msds).items():
            assert rows in (self.before[name], self.after[name]), name
        msds(**self.inputs)
        assert contents(msds) == self.after


@pytest.fixture(scope="module")
def scenarios(new_lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    first = Scenario(new_lake, write(folder / "pubmed24n0001.xml", article_set(*invented_trials(range(1, 300)))))
    update = article_set(*invented_trials(range(200, 400), seed=1), *map(deletion, range(1, 50)))
    return first, Scenario(new_lake, write(folder / "pubmed24n0002.xml", update), first)


@pytest.mark.parametrize("seed", range(20))
def test_a_killed_driver(scenarios, seed):
    scenario = scenarios[seed % 2]
    msds, moment = scenario.start(), random.Random(seed).choice(scenario.file_counts)
    with scenario.launch(msds) as driver:
        while count_files(msds.root) < moment and driver.poll() is None:
            time.sleep(0.001)
        os.killpg(driver.pid, signal.SIGKILL)
    assert driver.returncode == -signal.SIGKILL
    scenario.assert_recovers(msds)


def test_two_runs_at_once(scenarios):
    msds = scenarios[0].start()
    with scenarios[0].launch(msds) as one, scenarios[0].launch(msds) as other:
        outcomes = sorted((driver.wait(), "another run is writing" in driver.stderr.read()) for driver in (one, other))
    assert outcomes == [(0, False), (1, True)]
    assert contents(msds) == scenarios[0].after


@needs_namespaces
@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.65, 0.8, 0.9])
def test_a_full_disk(scenarios, share):
    scenario, msds = scenarios[0], scenarios[0].start()
    pages = sum(-(-path.stat().st_size // 4096) for path in scenario.done.root.rglob("*") if path.is_file())
    msds.root.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"nr_blocks={1 + int(share * pages)}", "none", msds.root], check=True)
    try:
        with pytest.raises(UserError, match=r"disk.* is full|No space left"):
            msds(**scenario.inputs)
        subprocess.run(["mount", "-o", "remount,size=100m", msds.root], check=True)
        scenario.assert_recovers(msds)
    finally:
        subprocess.run(["umount", "--lazy", msds.root], check=True)
