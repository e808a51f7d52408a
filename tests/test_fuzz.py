"""Damaged files. A reader gives records or an error that names the file, and nothing else."""

import gzip
import os
import random

import pytest
from conftest import SAMPLE_KNOWLEDGE
from invented import (
    THERAPY,
    article,
    article_set,
    as_lines,
    deletion,
    invented_pairs,
    medline_record,
    predication,
    write,
)
from processes import ROOT

from msds_spark.arrays import conform
from msds_spark.config import load_config
from msds_spark.errors import UserError
from msds_spark.sources import files
from msds_spark.sources.labeled import READERS
from msds_spark.sources.mesh import read_mesh
from msds_spark.sources.notes import read_notes
from msds_spark.sources.pairs import read_pairs
from msds_spark.sources.pubmed import read_pubmed
from msds_spark.sources.semmeddb import read_predications
from msds_spark.sources.semnet import read_semnet
from msds_spark.sources.umls import read_rrf
from msds_spark.stages.parse_medline import OUTPUT, MedlineParser
from msds_spark.supervise.indexing import is_read, qualifier_names
from msds_spark.supervise.recipe import load_recipe
from msds_spark.tables import ARTICLES

TRIES = int(os.environ.get("MSDS_FUZZ_TRIES", 300))
INSERTS = [*b"<>&\"'\\|,;\t\r\n\0-=:[]{}*/ 09\xff\xc3"]
XML = article_set(
    article(1, "Tïtle", "A & B.", THERAPY, revised=2020), deletion(2), article(3, "", "x", ["*A/b"]), article(4)
)
CROWDTRUTH = (
    "Sent_id,relation,crowd,baseline,test_partition,term1,b1,term2,b2,sentence\n" + "1,treat,0.5,1,NA,A,0,B,2,A B\n" * 2
)
MESH_XML = (
    "<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D900001</DescriptorUI><DescriptorName><String>A</String>"
    "</DescriptorName><TreeNumber>C01</TreeNumber><Term><String>B</String></Term></DescriptorRecord></DescriptorRecordSet>"
)


def parse(recipe):
    parser = MedlineParser(recipe and load_recipe(recipe, "treats"), skip_damaged=False)
    return lambda path: [conform(batch, OUTPUT).validate(full=True) for batch in parser(0, path)]


def labeled(kind):
    return lambda path: READERS[kind]([str(path.parent)])


def sample(name):
    return (SAMPLE_KNOWLEDGE["mesh"].parent / name).read_text()[:600].rpartition("\n")[0] + "\n"


