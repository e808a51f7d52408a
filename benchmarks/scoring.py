"""Time annotated sentences to verdicts: the joint model, against a model of pairs for each relation.

The peer only scores its candidate pairs, which are made beforehand. `--peer` names a checkout whose code it runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from msds_spark.config import TrainConfig
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.vocabulary import read_knowledge
from msds_spark.supervise.pairs import SENTENCE_COLUMNS, MentionBatch
from msds_spark.tables import ARTICLES, RELATIONS, SENTENCES
from msds_training.hardware import Hardware
from msds_training.predictor import Predictor
from msds_training.text import knowledge_for, scored

PEER = """
import sys, time, pyarrow.parquet as pq
try:
    from msds_training.predictor import Predictor
except ImportError:  # This is where release 0.3.0 has it.
    from msds_training.use import Predictor
predictor, pairs = Predictor(sys.argv[1]), pq.read_table(sys.argv[2]).combine_chunks().to_batches()[0]
predictor.probabilities(pairs[:100])
start = time.perf_counter()
predictor.probabilities(pairs)
print(time.perf_counter() - start)
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lake", help="one whose articles are all annotated")
parser.add_argument("joint")
parser.add_argument("of_pairs", help="a model of pairs with the same encoder")
parser.add_argument("--peer", type=Path, default=Path(__file__).parents[1])
parser.add_argument("--abstracts", type=int, default=1000)
args = parser.parse_args()

lake = open_lake(args.lake)
ids = lake.dataset(ARTICLES).filter(ds.field("abstract").is_valid()).to_table(["doc_id"])["doc_id"].sort()
drawn = ids.take(np.random.default_rng(0).permutation(len(ids))[: args.abstracts])
rows = lake.dataset(SENTENCES).filter(ds.field("doc_id").isin(drawn)).to_table(SENTENCE_COLUMNS)
(sentences,) = rows.sort_by([("doc_id", "ascending"), ("sentence_index", "ascending")]).combine_chunks().to_batches()

candidates = [MentionBatch(sentences, read_knowledge(lake, [one])).candidates().columns() for one in RELATIONS]
with tempfile.TemporaryDirectory() as folder:
    pq.write_table(pairs := pa.concat_tables(map(pa.table, candidates)), path := Path(folder, "pairs.parquet"))
    code = {"PYTHONPATH": os.pathsep.join(str(one.resolve()) for one in (args.peer, args.peer / "training"))}
    peer = float(subprocess.check_output([sys.executable, "-Pc", PEER, args.of_pairs, path], env=os.environ | code))
print(f"four models of pairs, on {len(pairs):,} pairs: {len(drawn) / peer:.1f} abstracts a second")

for precision in "auto", "int8":
    predictor = Predictor(args.joint, Hardware.choose(TrainConfig(device="cpu", precision=precision)))
    knowledge = knowledge_for(predictor, lake, None)
    scored(predictor, MentionBatch(sentences[:300], knowledge))
    start = time.perf_counter()
    scored(predictor, MentionBatch(sentences, knowledge))
    seconds = time.perf_counter() - start
    print(f"the joint model, {precision}: {len(drawn) / seconds:.1f} abstracts a second, {peer / seconds:.1f} times")
