"""Against a server on loopback that is laid out like NLM's."""

import gzip
import hashlib
import io
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import THERAPY, article, article_set, write
from processes import cli

from msds_spark.config import FetchConfig
from msds_spark.errors import UserError
from msds_spark.fetch import fetch, fetch_pubmed
from msds_spark.sources import mesh
from msds_spark.sources.files import find_files
from msds_spark.sources.semnet import read_semnet
from msds_spark.tables import EXAMPLES

FIRST = "/pubmed/baseline/pubmed26n0001.xml.gz"


class Nlm(BaseHTTPRequestHandler):
    def do_GET(self):
        files, fault = self.server.files, None
        if self.command == "GET":
            self.server.log.append((self.path, self.headers["Range"]))
            fault = self.server.faults[self.path].pop(0) if self.server.faults.get(self.path) else None
        listing = "".join(
            f'<a href="{path.removeprefix(self.path)}">x</a>' for path in files if path.startswith(self.path)
        )
        body = listing.encode() if self.path.endswith("/") else files.get(self.path, self.server.missing_page)
        if body is None or fault == "busy":
            return self.send_error(503 if fault else 404)
        start = int((self.headers["Range"] or "=0-").partition("=")[2][:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(
                {"cut": body[start : start + 200_000], "corrupt": bytes(len(body) - start), None: body[start:]}[fault]
            )
        return None

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def nlm(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Nlm)
    server.files, server.faults, server.log, server.missing_page = {}, {}, [], None
    server.config = FetchConfig(pause=0.001, mirror=f"http://127.0.0.1:{server.server_port}")
    for number, folder in enumerate(["baseline", "baseline", "updatefiles"], 1):
        path, body = f"/pubmed/{folder}/pubmed26n{number:04}.xml.gz", hashlib.shake_128(bytes(number)).digest(500_000)
        server.files |= {path: body, f"{path}.md5": f"MD5(x)= {hashlib.md5(body).hexdigest()}\n".encode()}
    quick = write(tmp_path / "quick.yaml", f"fetch: {{pause: 0.001, mirror: 'http://127.0.0.1:{server.server_port}'}}")
    server.fetch = lambda *options: cli("fetch", *options, "--to", tmp_path / "to", "-c", quick)
    server.fetched = lambda pattern: {path.name: path.read_bytes() for path in (tmp_path / "to").glob(pattern)}
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


def test_a_range_and_then_the_rest(nlm):
    assert nlm.fetch("pubmed", "--files", "2-3") == 0
    assert sorted(nlm.fetched("*.gz")) == ["pubmed26n0002.xml.gz", "pubmed26n0003.xml.gz"]
    nlm.log.clear()
    assert nlm.fetch("pubmed") == 0
    assert [path for path, _ in nlm.log if path.endswith(".gz")] == [FIRST]
    assert nlm.fetched("pubmed*") == {path.rpartition("/")[2]: body for path, body in nlm.files.items()}


def test_a_busy_server_a_bad_copy_and_a_cut_are_got_over(nlm):
    nlm.faults[FIRST] = ["busy", "corrupt", "cut"]
    assert nlm.fetch("pubmed", "--files", "1") == 0
    assert list(nlm.fetched("*.gz").values()) == [nlm.files[FIRST]]
    assert [bool(part) for path, part in nlm.log if path == FIRST] == [False, False, False, True]


def test_a_file_that_never_matches_is_not_kept(nlm, capsys):
    nlm.faults[FIRST] = ["corrupt"] * 9
    assert nlm.fetch("pubmed") == nlm.fetch("pubmed", "--files", "77") == nlm.fetch("mesh", "--year", "1999") == 1
    assert not nlm.fetched("*pubmed*")
    errors = capsys.readouterr().err
    assert all(
        cause in errors
        for cause in ("did not match its checksum", "no PubMed file", "desc1999.xml: the server says 404")
    )


def test_mesh_and_the_semantic_network(nlm, tmp_path):
    with tarfile.open(mode="w:gz", fileobj=(packed := io.BytesIO())) as archive:
        archive.add(SAMPLE_KNOWLEDGE["semnet"], "../2026AA")
    nlm.files["/research/umls/knowledge_sources/semantic_network/sn_current.tgz"] = packed.getvalue()
    nlm.files |= {
        f"/projects/mesh/MESH_FILES/xmlmesh/{name}.xml": name.encode() for name in ("desc2025", "desc2026", "supp2026")
    }
    assert nlm.fetch("mesh", "--supplementary") == nlm.fetch("semnet") == 0
    assert nlm.fetched("*.xml") == {"desc2026.xml": b"desc2026", "supp2026.xml": b"supp2026"}
    assert read_semnet([tmp_path / "to"]) == read_semnet([SAMPLE_KNOWLEDGE["semnet"]])
    assert not (tmp_path / "2026AA").exists()


def test_mesh_comes_gzipped_from_whichever_folder_has_its_year(nlm, tmp_path):
    nlm.missing_page = b"<!DOCTYPE html>\n<html>Not found</html>"
    for name in "MESH_FILES/xmlmesh/desc2026.xml", "MESH_FILES/xmlmesh/desc2026.gz", "2020/xmlmesh/desc2020.xml":
        nlm.files[f"/projects/mesh/{name}"] = name.encode()
    counts = [fetch("mesh", tmp_path / "to", nlm.config.changed(year=year)) for year in (2026, None, 2020)]
    assert counts == [1, 0, 1]
    with pytest.raises(UserError, match=r"desc1999\.xml: the server sent a web page"):
        fetch("mesh", tmp_path / "to", nlm.config.changed(year=1999))
    assert sorted(nlm.fetched("*desc*")) == ["desc2020.xml", "desc2026.xml.gz"]
    assert len(find_files([tmp_path / "to"], mesh.SUFFIXES)) == 2


def test_a_range_from_last_year_is_an_error(nlm, tmp_path):
    with pytest.raises(UserError, match=r"it has pubmed26n0003\.xml\.gz to .*restart"):
        fetch("pubmed", tmp_path, nlm.config.changed(part="updates", files="1500-9999"))


def test_skipped_files_are_neither_fetched_nor_returned(nlm, tmp_path):
    names = [f"pubmed26n000{number}.xml.gz" for number in (1, 2, 3)]
    assert fetch("pubmed", tmp_path, nlm.config, skip=names[::2]) == 1
    assert fetch_pubmed(tmp_path, nlm.config, names[:1]) == [tmp_path / name for name in names[1:]]
    assert fetch_pubmed(tmp_path, nlm.config, names) == []
    assert [path.rpartition("/")[2] for path, _ in nlm.log if path.endswith(".gz")] == names[1:]


def test_a_new_baseline_makes_the_old_updates_obsolete(nlm, tmp_path):
    nlm.files = {path.replace("baseline/pubmed26", "baseline/pubmed27"): body for path, body in nlm.files.items()}
    assert [path.name for path in fetch_pubmed(tmp_path, nlm.config)] == [
        "pubmed27n0001.xml.gz",
        "pubmed27n0002.xml.gz",
    ]
    assert fetch_pubmed(tmp_path, nlm.config.changed(part="updates")) == []
    nlm.files.clear()
    with pytest.raises(UserError, match="lists no PubMed file"):
        fetch_pubmed(tmp_path, nlm.config.changed(part="updates"))


def test_update_gets_and_parses_only_what_the_lake_lacks_and_follows_the_new_year(nlm, msds, tmp_path, capsys):
    def publish(folder, name, *records):
        path, body = f"/pubmed/{folder}/{name}.xml.gz", gzip.compress(article_set(*records).encode())
        nlm.files |= {path: body, f"{path}.md5": f"MD5(x)= {hashlib.md5(body).hexdigest()}\n".encode()}

    def update():
        shutil.rmtree(tmp_path / "to", ignore_errors=True)
        assert cli("update", "--to", tmp_path / "to", "--lake", msds.root, "-c", tmp_path / "quick.yaml") == 0
        return sorted(nlm.fetched("*.gz")), {row["doc_id"]: row["sentence"] for row in msds.rows(EXAMPLES)}

    nlm.files.clear()
    publish("baseline", "pubmed26n0001", article(1, "Budesonide for asthma.", "", THERAPY))
    publish("updatefiles", "pubmed26n0002", article(2, "Budesonide in asthma.", "", THERAPY))
    msds.load(medline=write(tmp_path / "pubmed26n0001.xml.gz", nlm.files[FIRST]), **SAMPLE_KNOWLEDGE)
    assert update() == (["pubmed26n0002.xml.gz"], {"1": "Budesonide for asthma.", "2": "Budesonide in asthma."})
    assert update()[0] == []
    publish("baseline", "pubmed27n0001", article(1, "Asthma and budesonide.", "", THERAPY), article(2, "Not indexed."))
    assert update() == (["pubmed27n0001.xml.gz"], {"1": "Asthma and budesonide."})
