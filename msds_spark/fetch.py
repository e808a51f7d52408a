"""`msds fetch`: NLM's public downloads, one file at a time."""

import gzip
import hashlib
import re
import sys
import tarfile
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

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
PUBMED_NAME = r"pubmed\d\dn\d{4}\.xml\.gz"
YEAR_DIGITS, NUMBER_DIGITS = slice(6, 8), slice(9, 13)
CURRENT_MESH = "projects/mesh/MESH_FILES/xmlmesh"
WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<(?:\?xml|!--)[^>]*>\s*)*<(?:!doctype html|html|head|body)\b", re.IGNORECASE
)
SEMNET_ARCHIVE = "research/umls/knowledge_sources/semantic_network/sn_current.tgz"
SEMNET_FILES = ("SRDEF", "SRSTRE1", "SRSTRE2")
TRIES = 5


def fetch(kind: str, folder: Path, config: FetchConfig, skip: Collection[str] = ()) -> int:
    """Download the files that are neither in the folder already nor named in `skip`, and return how many."""
    with _site(kind, folder, config) as site:
        {"pubmed": _pubmed, "mesh": _mesh, "semnet": _semnet}[kind](site, folder, config, skip)
        return site.downloaded


def fetch_pubmed(folder: Path, config: FetchConfig, skip: Collection[str] = ()) -> list[Path]:
    """Download the missing PubMed files that are not in `skip`, and return the paths of all wanted files in order."""
    with _site("pubmed", folder, config) as site:
        return _pubmed(site, folder, config, skip)


@contextmanager
def _site(kind: str, folder: Path, config: FetchConfig) -> Iterator[_Site]:
    with lock(folder):
        try:
            yield _Site((config.mirror or HOSTS[kind]).rstrip("/"), config.pause)
        except OSError as error:
            raise UserError(f"{folder}: cannot be written: {error.strerror}") from None


def _pubmed(site: _Site, folder: Path, config: FetchConfig, skip: Collection[str]) -> list[Path]:
    wanted = {name: remote for name, remote in _pubmed_listing(site, config).items() if name not in skip}
    for at, (name, remote) in enumerate(wanted.items(), 1):
        # The .md5 file is saved only after the data matches it, so a rerun need not check the data again.
        if not ((folder / name).exists() and (folder / f"{name}.md5").exists()):
            stated = site.text(f"{remote}.md5")
            if not (md5 := re.search(r"\b[0-9a-f]{32}\b", stated.lower())):
                raise UserError(f"{site.root}/{remote}.md5: there is no checksum in it")
            site.download(remote, folder / name, md5[0], f" ({at} of {len(wanted)})")
            (folder / f"{name}.md5").write_text(stated)
    return [folder / name for name in wanted]


def _pubmed_listing(site: _Site, config: FetchConfig) -> dict[str, str]:
    """Map the name of each file that the settings select to its path on the server.

    Each year NLM replaces the baseline and restarts the numbers. Around then, the updates may be missing or still
    be last year's, which the new baseline contains. So only the latest year's files count.
    """
    listed = {part: site.names(remote, PUBMED_NAME) for part, remote in PUBMED_FOLDERS.items()}
    if not (year := max((name[YEAR_DIGITS] for names in listed.values() for name in names), default=None)):
        raise UserError(f"{site.root}/{PUBMED_FOLDERS['baseline']}: it lists no PubMed file; try again later")
    if config.part != "updates" and not any(name[YEAR_DIGITS] == year for name in listed["baseline"]):
        raise UserError(
            f"{site.root}/{PUBMED_FOLDERS['baseline']}: it lists no PubMed file of 20{year}; try again later"
        )
    files = {
        name: f"{PUBMED_FOLDERS[part]}/{name}"
        for part, names in listed.items()
        for name in names
        if config.part in ("all", part) and name[YEAR_DIGITS] == year
    }
    if not config.files:
        return files
    first, _, last = config.files.partition("-")
    if chosen := {name: files[name] for name in files if int(first) <= int(name[NUMBER_DIGITS]) <= int(last or first)}:
        return chosen
    on_offer = f"it has {min(files)} to {max(files)}" if files else "it has no updates yet"
    raise UserError(
        f"{site.root}: it lists no PubMed file with a number in {config.files}; {on_offer}. "
        "The numbers restart with each year's baseline"
    )


