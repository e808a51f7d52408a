"""The joint model: an encoder that classifies every pair of a sentence at once, and a classifier of whole documents."""

from functools import partial

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from msds_spark.arrays import Ints
from msds_spark.config import TrainConfig
from msds_spark.supervise.assertion import ASSERTED, UNCERTAIN
from msds_spark.supervise.pairs import MentionBatch
from msds_spark.supervise.verdicts import Scored, Statements, settle
from msds_spark.tables import ASSERTIONS, RELATIONS
from msds_training.hardware import moved
from msds_training.joint.claims import choose_claims, with_outcomes
from msds_training.joint.documents import ALLOWED, Documents
from msds_training.joint.features import Reading, claim_features
from msds_training.joint.judge import Judge
from msds_training.joint.sentences import CLASSES, Tokeniser, mask, masked
from msds_training.joint.wording import names_a_practice
from msds_training.models.encoder import GPU_BATCH_SIZE, Transformer
from msds_training.models.hub import load_network, load_tokenizer
from msds_training.spans import SPANS

HEAD_WIDTH, HEAD_RATE = 256, 1e-3
MOST_MENTIONS_APART = 6
PAIRS_AT_ONCE = 8192


class Joint(Transformer):
    version = 3

    def __init__(self, source: str, has_dropout: bool = False) -> None:
        super().__init__(load_network(source), load_tokenizer(source), has_dropout)
        self.sizes = {}
        self.tokenise = Tokeniser(self.tokenizer.backend_tokenizer)
        width = self.network.config.hidden_size
        self.pair = nn.Linear(3 * width, HEAD_WIDTH)
        self.distance = nn.Embedding(2 * MOST_MENTIONS_APART + 1, HEAD_WIDTH)
        self.output = nn.Linear(HEAD_WIDTH, len(CLASSES) + len(ASSERTIONS))
        nn.init.normal_(self.distance.weight, std=0.1)
        self.judge = Judge(len(CLASSES)).requires_grad_(False)

    @staticmethod
    def new(config: TrainConfig) -> Joint:
        model = Joint(config.encoder, config.encoder_dropout)
        model.network.get_input_embeddings().requires_grad_(config.tune_embeddings)
        model.defaults = model.defaults._replace(epochs=1, gpu_batch_size=GPU_BATCH_SIZE)
        return model

    def forward(self, tokens: np.ndarray, offsets: Ints, subject: Ints, object_: Ints) -> tuple[Tensor, Tensor]:
        """Return the logits of each pair's relation and of its assertion. The pairs number the markers of all texts."""
        states = self.states_at(tokens, offsets, self.tokenise.markers(tokens))
        apart = np.clip(object_ - subject, -MOST_MENTIONS_APART, MOST_MENTIONS_APART) + MOST_MENTIONS_APART
        logits = []
        for subjects, objects, distances in moved(np.stack([subject, object_, apart]), states.device).split(
            PAIRS_AT_ONCE, 1
        ):
            first, second = states.index_select(0, subjects), states.index_select(0, objects)
            with torch.autocast(states.device.type, enabled=False):  # bfloat16 would move a score by over 0.01
                hidden = self.pair(torch.cat([first, second, first * second], dim=1))
                logits.append(self.output(nn.functional.gelu(hidden + self.distance(distances))))
        relations, assertions = torch.cat(logits).split([len(CLASSES), len(ASSERTIONS)], dim=1)
        return relations, assertions

    def read(self, documents: Documents) -> Reading:
        """Read each sentence that has a pair, once."""
        pairs, marked = documents.pairs, documents.beside(documents.pairs.subject)
        marker = np.zeros(len(documents.kind), np.int64)
        marker[marked] = np.arange(len(marked))
        kinds = documents.kind[pairs.subject]
        reading = self._reading(documents.texts(marked), marker[pairs.subject], marker[pairs.object], kinds)
        doubted = np.flatnonzero(reading.assertions.argmax(1) == UNCERTAIN)
        reading.assertions[doubted[names_a_practice(documents, doubted)]] = np.eye(len(ASSERTIONS))[ASSERTED]
        return reading

    def read_alone(self, documents: Documents, subjects: Ints) -> Reading:
        """Read the sentences of these mentions as though each ended by naming the disease that was studied."""
        marked, marker = documents.beside(subjects), np.zeros((2, len(documents.kind)), np.int64)
        _, number, counts = np.unique(documents.mentions.sentence[marked], return_inverse=True, return_counts=True)
        marker[:, marked] = np.arange(len(marked)) + number, np.cumsum(counts + 1)[number] - 1
        texts = [f"{text.rstrip('.')} in patients with{mask('disease')}." for text in documents.texts(marked)]
        return self._reading(texts, marker[0, subjects], marker[1, subjects], documents.kind[subjects])

    @torch.no_grad()
    def _reading(self, texts: list[str], subject: Ints, object_: Ints, kinds: Ints) -> Reading:
        if not texts:
            return Reading(np.zeros((0, len(RELATIONS)), np.float32), np.zeros((0, len(ASSERTIONS)), np.float32))
        relations, assertions = self._of_texts(texts, subject, object_)
        return Reading(_probabilities(relations, kinds)[:, 1:], assertions.softmax(1).cpu().numpy())

    def _of_texts(self, texts: list[str], subject: Ints, object_: Ints) -> tuple[Tensor, Tensor]:
        tokens = self.tokenise(texts)
        return self(tokens.values.to_numpy(), tokens.offsets.to_numpy().astype(np.int64), subject, object_)

    @torch.no_grad()
    def judged(self, features: np.ndarray, kinds: Ints) -> np.ndarray:
        """Return the class probabilities of claims whose subjects are of these kinds."""
        with torch.autocast(self.network.device.type, enabled=False):
            return _probabilities(self.judge(moved(features, self.network.device)), kinds)

    def scored(self, mentions: MentionBatch) -> Scored:
        documents = Documents(mentions)
        if not len(documents.claims):
            return settle(Statements(documents.pairs, np.zeros((0, len(RELATIONS))), np.zeros(0, np.int64)), RELATIONS)
        reading = self.read(documents)
        judged = self.judged(claim_features(documents, reading), documents.kind[documents.claims.subject])
        claims = choose_claims(documents, reading, judged[:, 1:], *self.judge.decision.tolist())
        claims = with_outcomes(documents, claims, partial(self.read_alone, documents))
        return settle(Statements(documents.pairs, reading.relations, reading.assertions.argmax(1)), RELATIONS, claims)

    def pair_probabilities(self, pairs: pa.RecordBatch) -> np.ndarray:
        return self.read_pairs(pairs)[0]

    @torch.no_grad()
    def read_pairs(self, pairs: pa.RecordBatch) -> list[np.ndarray]:
        """Return the probabilities of the classes and of the assertions. Each pair is read as a drug and a disease."""
        rows = list(zip(*(pairs[name].to_pylist() for name in ("sentence", *SPANS)), strict=True))
        spans = [[(row[1], row[2], "drug"), (row[3], row[4], "disease")] for row in rows]
        texts = [masked(row[0], sorted(both)) for row, both in zip(rows, spans, strict=True)]
        first, is_reversed = 2 * np.arange(len(rows)), np.array([subject > object_ for subject, object_ in spans])
        both = self._of_texts(texts, first + is_reversed, first + ~is_reversed)
        return [logits.softmax(1).cpu().numpy() for logits in both]

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        encoder = [each for each in self.network.parameters() if each.requires_grad]
        heads = [weight for head in (self.pair, self.distance, self.output) for weight in head.parameters()]
        groups: list[dict] = [{"params": encoder}, {"params": heads, "lr": HEAD_RATE}]
        return torch.optim.AdamW(groups, rate, weight_decay=self.defaults.weight_decay, fused=True)

    def own_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.state_dict().items() if not name.startswith("network.")}


def _probabilities(logits: Tensor, kinds: Ints) -> np.ndarray:
    return logits.cpu().masked_fill(~torch.from_numpy(ALLOWED[kinds]), -torch.inf).softmax(1).numpy()
