"""Text with one row a line: fastText's format, or plain lines with no tags."""

import re
from collections.abc import Iterator

from scantly.io._dataset import Dataset
from scantly.io._decode import blocks, lines_of
from scantly.io._options import Options
from scantly.io._source import Source
from scantly.io._tags import as_seen, tidy

FASTTEXT_TAG = re.compile(r"__label__(\S*?)[,;]?(?=\s|__label__|$)", re.IGNORECASE)


def read_fasttext(source: Source, options: Options) -> Iterator[Dataset]:
    for first_line, block in blocks(source, options.encoding):
        texts, tags = [], []
        for number, line in enumerate(lines_of(block), first_line):
            if not line.strip():
                continue
            pieces = FASTTEXT_TAG.split(line)
            if "" in pieces[1::2]:
                raise source.error("__label__ has no tag joined to it", number)
            texts.append(as_seen(" ".join(" ".join(pieces[::2]).split())))
            tags.append(tidy(pieces[1::2]))
        yield _texts(source, texts, tags, "fasttext")


def read_lines(source: Source, options: Options) -> Iterator[Dataset]:
    """Empty lines are rows too, so that results line up with the input."""
    for _, block in blocks(source, options.encoding):
        texts = list(map(as_seen, lines_of(block)))
        yield _texts(source, texts, [[] for _ in texts], "lines")


def _texts(source: Source, texts: list[str], tags: list[list[str]], format: str) -> Dataset:
    layout = {"format": format}
    return Dataset(texts, feature_names=["text"], tags=tags, notes=source.notes, layout=layout)