def _mesh(site: _Site, folder: Path, config: FetchConfig, skip: Collection[str]) -> None:
    """Download a MeSH release from MESH_FILES, or from its year's folder, where NLM moves it after the next release."""
    years = [int(name[4:8]) for name in site.names(CURRENT_MESH, r"desc\d{4}\.(?:xml|gz)")]
    if not (year := config.year or max(years, default=None)):
        raise UserError(f"{site.root}/{CURRENT_MESH}: it lists no file of descriptors; name a year with --year")
    remotes = [CURRENT_MESH, f"projects/mesh/{year}/xmlmesh"]
    for kind in ("desc", "supp")[: 1 + config.supplementary]:
        # NLM's gzipped copy, a twentieth of the size, lacks the '.xml' by which `load mesh` finds files in a folder.
        names = {f"{kind}{year}.gz": f"{kind}{year}.xml.gz", f"{kind}{year}.xml": f"{kind}{year}.xml"}
        if any(name in skip for name in (*names, *names.values())):
            continue
        *choices, last = ((f"{remote}/{name}", folder / names[name]) for remote in remotes for name in names)
        for choice in choices:
            with suppress(_Missing):
                site.download(*choice)
                break
        else:
            site.download(*last)


def _semnet(site: _Site, folder: Path, config: FetchConfig, skip: Collection[str]) -> None:
    archive = folder / Path(SEMNET_ARCHIVE).name
    if archive.name in skip:
        return
    site.download(SEMNET_ARCHIVE, archive)
    try:
        with tarfile.open(archive) as files:
            # Only the content is taken, so a member's path, owner and mode cannot do harm.
            contents = {
                name: stream.read()
                for member in files
                if (name := Path(member.name).name) in SEMNET_FILES
                and member.isfile()
                and (stream := files.extractfile(member))
            }
    except tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile:
        archive.unlink()
        raise UserError(f"{archive}: the download was damaged; run this again") from None
    if not contents:
        raise UserError(f"{archive}: it has none of the Semantic Network's files")
    for name, content in contents.items():
        (folder / name).write_bytes(content)


class _Site:
    def __init__(self, root: str, pause: float) -> None:
        if not re.match(r"https?://[^/]", root):
            raise UserError(f"{root}: a mirror's address starts with https:// or http://")
        self.root, self._pause, self.downloaded = root, pause, 0
        self._console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        # The wait doubles with each retry, unless the server sends Retry-After.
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
        """List the matching names in a remote folder, sorted. A missing folder has none."""
        try:
            listing = self.text(f"{folder}/")
        except _Missing:
            return []
        return sorted(set(re.findall(rf'href="(?:[^"]*/)?({pattern})"', listing, re.IGNORECASE)))

    def download(self, path: str, target: Path, md5: str | None = None, place: str = "") -> None:
        """Download a file unless it is already here. It gets its final name only once it is complete."""
        with self._request("HEAD", path) as head:
            size = int(head.headers.get("Content-Length", -1))
            stamp = zlib.crc32(f"{size} {head.headers.get('ETag')} {head.headers.get('Last-Modified')}".encode())
        if _is_whole(target, size, md5) and not _is_web_page(target):
            return
        # With the stamp in its name, a partial download is never resumed from another version of the file.
        partial = target.with_name(f".{target.name}.{stamp:x}.partial")
        for attempt in range(TRIES):
            try:
                self._continue(path, partial, size)
            except _Interrupted:
                pass
            else:
                if _is_web_page(partial):  # NLM's MeSH server sends one, with status 200, for a missing file
                    partial.unlink()
                    raise _Missing(f"{self.root}/{path}: the server sent a web page in place of this file")
                if _is_whole(partial, size if size >= 0 else partial.stat().st_size, md5):
                    partial.replace(target)
                    self._console.print(f"{target.name}{place}")
                    self.downloaded += 1
                    return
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
                failure = _Missing if response.status in (403, 404) else UserError
                raise failure(f"{url}: the server says {response.status} {response.reason}")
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


class _Missing(UserError):
    pass


def _is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(WEB_PAGE.match(file.read(4096)))


def _is_whole(path: Path, size: int, md5: str | None) -> bool:
    if not path.exists() or not md5:
        return path.exists() and path.stat().st_size == size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest() == md5
