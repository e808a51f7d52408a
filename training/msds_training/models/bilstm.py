"""The word-level BiLSTM of Kavuluru, Rios and Tran (2017), with position vectors and max pooling."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from msds_spark.arrays import Ints
from msds_spark.config import TrainConfig
from msds_training.encoding import MOST_TOKENS, OBJECT, SUBJECT, Rows, word_hash
from msds_training.models.base import Defaults, Dropout, Model
from msds_training.word2vec import read_word2vec

WORD_SIZE, POSITION_SIZE, HIDDEN_SIZE = 300, 32, 256
DROPOUT = 0.2
MOST_TIMES_FOR_A_RARE_WORD = 5
MOST_WORDS_TO_COUNT = 5_000_000
ENTITIES = [word_hash(SUBJECT), word_hash(OBJECT)]


class BiLstm(Model):
    # The published penalty is 1e-6 times the sum of squares, whose gradient is twice that.
    defaults = Defaults(batch_size=32, learning_rate=1e-3, weight_decay=2e-6, epochs=25, gpu_batch_size=256)
    vocabulary: Tensor
    """These are the sorted hashes of the known words. The first is 0, which stands for padding and for rare words."""

    def __init__(self, words: int, word_size: int = WORD_SIZE, classes: int = 2) -> None:
        super().__init__()
        self.sizes = {"words": words, "word_size": word_size, "classes": classes}
        self.register_buffer("vocabulary", torch.zeros(words, dtype=torch.int64))
        self.words = nn.Embedding(words, word_size)
        self.positions = nn.Embedding(2 * MOST_TOKENS, POSITION_SIZE)
        # Two unidirectional LSTMs on padded rows are far faster than one bidirectional LSTM on packed rows.
        self.directions = nn.ModuleList(
            nn.LSTM(word_size + 2 * POSITION_SIZE, HIDDEN_SIZE, batch_first=True) for _ in range(2)
        )
        self.output = nn.Linear(2 * HIDDEN_SIZE, classes)

    @staticmethod
    def new(windows: Iterable[Rows], classes: int, config: TrainConfig) -> BiLstm:
        hashes, counts = _word_counts(windows)
        vocabulary = np.union1d([0, *ENTITIES], hashes[counts > MOST_TIMES_FOR_A_RARE_WORD]).astype(np.int64)
        vectors = read_word2vec(Path(config.vectors), set(vocabulary.tolist())) if config.vectors else {}
        model = BiLstm(len(vocabulary), len(next(iter(vectors.values()))) if vectors else WORD_SIZE, classes)
        model.vocabulary = torch.from_numpy(vocabulary)
        with torch.no_grad():
            model._initialise()
            for word, vector in vectors.items():
                model.words.weight[np.searchsorted(vocabulary, word)] = torch.from_numpy(vector)
        return model

    def _initialise(self) -> None:
        for table in self.words, self.positions:
            nn.init.uniform_(table.weight, -1, 1)
        for name, parameter in self.directions.named_parameters():
            for gate in parameter.chunk(4):
                if "weight_ih" in name:
                    nn.init.kaiming_normal_(gate)
                elif "weight_hh" in name:
                    nn.init.orthogonal_(gate)
                else:
                    gate.zero_()
            if "bias_ih" in name:
                parameter.chunk(4)[1].fill_(1)  # the forget gate starts open

    def inputs(self, tokens: Tensor) -> Tensor:
        word = torch.searchsorted(self.vocabulary, tokens).clamp(max=len(self.vocabulary) - 1)
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        distances = (steps - (tokens == entity).int().argmax(1, keepdim=True) for entity in ENTITIES)
        vectors = [self.words(word * (self.vocabulary[word] == tokens))]
        return torch.cat(vectors + [self.positions(distance + MOST_TOKENS) for distance in distances], dim=2)

    def forward(self, tokens: Tensor, dropout: Dropout | None = None) -> Tensor:
        inputs, padding = self.inputs(tokens), tokens == 0
        if dropout:
            inputs = dropout(inputs, DROPOUT)
        # Each row is reversed within its own length, so padding comes last in both directions.
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        backwards = ((~padding).sum(1, keepdim=True) - 1 - steps).clamp(min=0)
        rows = torch.arange(len(tokens), device=tokens.device).unsqueeze(1) * tokens.shape[1]
        reversed_inputs = inputs.flatten(0, 1).index_select(0, (rows + backwards).flatten()).view_as(inputs)
        # Autocast would run cuDNN's LSTM in float16, whose gradients underflow unless the loss is scaled.
        with torch.autocast("cuda", enabled=False):
            states = [lstm(one)[0] for lstm, one in zip(self.directions, (inputs, reversed_inputs), strict=True)]
        pooled = torch.cat(states, dim=2).masked_fill(padding.unsqueeze(2), -1).max(1).values
        return self.output(dropout(pooled, DROPOUT) if dropout else pooled)


def _word_counts(windows: Iterable[Rows]) -> tuple[Ints, Ints]:
    """Count each word's hash. Beyond millions of distinct words the rarest are forgotten, to bound the memory."""
    hashes, counts = np.zeros(0, np.int64), np.zeros(0, np.int64)
    for rows in windows:
        new_hashes, new_counts = np.unique(rows.tokens, return_counts=True)
        hashes, word = np.unique(np.concatenate([hashes, new_hashes]), return_inverse=True)
        counts = np.bincount(word, np.concatenate([counts, new_counts])).astype(np.int64)
        if len(hashes) > MOST_WORDS_TO_COUNT:
            commonest = np.argsort(-counts, kind="stable")[:MOST_WORDS_TO_COUNT]
            hashes, counts = hashes[commonest], counts[commonest]
    return hashes, counts
