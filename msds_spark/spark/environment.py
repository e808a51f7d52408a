"""Packing this package and the libraries that it needs, for executors that have only Python itself."""

import sys
import tarfile
from collections.abc import Collection, Iterator
from importlib import metadata
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from shlex import quote
from zlib import crc32

from filelock import FileLock
from isal import igzip
from packaging.requirements import Requirement

from msds_spark.sources.files import replacing
from msds_spark.spark.runtime import cache_folder

PACKAGES = ("msds_spark", "msds_training")
# Spark gives its workers the first two, and only the driver uses the others.
NOT_SHIPPED = {"pyspark", "py4j", "delta-spark", "duckdb"}
VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
LAUNCHER = f"""#!/bin/sh
here=$(cd "$(dirname "$0")/.." && pwd)
export PYTHONPATH="$here/msds-code:$here/msds-libraries${{PYTHONPATH:+:$PYTHONPATH}}"
for python in {quote(str(Path(sys.base_prefix, "bin", VERSION)))} {VERSION} python3; do
  command -v "$python" >/dev/null && exec "$python" "$@"
done
echo "msds: this executor has no {VERSION}" >&2
exit 1
"""


def shipping_settings(extras: Collection[str], with_libraries: bool) -> dict[str, str]:
    """Return the settings that ship them. They are packed from what is installed here, with no internet."""
    code = {
        f"{name}/{path.relative_to(folder)}": path
        for name in PACKAGES
        if (found := find_spec(name)) and (folder := Path(found.origin or "").parent)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.suffix != ".pyc"
    }
    checksum = crc32(b"".join([LAUNCHER.encode(), *(name.encode() + path.read_bytes() for name, path in code.items())]))
    archives = [f"{_archive(f'code-{checksum:x}', iter(code.items()), LAUNCHER).as_uri()}#msds-code"]
    if not with_libraries:
        return {"spark.archives": archives[0], "spark.executorEnv.PYTHONPATH": "msds-code"}
    needed = _needed("msds-spark", extras, {})
    del needed["msds-spark"]
    checksum = crc32(repr([sys.version, sorted((name, found.version) for name, found in needed.items())]).encode())
    archives.append(f"{_archive(f'libraries-{checksum:x}', _files(needed.values())).as_uri()}#msds-libraries")
    return {"spark.archives": ",".join(archives), "spark.pyspark.python": "./msds-code/python"}


def _needed(
    name: str, extras: Collection[str], found: dict[str, metadata.Distribution]
) -> dict[str, metadata.Distribution]:
    found[name] = metadata.distribution(name)
    for requirement in map(Requirement, found[name].requires or ()):
        applies = not requirement.marker or any(
            requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)
        )
        if applies and requirement.name not in NOT_SHIPPED and (requirement.name not in found or requirement.extras):
            _needed(requirement.name, requirement.extras, found)
    return found


def _files(distributions: Collection[metadata.Distribution]) -> Iterator[tuple[str, Path]]:
    files = {str(file): Path(file.locate()) for distribution in distributions for file in distribution.files or ()}
    return (
        (name, path)
        for name, path in files.items()
        if not name.startswith("..") and "/tests/" not in name and path.exists()
    )


def _archive(name: str, files: Iterator[tuple[str, Path]], launcher: str = "") -> Path:
    path = cache_folder("environments") / f"{name}.tgz"  # Spark keeps the files' permissions only for this kind
    with FileLock(path.with_name("lock")):
        if not path.exists():
            print(f"Packing {path} for the executors", file=sys.stderr)
            with (
                replacing(path) as partial,
                igzip.open(partial, "wb") as file,
                tarfile.open(mode="w", fileobj=file, dereference=True) as archive,
            ):
                for member, source in files:
                    archive.add(source, member)
                if launcher:
                    script = tarfile.TarInfo("python")
                    script.mode, script.size = 0o755, len(launcher.encode())
                    archive.addfile(script, BytesIO(launcher.encode()))
    return path
