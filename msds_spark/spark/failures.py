"""Turning the failures of Spark and of storage into one line that says what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException, PythonException

from msds_spark.errors import UserError

# A worker's error reaches the driver as the text of its traceback.
FROM_WORKER = re.compile(rf"^\s*{UserError.__module__}\.UserError: (.+)", re.MULTILINE)
CAUSES = {
    # Python, Arrow, deltalake and Java each have their own error for a full disk, and all quote the system's words.
    "No space left on device|Disk quota exceeded": (
        "its disk, or Spark's scratch disk, is full; make room, and run this again"
    ),
    r"No FileSystem for scheme|Class \S+FileSystem not found": "this Spark has no connector for such a URI",
    "DATA_SOURCE_NOT_FOUND|DELTA_CONFIGURE_SPARK|UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY": (
        "this Spark session lacks Delta Lake; start it with Delta's JARs, its SQL extension and its catalog"
    ),
    "DELTA_CONCURRENT|DELTA_METADATA_CHANGED|DELTA_PROTOCOL_CHANGED|FILE_NOT_EXIST|DELTA_FILE_NOT_FOUND": (
        "another client changed or vacuumed a table during this run; nothing is lost, so run this again"
    ),
}


@contextmanager
def explaining_failures(lake: str, is_clinical: bool = False) -> Iterator[None]:
    """Spark's own words can quote the data, so around clinical text only the kind of its error is given."""
    try:
        yield
    except Exception as error:
        text = _text(error)
        if found := FROM_WORKER.search(text):
            raise UserError(found[1]) from None
        if cause := next((cause for pattern, cause in CAUSES.items() if re.search(pattern, text)), None):
            raise UserError(f"{lake}: {cause}") from None
        if isinstance(error, Py4JError | PySparkException | PermissionError) and not isinstance(error, PythonException):
            # Java gives the first cause last.
            causes = re.findall(r"^(?:: |Caused by: )(.+)", text, re.MULTILINE) or text.splitlines() or ["it stopped"]
            cause = causes[-1 if "Caused by" in text else 0][:500]
            if is_clinical:
                kind = re.search(r"\[[A-Z_.]{8,}\]|\b[\w.]+(?:Exception|Error)\b", text)
                cause = f"{kind[0] if kind else type(error).__name__} (its message could quote clinical text)"
            raise UserError(f"{lake}: Spark failed: {cause}") from None
        raise


def _text(error: Exception) -> str:
    try:
        return str(error)
    except Py4JError, OSError:  # The text is fetched from Java, which may have died.
        return ""
