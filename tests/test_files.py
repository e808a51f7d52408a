import os
import stat
import subprocess
import sys

import pytest
from invented import write

from msds_spark.sources.files import replacing


def replace(path, text="new"):
    with replacing(path) as partial:
        partial.write_text(text)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_file_keeps_its_mode_and_is_private_until_then(tmp_path, mode):
    (path := write(tmp_path / "notes.csv", "old")).chmod(mode)
    with replacing(path) as partial:
        partial.write_text("new")
        assert not partial.parent.stat().st_mode & 0o077
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode), list(tmp_path.iterdir())) == ("new", mode, [path])


def test_a_new_file_has_the_usual_mode(tmp_path):
    replace(tmp_path / "a" / "b")
    assert (tmp_path / "a" / "b").stat().st_mode == write(tmp_path / "c", "").stat().st_mode


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_replaced(tmp_path, exists):
    target, link = tmp_path / "safe" / "notes.csv", tmp_path / "link.csv"
    if exists:
        write(target, "old")
    link.symlink_to(target)
    replace(link)
    assert (link.is_symlink(), target.read_text()) == (True, "new")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = write(tmp_path / "a", "old")
    write(tmp_path / ".a.partial" / "a", "left by a kill")
    with pytest.raises(ZeroDivisionError), replacing(path) as partial:
        partial.write_text("half")
        raise ZeroDivisionError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        replace(pipe)
        assert (reader.read(), pipe.is_fifo()) == ("new", True)


def test_standard_output_is_appended_to_even_when_it_is_a_file(tmp_path):
    code = "from pathlib import Path\nfrom msds_spark.sources.files import replacing\n"
    code += "with replacing(Path('/dev/fd/1')) as partial: partial.write_text('new')"
    with (log := write(tmp_path / "log", "old ")).open("a") as output:
        subprocess.run([sys.executable, "-c", code], stdout=output, check=True)
    assert log.read_text() == "old new"
