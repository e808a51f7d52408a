"""The one error that is shown to users without a traceback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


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
