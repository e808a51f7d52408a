"""Against a server on loopback that is laid out like NLM's."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import write
from processes import cli

from msds_spark.sources.semnet import read_semnet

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
        body = listing.encode() if self.path.endswith("/") else files.get(self.path)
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
    server.files, server.faults, server.log = {}, {}, []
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
