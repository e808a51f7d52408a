"""Streaming the records of NLM's XML files."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

from lxml import etree

from msds_spark.errors import UserError
from msds_spark.sources.files import LARGEST_RECORD, open_bytes, too_large

Element: TypeAlias = etree._Element

CHUNK_BYTES = 1 << 15
LONGEST_PROLOG = 1024
DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?\s*(<\?xml\s[^>]*>)?")
PROLOG = re.compile(rb"<(?:\?xml\s|!DOCTYPE\s)[^>]*>")


class LastResponseCutShort(UserError):
    """A file of several appended documents stops inside the last: the loop that wrote it was interrupted."""


def read_records(
    path: Path,
    sets: Collection[str],
    records: Collection[str],
    kind: str,
    blocks: Callable[[BinaryIO], Iterator[bytes]] | None = None,
) -> Iterator[Element]:
    """Yield the children of each root in `sets`, and each root in `records`.

    The file is parsed as the content of a wrapper element, with its prologs cut out. So it may be several
    documents appended together, and there is no DTD to fetch and no entity to expand. `blocks` may
    change the bytes on their way to the parser.
    """
    # An event for each element would add half to the time, so the only event is a marker that leads to the tree.
    parser = etree.XMLPullParser(events=("pi",), resolve_entities=False, no_network=True, collect_ids=False)
    finished_documents = waiting_bytes = 0

    def take(wrapper: Element, at_end: bool) -> Iterator[Element]:
        nonlocal finished_documents
        for root in wrapper.iterchildren("*"):
            finished = at_end or root.getnext() is not None
            finished_documents += finished
            if root.tag in sets:
                ready = slice(None if finished else -1)
                yield from (child for child in root[ready] if isinstance(child.tag, str))
                del root[ready]
            elif root.tag not in records:
                raise UserError(f"{path}: this is not {kind}: its root element is <{root.tag}>")
            elif finished:
                yield root
        del wrapper[:-1]

    with open_bytes(path) as stream:
        try:
            for chunk in _wrapped_chunks(
                blocks(stream) if blocks else iter(partial(stream.read, CHUNK_BYTES), b""), path
            ):
                if (waiting_bytes := waiting_bytes + len(chunk)) > LARGEST_RECORD:
                    raise too_large(path, "record")
                parser.feed(chunk)
                for _, instruction in parser.read_events():
                    wrapper = instruction.getroottree().getroot()
                for record in take(wrapper, at_end=False):
                    waiting_bytes = 0
                    yield record
        except etree.XMLSyntaxError as error:
            raise UserError(f"{path}: malformed XML: {' '.join(error.msg.split())}") from None
    try:
        parser.feed(b"</file>")
        parser.close()
    except etree.XMLSyntaxError as error:
        failure = LastResponseCutShort if finished_documents else UserError
        raise failure(f"{path}: the XML is truncated: it stops at line {error.lineno}") from None
    yield from take(wrapper, at_end=True)
    if not finished_documents:
        raise UserError(f"{path}: the XML is truncated: it has no elements")


def _wrapped_chunks(blocks: Iterator[bytes], path: Path) -> Iterator[bytes]:
    def blank(prolog: re.Match[bytes]) -> bytes:
        if b"[" in prolog[0]:
            raise UserError(f"{path}: its DOCTYPE declares entities or rules of its own, which are never read")
        return b"\n" * prolog[0].count(b"\n")  # line numbers in errors stay true

    rest = next(blocks, b"")
    start = DECLARATION.match(rest)
    assert start
    yield (start[1] or b"") + b"<file><?start?>"  # the first declaration stays, since it names the encoding
    rest = rest[start.end() :]
    for block in blocks:
        chunk = rest + block
        cut = chunk.rfind(b"<", -LONGEST_PROLOG)  # so that no prolog is cut in two
        chunk, rest = (chunk[:cut], chunk[cut:]) if cut >= 0 else (chunk, b"")
        yield PROLOG.sub(blank, chunk) if b"?" in chunk or b"!" in chunk else chunk
    yield PROLOG.sub(blank, rest)
