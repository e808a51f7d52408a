"""Where a lake is: a local folder, or a URI."""

import re
from dataclasses import dataclass
from pathlib import Path

URI = re.compile(r"(?i)([a-z][a-z0-9+.-]+):/")


@dataclass(frozen=True)
class Location:
    root: str
    """This is an absolute path, or a URI."""

    @staticmethod
    def of(given: str) -> Location:
        given = re.sub(r"^file:(?://)?(?=/)", "", given)
        return Location(given.rstrip("/") if URI.match(given) else str(Path(given).expanduser().resolve()))

    @property
    def scheme(self) -> str:
        return found[1].lower() if (found := URI.match(self.root)) else "file"

    @property
    def is_local(self) -> bool:
        return self.scheme == "file"

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def uri(self, name: str) -> str:
        """Spark would take a bare path to be on the cluster's default file system, so it is given a URI."""
        return f"file://{self.path(name)}" if self.is_local else self.path(name)
