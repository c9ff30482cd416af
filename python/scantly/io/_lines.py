"""Text with one row a line: fastText's format, or plain lines with no tags."""

import re
from collections.abc import Iterator

from scantly.io._dataset import Dataset
from scantly.io._decode import blocks, lines_of
from scantly.io._source import Source
from scantly.io._tags import as_seen, tidy

_TAG = re.compile(r"__label__(\S*?)[,;]?(?=\s|__label__|$)", re.IGNORECASE)
_TAGS_THEN_COMMA = re.compile(r"(?:__label__[^\s,]++ ?)++,(?!\s|__label__)")


def opens_tagged(source: Source, start: str) -> bool:
    return bool(_TAG.match(start)) and not _TAGS_THEN_COMMA.match(start)


def has_tags(source: Source, start: str) -> bool:
    return bool(_TAG.search(start))


def read_fasttext(source: Source) -> Iterator[Dataset]:
    for first_line, block in blocks(source):
        texts, tags = [], []
        for number, line in enumerate(lines_of(block), first_line):
            pieces = _TAG.split(line)
            if "" in pieces[1::2]:
                raise source.error("__label__ has no tag joined to it", number)
            if line.strip():
                texts.append(as_seen(" ".join(" ".join(pieces[::2]).split())))
                tags.append(tidy(pieces[1::2]))
        yield source.dataset(texts, ["text"], tags=tags)


def read(source: Source) -> Iterator[Dataset]:
    """Empty lines are rows too, so that results line up with the input."""
    for _, block in blocks(source):
        texts = list(map(as_seen, lines_of(block)))
        yield source.dataset(texts, ["text"], tags=[[] for _ in texts])
