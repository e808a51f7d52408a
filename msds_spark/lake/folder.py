"""A folder on any file system that Spark can write, reached with Spark's own credentials."""

from typing import Any

from pyspark.sql import SparkSession


class Folder:
    def __init__(self, spark: SparkSession, root: str) -> None:
        self._java: Any = spark._jvm
        self._new_path = self._java.org.apache.hadoop.fs.Path
        self._root = root
        self._files = self._new_path(self.uri()).getFileSystem(
            spark._jsparkSession.sessionState().newHadoopConf()
        )
        self._files.setWriteChecksum(False)

    def uri(self, name: str = "") -> str:
        return f"{'' if '://' in self._root else 'file://'}{self._root}/{name}"

    def exists(self, name: str) -> bool:
        return bool(self._files.exists(self._path(name)))

    def delete(self, name: str) -> None:
        self._files.delete(self._path(name), True)

    def rename(self, old: str, new: str) -> None:
        if not self._files.rename(self._path(old), self._path(new)):
            raise OSError(f"{self.uri(old)} could not be renamed to {new}")

    def read_text(self, name: str) -> str:
        stream = self._files.open(self._path(name))
        try:
            return str(self._java.org.apache.commons.io.IOUtils.toString(stream, "UTF-8"))
        finally:
            stream.close()

    def create(self, name: str, text: str) -> None:
        stream = self._files.create(self._path(f"_{name}"), True)
        stream.write(text.encode())
        stream.close()
        self.rename(f"_{name}", name)

    def _path(self, name: str) -> Any:
        return self._new_path(self.uri(name))
