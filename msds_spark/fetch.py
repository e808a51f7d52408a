"""`msds fetch`: NLM's public downloads, one file at a time."""

import hashlib
import re
import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass
from zlib import crc32

import urllib3
from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from msds_spark.config import FetchConfig
from msds_spark.errors import UserError
from msds_spark.lake.lease import lock

HOSTS = {
    "pubmed": "https://ftp.ncbi.nlm.nih.gov",
    "mesh": "https://nlmpubs.nlm.nih.gov",
    "semnet": "https://www.nlm.nih.gov",
}
PUBMED_FOLDERS = {"baseline": "pubmed/baseline", "updates": "pubmed/updatefiles"}
SEMNET_ARCHIVE = "research/umls/knowledge_sources/semantic_network/sn_current.tgz"
SEMNET_FILES = ("SRDEF", "SRSTRE1", "SRSTRE2")
TRIES = 5


def fetch(kind: str, folder: Path, config: FetchConfig) -> int:
    """It returns how many files were downloaded. Those that are already here are not."""
    with lock(folder):
        site = _Site((config.mirror or HOSTS[kind]).rstrip("/"), config.pause)
        try:
            return sum({"pubmed": _pubmed, "mesh": _mesh, "semnet": _semnet}[kind](site, folder, config))
        except OSError as error:
            raise UserError(f"{folder}: cannot be written: {error.strerror}") from None


def _pubmed(site: "_Site", folder: Path, config: FetchConfig) -> Iterator[bool]:
    first, _, last = (config.files or "1-9999").partition("-")
    wanted = [
        (PUBMED_FOLDERS[part], name)
        for part in PUBMED_FOLDERS
        if config.part in ("all", part)
        for name in site.names(PUBMED_FOLDERS[part], r"pubmed\d\dn\d{4}\.xml\.gz")
        if int(first) <= int(name[9:13]) <= int(last or first)
    ]
    if not wanted and config.part != "updates":
        raise UserError(f"{site.root}: it lists no PubMed file with a number in {first}-{last or first}")
    for at, (remote, name) in enumerate(wanted, 1):
        # A checksum's file is kept once its data has matched it, so a rerun need not read the data again.
        if not ((folder / name).exists() and (folder / f"{name}.md5").exists()):
            stated = site.text(f"{remote}/{name}.md5")
            if not (md5 := re.search(r"\b[0-9a-f]{32}\b", stated.lower())):
                raise UserError(f"{site.root}/{remote}/{name}.md5: there is no checksum in it")
            yield site.download(f"{remote}/{name}", folder, md5[0], f" ({at} of {len(wanted)})")
            (folder / f"{name}.md5").write_text(stated)


def _mesh(site: "_Site", folder: Path, config: FetchConfig) -> Iterator[bool]:
    remote = f"projects/mesh/{config.year or 'MESH_FILES'}/xmlmesh"
    if not (names := [f"desc{config.year}.xml"] if config.year else site.names(remote, r"desc\d{4}\.xml")):
        raise UserError(f"{site.root}/{remote}: it lists no file of descriptors; name a year with --year")
    for kind in ("desc", "supp")[: 1 + config.supplementary]:
        yield site.download(f"{remote}/{names[-1].replace('desc', kind)}", folder)


def _semnet(site: "_Site", folder: Path, config: FetchConfig) -> Iterator[bool]:
    yield site.download(SEMNET_ARCHIVE, folder)
    archive = folder / Path(SEMNET_ARCHIVE).name
    try:
        with tarfile.open(archive) as files:
            for member in files:
                if (name := Path(member.name).name) in SEMNET_FILES and member.isfile():
                    files.extract(member.replace(name=name), folder, filter="data")
    except (tarfile.TarError, EOFError):
        archive.unlink()
        raise UserError(f"{archive}: the download was damaged; run this again") from None


