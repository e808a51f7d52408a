"""Training pools of models, spread over the workers. Each member's test scores are kept, so a rerun resumes."""

import io
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa

from msds_spark.config import Config, ExportConfig
from msds_spark.errors import UserError
from msds_spark.lake.arrow_lake import open_lake
from msds_spark.lake.examples import open_examples, sample
from msds_spark.lake.labeled import held_out_sentences
from msds_spark.sources.labeled.pair import NO_RELATION
from msds_training.backends import Backend
from msds_training.classification import Trainer, probabilities
from msds_training.dataset import PAIR_COLUMNS, Dataset, Split
from msds_training.encoding import Rows, encode
from msds_training.hardware import Hardware
from msds_training.runs import INCIDENTAL
from msds_training.sources import labeled_pairs
from msds_training.storage import write_whole

MSDS_EXAMPLES = 10_134
CLASSES = (NO_RELATION, "treats")


class Variant(NamedTuple):
    """A variant is a model and the number of examples of each kind that it trains on. None means all of them."""

    model: str
    crowd: int | None = 0
    tds: int | None = 0
    msds: int | None = 0


class Pools:
    def __init__(self, config: Config, folder: Path, backend: Backend) -> None:
        self._config, self._folder, self._backend = config, folder / "scores", backend
        self._hardware = Hardware.choose(config.train, backend.gpu)
        self.lake, name = open_lake(config.lake), config.experiment.labeled
        self.test = labeled_pairs(self.lake, name, "test", CLASSES).combine_chunks()
        self.labels = self.test["label"].to_numpy()
        self._held_out = held_out_sentences(self.lake)
        # The paper matches the crowd's class ratio. A larger corpus is sampled down to the paper's size.
        examples = open_examples(self.lake, config.recipe or "paper", "treats")
        self._sources = {
            "crowd": labeled_pairs(self.lake, name, "train", CLASSES),
            "tds": labeled_pairs(self.lake, name, "train", CLASSES, "distant"),
            "msds": sample(examples, ExportConfig(ratio="1:2"), at_most=MSDS_EXAMPLES).select(PAIR_COLUMNS),
        }

    def identity(self) -> dict[str, object]:
        """Return the data checksums and the settings that the members' scores depend on."""
        data = {
            name: crc32(repr(table.select(PAIR_COLUMNS).to_pydict()).encode())
            for name, table in {**self._sources, "test": self.test}.items()
        }
        return {
            "data": data,
            "settings": self._config.train.model_dump(exclude=INCIDENTAL | {"model"}),
        }

    def scores(self, variants: Iterable[Variant]) -> dict[Variant, np.ndarray]:
        """Train any missing members. On rank 0, return each variant's test scores, with a row for each member."""
        members = {variant: [(variant, seed) for seed in range(self._config.experiment.pool)] for variant in variants}
        for variant in members:
            self._check(variant)
        # Training a noise-corrected model starts with a plain one, so the plain one is not trained separately.
        wanted = [member for pool in members.values() for member in pool if not self._path(*member).exists()]
        given_free = {
            (variant._replace(model="bilstm"), seed) for variant, seed in wanted if variant.model == "bilstm-nll"
        }
        waiting = self._backend.broadcast([member for member in wanted if member not in given_free])
        for start in range(0, len(waiting), self._backend.size):
            mine = waiting[start : start + self._backend.size][self._backend.rank :][:1]
            for results in self._backend.gather(self._train(*mine[0]) if mine else {}):
                if self._backend.rank == 0:
                    self._save(results)
            if self._backend.rank == 0:
                print(
                    f"{min(start + self._backend.size, len(waiting))} of {len(waiting)} models trained", file=sys.stderr
                )
        if self._backend.rank:
            return {}
        return {
            variant: np.stack([np.load(self._path(*member)) for member in pool]) for variant, pool in members.items()
        }

    def _check(self, variant: Variant) -> None:
        for name, rows in self._sources.items():
            if (getattr(variant, name) or 0) > len(rows):
                raise UserError(
                    f"{self.lake.root}: this experiment needs {getattr(variant, name):,} {name} examples, "
                    f"and it has {len(rows):,}"
                )

    def _train(self, variant: Variant, member: int) -> dict[Path, np.ndarray]:
        seed, model = self._config.train.seed + member, variant.model.removesuffix("-nll")
        rng = np.random.default_rng(seed)
        drawn = [
            rows.take(rng.permutation(len(rows))[: getattr(variant, name)]) for name, rows in self._sources.items()
        ]
        data = Split(
            Dataset((batch for rows in drawn for batch in rows.to_batches()), self._held_out, str(variant)), seed
        )
        trainer = Trainer(
            self._config.train.model_copy(update={"model": model, "seed": seed}), data, Backend(), self._hardware
        )
        models = {model: trainer.fit(None).model}
        if variant.model != model:
            noise = trainer.noise_rates(models[model], _rows(self._sources["msds"]))
            models[variant.model] = replace(trainer, noise=noise).fit(None).model
        test = _rows(self.test)
        return {
            self._path(variant._replace(model=name), member): probabilities(trained, test, self._hardware)[:, 1]
            for name, trained in models.items()
        }

    def _path(self, variant: Variant, member: int) -> Path:
        return self._folder / f"{'_'.join('all' if part is None else str(part) for part in (*variant, member))}.npy"

    def _save(self, results: dict[Path, np.ndarray]) -> None:
        for path, scores in results.items():
            np.save(buffer := io.BytesIO(), scores)
            write_whole(path, buffer.getvalue())


def _rows(pairs: pa.Table) -> Rows:
    return Rows.of(encode(pairs.combine_chunks().to_batches()[0]))
