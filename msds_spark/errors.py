"""The one error that is shown to users without a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(Exception):
    """The user can fix this error. Its message says what is wrong and, where possible, how to fix it."""


@contextmanager
def withholding_text(is_clinical: bool) -> Iterator[None]:
    """Reduce an error over clinical text to its type and location, because its message could quote the text."""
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
