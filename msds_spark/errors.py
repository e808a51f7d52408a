"""The one error that is shown to users without a traceback."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """Something the user can put right. The message names what is wrong and, if it can, the remedy."""


@contextmanager
def user_errors_from_workers() -> Iterator[None]:
    """Raise a worker's UserError again on the driver, where Spark delivers it as traceback text."""
    try:
        yield
    except Exception as error:
        if found := re.search(rf"^{__name__}\.UserError: (.+)", str(error), re.MULTILINE):
            raise UserError(found[1]) from None
        raise


@contextmanager
def naming_a_full_disk(location: str) -> Iterator[None]:
    """Python, Arrow, deltalake and Java each have their own error for it, and all quote the system's words."""
    try:
        yield
    except Exception as error:
        if not re.search("No space left on device|Disk quota exceeded", str(error)):
            raise
        raise UserError(
            f"{location}: its disk, or Spark's scratch disk, is full; make room, and run this again"
        ) from None


@contextmanager
def withholding_text(is_clinical: bool) -> Iterator[None]:
    """A library's error can quote the data that it failed on. Around clinical text, say only what failed and where."""
    try:
        yield
    except Exception as error:
        if not is_clinical:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = (
            error.strerror if isinstance(error, OSError) and error.errno else "its message could quote clinical text"
        )
        hidden = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno} ({cause})"
        raise UserError(str(error) if isinstance(error, UserError) else hidden) from None