CASES = {
    "xml": (parse(None), {"a.xml": XML}),
    "thinned xml": (parse("paper"), {"a.xml": XML}),
    "gzip": (parse(None), {"a.xml.gz": gzip.compress(XML.encode(), mtime=0)}),
    "medline": (parse(None), {"a.nbib": medline_record(1, "Tïtle", "A b " * 30, THERAPY) * 2}),
    "mesh xml": (read_mesh, {"a.xml": MESH_XML}),
    "mesh ascii": (read_mesh, {"a.bin": sample("mesh.bin").rpartition("*NEWRECORD")[0]}),
    "semnet": (
        lambda path: read_semnet([path.parent]),
        {name: sample(f"semnet/{name}") for name in ("SRDEF", "SRSTRE1")},
    ),
    "pairs": (lambda path: read_pairs(path, ["treats"], "treats"), {"a.csv": sample("pairs.csv")}),
    "notes": (lambda path: read_notes(path, "a"), {"a.csv": 'id,text\n1,"A\nb"\n2,c\n'}),
    "semmeddb": (read_predications, {"a.csv": predication(1, "TREATS", "C9000001|12", "C9000002") * 3}),
    "dump": (
        read_predications,
        {
            "a.sql": "INSERT INTO `P` VALUES (1,1,'1','TREATS','C9000001','a\\'','phsu',1,'C9000002','b','dsyn',1);\n"
            * 2
        },
    ),
    "rrf": (lambda path: read_rrf("MRSTY", [path], ["CUI", "TUI"]), {"MRSTY.RRF": "C9000001|T047|A1|Name|AT1||\n" * 3}),
    "crowdtruth": (labeled("crowdtruth"), {"a.csv": CROWDTRUTH}),
    "opennre": (labeled("opennre"), {"a.jsonl": as_lines(invented_pairs(2))}),
    "chemprot": (
        labeled("chemprot"),
        {
            "a_abstracts.tsv": "1\tA b\tC d.\n",
            "a_entities.tsv": "1\tT1\tCHEMICAL\t0\t1\tA\n1\tT2\tGENE-Y\t2\t3\tb\n",
            "a_gold_standard.tsv": "1\tCPR:3\tArg1:T1\tArg2:T2\n",
        },
    ),
    "i2b2": (
        labeled("i2b2"),
        {
            "a.txt": "A b c\n",
            "a.con": 'c="a" 1:0 1:0||t="test"\nc="c" 1:2 1:2||t="problem"\n',
            "a.rel": 'c="a" 1:0 1:0||r="TeRP"||c="c" 1:2 1:2\n',
        },
    ),
    "config": (lambda path: [load_config([path])], {"a.yaml": "lake: a\nspark:\n  conf: {a: b}\nmesh: [a, b]\n"}),
    "recipe": (
        lambda path: [load_recipe(str(path), "treats")],
        {"a.yaml": (ROOT / "conf/recipes/paper.yaml").read_text()},
    ),
}


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 5, 40, len(content)])
        middle = rng.choice([b"", bytes([rng.choice(INSERTS)]), content[start:end] * 2, b"9" * 30])
        content = content[:start] + middle + content[end:]
    return content


@pytest.mark.parametrize("name", CASES)
def test_damage(tmp_path, name):
    (read, contents), rng = CASES[name], random.Random(0)
    paths = [write(tmp_path / file, content) for file, content in contents.items()]
    assert list(read(paths[0]))
    refused = []
    for _ in range(TRIES):
        whole = (path := rng.choice(paths)).read_bytes()
        path.write_bytes(damaged(whole, rng))
        try:
            list(read(paths[0]))
        except UserError as error:
            refused.append(str(error))
        path.write_bytes(whole)
    assert refused
    assert [message for message in refused if str(tmp_path) not in message] == []


@pytest.mark.parametrize(
    ("start", "piece", "cause"),
    [
        ("<PubmedArticleSet><PubmedArticle>", f"<a>{'x' * 99}</a>", "record of over"),
        ("<PubmedArticleSet><PubmedArticle>", "<a>", "depth"),
        ("PMID- 1\nAB  - a\n", "      more\n", "record of over"),
        ("PMID- 1\nAB  - ", "more ", "line of over"),
    ],
)
def test_past_a_limit(tmp_path, start, piece, cause):
    text = start + piece * ((files.LARGEST_RECORD + 1_000_000) // len(piece))
    path = write(tmp_path / "a.gz", gzip.compress(text.encode(), 1))
    with pytest.raises(UserError, match=f"a.gz: .*{cause}"):
        list(read_pubmed(path))


def test_only_needed_gives_what_filtering_afterwards_would(new_lake, data):
    medline, whole, thin = (
        [data / "pubmed" / "baseline" / "medline16n0902.xml.gz", data / "pubmed" / "exports" / "rct_*"],
        new_lake(),
        new_lake(),
    )
    whole.load(medline=medline)
    counts = thin.load(medline=medline, only_needed=True)
    articles = whole.lake.read(ARTICLES).combine_chunks().to_batches()[0]
    needed = articles.filter(
        is_read(load_recipe("paper", "treats"), articles["doc_id"], qualifier_names(articles["headings"]))
    )
    assert thin.rows(ARTICLES) == sorted(needed.to_pylist(), key=repr)
    assert min(counts["not_needed"], len(needed)) > 100
