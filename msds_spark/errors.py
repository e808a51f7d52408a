"""The one error that is shown to users without a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """Something the user can put right. The message names what is wrong and, if it can, the remedy."""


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
