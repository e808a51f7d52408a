"""A standalone master with two workers, and an S3 server, all on loopback. The workers cannot see this checkout."""

import json
import os
import shutil
import sys
import sysconfig
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest
from conftest import ADAPTIVE, QUICK, SAMPLE_KNOWLEDGE, Msds, slow, wait_for
from invented import article_set, deletion, invented_trials, write
from processes import BIN, ROOT, cli, free_ports, needs_namespaces, run, server
from pyarrow import fs

from msds_spark.errors import UserError
from msds_spark.lake import lease
from msds_spark.lake.arrow_lake import ArrowLake, open_lake
from msds_spark.query import Query
from msds_spark.spark.runtime import cache_folder, spark_submit
from msds_spark.spark.settings import BRIEF_JAVA
from msds_spark.tables import ARTICLES, CONCEPTS, EXAMPLES, SENTENCES

WEED = shutil.which("weed", path=f"{ROOT / '.tools' / 'bin'}:{os.environ['PATH']}")
EVERY_JAVA = {"JAVA_TOOL_OPTIONS": f"{BRIEF_JAVA} -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"}
pytestmark = pytest.mark.skipif(not WEED, reason="run `make s3-server`")


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(8), strict=True))
    identity = {"name": "a", "credentials": [{"accessKey": "invented", "secretKey": "invented"}], "actions": ["Admin"]}
    users = write(folder / "users.json", json.dumps({"identities": [identity]}))
    command = [
        WEED,
        "server",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        f"-s3.config={users}",
        "-s3.port.iceberg=0",
    ]
    command += [
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=200",
        "-volume.max=30",
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with server(command, folder / "log"), pytest.MonkeyPatch.context() as patch:
        settings = {
            "ENDPOINT_URL": endpoint,
            "ACCESS_KEY_ID": "invented",
            "SECRET_ACCESS_KEY": "invented",
            "REGION": "us-east-1",
        }
        for name, value in (settings | {"EC2_METADATA_DISABLED": "true"}).items():
            patch.setenv(f"AWS_{name}", value)
        files = fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1", allow_bucket_creation=True)

        def is_up():
            with suppress(OSError):
                files.create_dir("msds")
                with files.open_output_stream("msds/probe") as probe:
                    return probe.write(b"x")

        wait_for(is_up)
        yield fs.SubTreeFileSystem("msds", files)


@contextmanager
def cluster(folder, hidden):
    (port,) = free_ports(1)
    master, spark_class = f"spark://127.0.0.1:{port}", spark_submit().with_name("spark-class")
    bare = {
        "PATH": "/usr/bin:/bin",
        "SPARK_HOME": str(spark_class.parents[1]),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
        **EVERY_JAVA,
    }
    bare["JAVA_HOME"] = str((ROOT / shutil.which("java")).resolve().parents[1])
    mounts = " && ".join(f"mount -t tmpfs none '{path}'" for path in hidden)
    with ExitStack() as stack:
        options = ["--host", "127.0.0.1", "--webui-port", 0]
        stack.enter_context(
            server(
                [spark_class, "org.apache.spark.deploy.master.Master", *options, "--port", port],
                folder / "master.log",
                **bare,
            )
        )
        worker = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            f'{mounts} && exec "$@"',
            "sh",
            spark_class,
            "org.apache.spark.deploy.worker.Worker",
            *options,
        ]
        workers = [
            stack.enter_context(
                server([*worker, "-c", 1, "-m", "1g", "-d", folder / name, master], folder / f"{name}.log", **bare)
            )
            for name in ("one", "two")
        ]
        wait_for(lambda: (folder / "master.log").read_text().count("Registering worker") == 2)
        yield master, workers


@needs_namespaces
@pytest.mark.parametrize("name", ["new", slow("updated")])
def test_a_cluster_with_s3_gives_the_local_result_though_an_executor_dies(bucket, msds, tmp_path, name):
    driver, lake = tmp_path / "driver", f"s3://msds/{name}"
    for at in range(8):
        write(
            driver / "in" / "pubmed" / f"pubmed24n000{at}.xml",
            article_set(*invented_trials(range(1 + 400 * at, 500 + 400 * at), at)),
        )
    update = write(driver / "in" / "pubmed24n0009.xml", article_set(*invented_trials(range(1, 99), 9), deletion(100)))
    shutil.copytree(SAMPLE_KNOWLEDGE["mesh"].parent, driver / "in" / "sample")
    fs.copy_files(str(driver / "in"), "in", destination_filesystem=bucket)
    conf = QUICK | {ADAPTIVE: "true", "spark.ui.enabled": "false"}
    config = write(driver / "c.yaml", json.dumps({"lake": lake, "spark": {"partitions": 4, "conf": conf}}))
    inputs = {
        "mesh": "sample/mesh.bin",
        "semnet": "sample/semnet",
        "pairs": "sample/pairs.csv",
    }
    flags = [word for kind, path in inputs.items() for word in (f"--{kind}", f"s3://msds/in/{path}")]

    libraries = [f"{sysconfig.get_path('purelib')}/{name}" for name in ("pyarrow", "numpy")]
    with cluster(tmp_path, [driver, cache_folder(""), ROOT / "msds_spark", ROOT / "training", *libraries]) as (
        master,
        workers,
    ):
        killed = []

        def kill_an_executor():
            wait_for(lambda: bucket.get_file_info(fs.FileSelector(f"{name}/sentences", allow_not_found=True)), 400)
            killed.extend(child for child in workers[0].children() if child.name() == "java")
            killed[0].kill()

        threading.Thread(target=kill_an_executor, daemon=True).start()
        environment = {
            "MSDS_PYTHON": sys.executable,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": "",
            **EVERY_JAVA,
        }
        options, files = ("--master", master), ["s3://msds/in/pubmed/*.xml", f"s3://msds/in/{update.name}"]
        if name == "updated":
            run(BIN / "msds", "load", "medline", files.pop(0), *options, "-c", config, cwd=driver, **environment)
        command = [ROOT / "spark-submit.sh", *options, "run", "-c", config, "--medline", *files, *flags]
        run(*command, cwd=driver, **environment)
        assert killed
        assert (tmp_path / "master.log").read_text().count("Launching executor") == {"new": 3, "updated": 5}[name]

    msds(medline=[driver / "in" / "pubmed", update], recipe="default", **SAMPLE_KNOWLEDGE)
    for table in ARTICLES, CONCEPTS, SENTENCES, EXAMPLES:
        assert Msds(None, lake).rows(table) == msds.rows(table) != []
    assert cli("train", "--lake", lake, "--size", 500, "--out", tmp_path / "model") == 0
    query = Query("labelled-treatments", "asthma")
    assert query.first_rows(open_lake(lake), 9) == query.first_rows(open_lake(str(msds.root)), 9) != []


def test_one_writer_at_a_time_on_s3(bucket, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS_BETWEEN_HEARTBEATS", 0.3)
    first, second, dead = (lease.RemoteLease(ArrowLake("s3://msds/held")) for _ in range(3))
    with first.held():
        with pytest.raises(UserError, match="another run is writing"), second.held():
            pass
        first.confirm()

    dead.take()
    with second.held():
        with pytest.raises(UserError, match="another run is writing"):
            dead.confirm()
        second.confirm()


def test_what_cannot_be_reached_on_s3_is_named(bucket, monkeypatch, capsys):
    assert cli("load", "mesh", "s3://msds/absent*.bin", "--lake", "s3://msds/other") == 1
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert cli("status", "--lake", "s3://msds/lake") == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "absent*.bin: no such file" in first
    assert "s3://msds/lake/lake.json: this cannot be opened" in second
