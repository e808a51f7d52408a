"""Driving NLM's MetaMap.

Its exit status says nothing, and a record with no concepts prints nothing. So each document is followed by a
sentinel record that always prints, and counts as done only when that appears and nothing has reported an error.
"""

import re
import shutil
import socket
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from msds_spark.annotate.mmi import Hit, hits_in, record_of
from msds_spark.annotate.protocol import Mentions, Row
from msds_spark.annotate.watched_process import run_watched
from msds_spark.arrays import Ints
from msds_spark.config import MetaMapConfig
from msds_spark.errors import UserError

# This text always gives output: it defines an acronym, which MetaMap prints whichever vocabularies are chosen.
SENTINEL = "Myocardial infarction (MI)."
ERROR = re.compile(r"^(?:### MetaMap ERROR|! ).*", re.MULTILINE)
Document = dict[int, str]
"""A document maps each sentence's index in the batch to its text."""
Hits = dict[int, list[Hit]]


class MetaMap:
    def __init__(self, config: MetaMapConfig) -> None:
        self._config = config

    def annotate(self, sentences: Sequence[str], document: Ints) -> Mentions:
        """Run MetaMap twice, as the paper does: first for candidates, then with word-sense disambiguation to choose."""
        documents: dict[int, Document] = defaultdict(dict)
        for at, number in enumerate(document.tolist()):
            documents[number][at] = to_ascii(sentences[at])
        failed: dict[int, str] = {}
        candidates = self._annotate(documents, False, failed)
        chosen = self._annotate(
            {number: text for number, text in documents.items() if number not in failed}, True, failed
        )
        kept = (at for number, text in documents.items() if number not in failed for at in text)
        return Mentions.of(
            [row for at in kept for row in _rows(at, candidates.get(at, []), chosen.get(at, []))], failed
        )

    def check(self) -> None:
        host, config = socket.gethostname(), self._config
        if not shutil.which(config.binary):
            raise UserError(
                f"{host}: MetaMap is not at {config.binary!r}; install it on every node and set metamap.binary"
            )
        for wsd, server in (False, "bin/skrmedpostctl"), (True, "bin/wsdserverctl"):
            output = run_watched(self._command(wsd), _sentinel(0), config.timeout)
            if _sentinel_id(0) not in map(record_of, output.lines):
                reported = ERROR.search(output.errors)
                cause = reported[0][:200] if reported else "it gave no answer"
                raise UserError(
                    f"{host}: MetaMap failed on a test sentence ({cause}); "
                    f"run `{server} start` there, and check the metamap settings"
                )

    def _annotate(self, documents: dict[int, Document], wsd: bool, failed: dict[int, str]) -> Hits:
        """Annotate a batch, splitting it after an error until each failing document is found and put in `failed`."""
        hits: Hits = {}
        waiting = [list(documents)]
        while waiting:
            if not (batch := waiting.pop()):
                continue
            found, finished, fault = self._run([documents[number] for number in batch], wsd)
            if not fault and finished == len(batch):
                hits |= found
            elif len(batch) == 1:
                self.check()  # a server that has died is not the document's fault
                failed[batch[0]] = fault or "MetaMap stopped before the end of it"
            elif finished == len(batch):  # the error did not stop MetaMap, so it could be in any document
                waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            else:
                waiting += [batch[finished + 1 :], [batch[finished]]]
                if fault == REPORTED_ERROR:
                    waiting.append(batch[:finished])
                else:
                    hits |= {at: found[at] for number in batch[:finished] for at in documents[number] if at in found}
        return hits

    def _run(self, documents: list[Document], wsd: bool) -> tuple[Hits, int, str | None]:
        """Return the hits, how many documents were finished, and what went wrong.

        MetaMap's own message is never passed on, because it could quote a clinical note.
        """
        texts = {str(at): text for document in documents for at, text in document.items()}
        output = run_watched(self._command(wsd), "".join(_records(documents)), self._config.timeout)
        hits: Hits = defaultdict(list)
        ends, fault = set(), REPORTED_ERROR if ERROR.search(output.errors) else None
        for line in output.lines:
            if (record := record_of(line)) in texts:
                try:
                    hits[int(record)] += _shifted(hits_in(line), texts[record])
                except ValueError:
                    fault = REPORTED_ERROR
            else:
                ends.add(record)
        finished = next((at for at in range(len(documents)) if _sentinel_id(at) not in ends), len(documents))
        if output.stalled and finished < len(documents):
            fault = fault or f"MetaMap printed nothing for {self._config.timeout:g} s"
        return hits, finished, fault

    def _command(self, wsd: bool) -> list[str]:
        config = self._config
        servers = ["-S", config.tagger_host, *(["-y", "-@", config.wsd_host] if wsd else [])]
        return [config.binary, "--sldiID", "--silent", "-N", *servers, *config.data_options()]


REPORTED_ERROR = "MetaMap reported an error, or its output was malformed"


def to_ascii(text: str) -> str:
    """Replace each character with one printable ASCII character, so that offsets stay the same."""
    return re.sub(r"[^ -~]", lambda found: _stand_in(found[0]), text)


@cache
def _stand_in(character: str) -> str:
    base = unicodedata.normalize("NFKD", character)[0]
    if " " <= base <= "~":
        return base
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w).*", unicodedata.name(base, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2]
    return {"’": "'", "‘": "'", "“": '"', "”": '"', "ß": "s"}.get(
        base, "-" if unicodedata.category(base) == "Pd" else " "
    )


def _records(documents: list[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        # MetaMap takes a record with no text for the end of its input.
        yield from (f"{at}|{text.strip()}\n" for at, text in document.items() if text.strip())
        yield _sentinel(number)


def _sentinel(document: int) -> str:
    return f"{_sentinel_id(document)}|{SENTINEL}\n"


def _sentinel_id(document: int) -> str:
    """Return an id without a dot, because MetaMap 2016 truncates an id at its first dot."""
    return f"end{document}"


def _shifted(hits: list[Hit], text: str) -> list[Hit]:
    """Shift the offsets past any leading spaces, which MetaMap does not count."""
    shift = len(text) - len(text.lstrip())
    if any(hit.end + shift > len(text) for hit in hits):
        raise ValueError("a mention lies outside its record")
    return [hit._replace(start=hit.start + shift, end=hit.end + shift) for hit in hits]


def _rows(sentence: int, candidates: list[Hit], chosen: list[Hit]) -> list[Row]:
    best = {(hit.start, hit.end): hit.concept_id for hit in sorted(chosen, key=lambda hit: (hit.score, hit.concept_id))}
    found = {(hit.start, hit.end, hit.concept_id) for hit in candidates + chosen}
    return [(sentence, start, end, concept, best.get((start, end)) == concept) for start, end, concept in sorted(found)]
