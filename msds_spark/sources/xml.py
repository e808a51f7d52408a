"""Streaming the records of NLM's XML files."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from lxml import etree

from msds_spark.errors import UserError
from msds_spark.sources.files import LARGEST_RECORD, read_blocks, too_large

type Element = etree._Element

LONGEST_PROLOG = 1024
DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?\s*(<\?xml\s[^>]*>)?")
PROLOG = re.compile(rb"<(?:\?xml\s|!DOCTYPE\s)[^>]*>")


class LastResponseCutShort(UserError):
    """A file of concatenated XML documents ends inside the last one, because its download was interrupted."""


def read_records(
    path: Path,
    sets: Collection[str],
    records: Collection[str],
    kind: str,
    blocks: Iterator[bytes] | None = None,
    *,
    salvage: bool = False,
) -> Iterator[Element]:
    """Yield the children of each root in `sets`, and each root in `records`.

    The file is parsed as the content of a wrapper element, with its prologs cut out. So it may be several
    documents appended together, and there is no DTD to fetch and no entity to expand. `blocks` stands in
    for the file's own bytes.

    With `salvage`, every record that ends before any damage is yielded before the error is raised. That takes
    an event for each element, which adds half to the time. Otherwise the only event is one that leads to the tree.
    """
    parser = etree.XMLPullParser(events=("pi", "end") if salvage else ("pi",), no_network=True, collect_ids=False)
    wrapper = last_closed = None
    finished_documents = waiting_bytes = 0

    def whole_records(at_end: bool = False) -> Iterator[Element]:
        nonlocal wrapper, last_closed, finished_documents, waiting_bytes
        for event, node in parser.read_events():
            if event == "end":
                last_closed = node
            elif wrapper is None:
                wrapper = node.getparent()
        if wrapper is None:
            return
        for root in wrapper.iterchildren("*"):
            finished = at_end or root is last_closed or root.getnext() is not None
            finished_documents += finished
            if root.tag in sets:
                ready = slice(None if finished or (len(root) and root[-1] is last_closed) else -1)
                for child in root[ready]:
                    waiting_bytes = 0
                    if isinstance(child.tag, str):
                        yield child
                del root[ready]
            elif root.tag not in records:
                raise UserError(f"{path}: this is not {kind}: its root element is <{root.tag}>")
            elif finished:
                waiting_bytes = 0
                yield root
            if finished:
                wrapper.remove(root)

    try:
        for chunk in _wrapped_chunks(blocks or read_blocks(path), path):
            if (waiting_bytes := waiting_bytes + len(chunk)) > LARGEST_RECORD:
                raise too_large(path, "record")
            parser.feed(chunk)
            yield from whole_records()
    except etree.XMLSyntaxError as error:
        yield from whole_records()
        raise UserError(f"{path}: malformed XML: {' '.join(error.msg.split())}") from None
    try:
        parser.feed(b"</file>")
        parser.close()
    except etree.XMLSyntaxError as error:
        failure = LastResponseCutShort if finished_documents else UserError
        raise failure(f"{path}: the XML is truncated: it stops at line {error.lineno}") from None
    yield from whole_records(at_end=True)
    if not finished_documents:
        raise UserError(f"{path}: the XML is truncated: it has no elements")


def _wrapped_chunks(blocks: Iterator[bytes], path: Path) -> Iterator[bytes]:
    def blank(prolog: re.Match[bytes]) -> bytes:
        if b"[" in prolog[0]:
            raise UserError(f"{path}: its DOCTYPE declares entities or rules of its own, which are never read")
        return b"\n" * prolog[0].count(b"\n")  # this keeps the line numbers in errors correct

    rest = next(blocks, b"")
    start = DECLARATION.match(rest)
    assert start
    yield (start[1] or b"") + b"<file><?start?>"  # the first declaration stays, since it names the encoding
    rest = rest[start.end() :]
    for block in chain([b""], blocks):
        chunk = rest + block
        cut = chunk.rfind(b"<", -LONGEST_PROLOG)
        if cut < 0 or chunk.find(b">", cut) > 0:
            cut = len(chunk)
        chunk, rest = chunk[:cut], chunk[cut:]  # an unfinished tag waits, so that no prolog is cut in two
        yield PROLOG.sub(blank, chunk) if b"?" in chunk or b"!" in chunk else chunk
    yield rest
