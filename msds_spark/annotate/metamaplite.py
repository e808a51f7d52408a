"""MetaMapLite's algorithm, through the `mmlite` package, over the lake's own vocabulary."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from msds_spark.annotate.protocol import Mentions, Row
from msds_spark.arrays import Ints
from msds_spark.errors import UserError


def import_mmlite() -> Any:
    try:
        import mmlite.config
        import mmlite.index.build
    except ImportError:
        raise UserError("--annotator metamaplite needs its extra on every node: pip install '.[metamaplite]'") from None
    return mmlite


def build_index(terms: pa.Table, folder: Path) -> Path:
    """Build mmlite's index through RRF files, its only input format. Semantic types come from `concepts` instead."""
    with (folder / "MRCONSO.RRF").open("w", encoding="utf-8") as atoms:
        for batch in terms.select(["concept_id", "term", "preferred"]).to_batches(100_000):
            for concept, term, preferred in zip(*batch.to_pydict().values(), strict=True):
                atoms.write(f"{concept}|ENG|{'SP'[preferred]}|L|PF|S|Y|A||||LAKE|PT||{term.replace('|', ' ')}|0|N||\n")
    (folder / "MRSTY.RRF").touch()
    index = folder / f"{folder.name}-index"
    import_mmlite().index.build.build_index(folder / "MRCONSO.RRF", folder / "MRSTY.RRF", index)
    return index


class MetaMapLite:
    def __init__(self, index: Callable[[], str]) -> None:
        """`index` returns the local path of the folder that `build_index` made."""
        self._index = index

    @cached_property
    def _tagger(self) -> Any:
        mmlite = import_mmlite()
        return mmlite.MetaMapLite(mmlite.config.Settings(index_directory=Path(self._index()), enable_postagging=False))

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        documents = (list(numbers) for _, numbers in groupby(range(len(document)), document.__getitem__))
        return Mentions.of([row for numbers in documents for row in sorted(self._rows(sentences, numbers))], {})

    def _rows(self, sentences: Sequence[str], numbers: list[int]) -> Iterator[Row]:
        """Annotate a whole document at once, so that its abbreviations are resolved."""
        starts = [0, *accumulate(len(sentences[number]) + 2 for number in numbers)]
        concepts: dict[tuple[int, int], set[str]] = {}
        for entity in self._tagger.process_text(
            "\n\n".join(sentences[number] for number in numbers), detect_negations=False
        ):
            concepts.setdefault((entity.start, entity.length), set()).update(match.cui for match in entity.evs)
        for (start, length), ids in concepts.items():
            at = bisect_right(starts, start) - 1
            if start + length <= starts[at + 1] - 2:
                # mmlite does not choose between concepts, so prefer a descriptor to a supplementary concept.
                best = min(ids, key=lambda concept: (concept[0] != "D", concept))
                yield from (
                    (numbers[at], start - starts[at], start - starts[at] + length, concept, concept == best)
                    for concept in ids
                )
