"""Text with one row a line: fastText's format, or plain lines with no tags."""

import re
from collections.abc import Iterator

from scantly._core import formats
from scantly.io._cells import as_seen, tidy
from scantly.io._dataset import Dataset
from scantly.io._decode import blocks, lines_of
from scantly.io._source import Source

# For fastText a label is a word that starts with the prefix.
_TAG = re.compile(r"(?<!\w)__label__", re.IGNORECASE)
_TAGS_THEN_COMMA = re.compile(r"^((?:__label__[^\s,;|]++ ?)++)[,;|](?!\s|__label__)", re.MULTILINE)
# Labels in a quoted cell, or before one, belong to a table.
_BESIDE_QUOTES = re.compile(r'^("__label__[^"\n]*"|(__label__[^\s,;]+ ?)++)[,;]"', re.MULTILINE)


def opens_tagged(source: Source, start: str) -> bool:
    return bool(_TAG.match(start)) and not _TAGS_THEN_COMMA.match(start)


def has_tags(source: Source, start: str) -> bool:
    return bool(_TAG.search(start)) and not in_cells(start)


def in_cells(start: str) -> bool:
    return bool(_BESIDE_QUOTES.search(start, 0, 2**16))


def read_fasttext(source: Source) -> Iterator[Dataset]:
    glued = False if source.options.tag_separator == "" else None
    for first_line, block in blocks(source):
        if glued is None and "__label__" in block:
            n_tagged = sum("__label__" in line for line in lines_of(block))
            glued = len(_TAGS_THEN_COMMA.findall(block)) >= 0.9 * n_tagged
        if glued:
            source.warn(
                "A comma, semicolon or bar with no space after it is taken to end the tags of each "
                "line. If it belongs to a tag, pass `tag_separator=` ''."
            )
            block = _TAGS_THEN_COMMA.sub(r"\1 ", block)
        with source.parsing():
            lines, texts, tags = formats.read_fasttext(block, first_line=first_line)
        texts, tags = list(map(as_seen, texts)), list(map(tidy, tags))
        yield source.dataset(texts, ["text"], tags=tags, lines=lines)


def read(source: Source) -> Iterator[Dataset]:
    """Empty lines are rows too, so that results line up with the input."""
    for line, block in blocks(source):
        texts = list(map(as_seen, lines_of(block)))
        lines = list(range(line, line + len(texts)))
        yield source.dataset(texts, ["text"], tags=[[] for _ in texts], lines=lines)
