"""ChemProt: for each split, TSV files of abstracts, entities and relations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from msds_spark.annotate.sentences import sentence_spans
from msds_spark.errors import UserError
from msds_spark.sources.files import open_text
from msds_spark.sources.labeled.pair import NO_RELATION, Entity, LabeledPair, files_by_split
from msds_spark.tables import Reject

SCORED = ("CPR:3", "CPR:4", "CPR:5", "CPR:6", "CPR:9")


def read_chemprot(paths: Sequence[str]) -> Iterator[LabeledPair | Reject]:
    """Pair every chemical with every gene in its sentence. Relations outside the five scored groups count as none."""
    for abstracts, split in files_by_split(paths, (".tsv",)):
        if "abstracts" in abstracts.name:
            try:
                yield from _read_split(abstracts, split)
            except ValueError, IndexError:
                raise UserError(f"{abstracts}: this, or a file beside it, is truncated or not ChemProt's") from None


def _read_split(abstracts: Path, split: str) -> Iterator[LabeledPair | Reject]:
    entities: dict[str, dict[str, Entity]] = defaultdict(dict)
    for _, (pmid, name, kind, first, last, *_) in _rows(_beside(abstracts, "entities")):
        entities[pmid][name] = Entity(int(first), int(last), kind.partition("-")[0])
    gold = _beside(abstracts, "gold_standard", "relations")
    relations: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for line, (pmid, group, *_, chemical, gene) in _rows(gold):
        if group in SCORED:
            relations[pmid, chemical.partition(":")[2], gene.partition(":")[2]][group] = line

    unread = set(entities)
    for _, (pmid, title, abstract) in _rows(abstracts):
        text = f"{title} {abstract}"
        if any(entity.end > len(text) for entity in entities[pmid].values()):
            break
        unread.discard(pmid)
        after_title = len(title) + 1
        for start, end in [(0, len(title)), *((a + after_title, b + after_title) for a, b in sentence_spans(abstract))]:
            inside = {
                name: Entity(e.start - start, e.end - start, e.type)
                for name, e in entities[pmid].items()
                if start <= e.start and e.end <= end
            }
            for chemical, gene in product(inside, inside):
                if (inside[chemical].type, inside[gene].type) == ("CHEMICAL", "GENE"):
                    for relation in relations.pop((pmid, chemical, gene), [NO_RELATION]):
                        yield LabeledPair(
                            split,
                            pmid,
                            text[start:end],
                            inside[chemical],
                            inside[gene],
                            relation,
                            int(relation != NO_RELATION),
                        )
    if unread:
        raise UserError(
            f"{abstracts}: it is truncated: abstract {min(unread)} is missing, or ends before its entities do"
        )
    for lines in relations.values():
        yield from (Reject(gold.name, line, "its entities are not in one sentence") for line in lines.values())


def _beside(abstracts: Path, *kinds: str) -> Path:
    names = [abstracts.name.replace("abstracts", kind) for kind in kinds]
    # The official test files have '_gs' in some names and not in others.
    candidates = (abstracts.with_name(form) for name in names for form in (name, name.replace("_gs.", ".")))
    if found := next((path for path in candidates if path.exists()), None):
        return found
    raise UserError(f"{abstracts}: {names[0]} must be beside it")


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as lines:
        yield from ((number, line.rstrip("\n").split("\t")) for number, line in enumerate(lines, 1) if line.strip())
