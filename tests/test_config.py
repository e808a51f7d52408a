from pathlib import Path

import pytest
from invented import write

from msds_spark.config import load_config
from msds_spark.errors import UserError


def test_flags_override_later_files_which_override_earlier_ones(tmp_path):
    first = write(tmp_path / "a.yaml", "lake: a\nmesh: one.xml\nspark:\n  partitions: 3\n  conf: {spark.x.y: true}\n")
    second = write(
        tmp_path / "b.yaml", "\ufefflake: b\r\nexport:\r\n  ratio: 1:2\r\n  size:\r\nspark: {partitions: 4}\r\n"
    )
    config = load_config([first, second], {"spark.partitions": "5"})
    assert (config.lake, config.mesh, config.export.ratio, config.export.size) == ("b", ["one.xml"], "1:2", None)
    assert (config.spark.partitions, config.spark.conf) == (5, {"spark.x.y": "true"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recipie: paper", "unknown key 'recipie'; the nearest valid one is 'recipe'"),
        ("spark:\n  mastr: local", "spark: unknown key 'mastr'.*'master'"),
        ("scope: some", "scope: .*'all'"),
        ("lake: [", "malformed YAML"),
        ("just words", "not a config file"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=rf"bad\.yaml: .*{message}"):
        load_config([write(tmp_path / "bad.yaml", text)])


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "conf").glob("*.yaml")), ids=lambda path: path.name
)
def test_the_shipped_files_set_something(path):
    assert load_config([path]).model_fields_set