class _Site:
    def __init__(self, root: str, pause: float) -> None:
        if not re.match(r"https?://[^/]", root):
            raise UserError(f"{root}: a mirror's address starts with https:// or http://")
        self.root, self._pause = root, pause
        self._console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        # Waits double from try to try, unless the server names one.
        retries = urllib3.Retry(TRIES, backoff_factor=pause, status_forcelist=(429, 500, 502, 503, 504))
        try:
            self._pool = _pool_for(root)
        except urllib3.exceptions.HTTPError:
            raise UserError(f"{root}: this address, or the environment's proxy, is malformed") from None
        self._options: dict = {"retries": retries, "timeout": 60, "preload_content": False}

    def text(self, path: str) -> str:
        with self._request("GET", path) as response:
            return response.read().decode(errors="replace")

    def names(self, folder: str, pattern: str) -> list[str]:
        return sorted(set(re.findall(rf'href="(?:[^"]*/)?({pattern})"', self.text(f"{folder}/"), re.IGNORECASE)))

    def download(self, path: str, folder: Path, md5: str | None = None, place: str = "") -> bool:
        """False if it was here already. The file gets its name only once it is whole."""
        target = folder / Path(path).name
        with self._request("HEAD", path) as head:
            size = int(head.headers.get("Content-Length", -1))
            edition = crc32(f"{size} {head.headers.get('ETag')} {head.headers.get('Last-Modified')}".encode())
        if _is_whole(target, size, md5):
            return False
        partial = folder / f".{target.name}.{edition:x}.partial"  # so that no other edition's start is carried on
        for attempt in range(TRIES):
            try:
                self._continue(path, partial, size)
            except _Interrupted:
                pass
            else:
                if _is_whole(partial, size if size >= 0 else partial.stat().st_size, md5):
                    partial.replace(target)
                    self._console.print(f"{target.name}{place}")
                    return True
                partial.unlink()
            time.sleep(self._pause * 2**attempt)
        raise UserError(
            f"{self.root}/{path}: {TRIES} tries broke off or did not match its checksum; run this again later"
        )

    def _continue(self, path: str, partial: Path, size: int) -> None:
        have = partial.stat().st_size if partial.exists() else 0
        if 0 < size <= have:
            return
        columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
        with (
            self._request("GET", path, {"Range": f"bytes={have}-"} if have and size > 0 else {}) as response,
            partial.open("ab" if response.status == 206 else "wb") as file,
            Progress(*columns, console=self._console, transient=True, disable=not sys.stderr.isatty()) as bar,
        ):
            task = bar.add_task(Path(path).name, total=size if size > 0 else None, completed=file.tell())
            for block in response.stream(1 << 16, decode_content=False):
                bar.advance(task, file.write(block))

    @contextmanager
    def _request(
        self, method: str, path: str, headers: dict[str, str] | None = None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        url, headers = f"{self.root}/{path}", {"User-Agent": f"msds-spark/{version('msds-spark')}", **(headers or {})}
        try:
            response = self._pool.request(method, url, headers=headers, **self._options)
        except urllib3.exceptions.HTTPError as error:
            raise UserError(f"{url}: it cannot be reached: {getattr(error, 'reason', error)}") from None
        try:
            if response.status not in (200, 206):
                raise UserError(f"{url}: the server says {response.status} {response.reason}")
            yield response
        except urllib3.exceptions.HTTPError:
            raise _Interrupted(f"{url}: the download broke off; run this again") from None
        finally:
            response.close()


def _pool_for(url: str) -> urllib3.PoolManager:
    address = urllib3.util.parse_url(url)
    if proxy_bypass(address.host or "") or not (proxy := getproxies().get(address.scheme or "")):
        return urllib3.PoolManager()
    via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    return urllib3.ProxyManager(
        via.url, proxy_headers=urllib3.make_headers(proxy_basic_auth=via.auth and unquote(via.auth))
    )


class _Interrupted(UserError):
    pass


def _is_whole(path: Path, size: int, md5: str | None) -> bool:
    if not path.exists() or not md5:
        return path.exists() and path.stat().st_size == size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest() == md5
