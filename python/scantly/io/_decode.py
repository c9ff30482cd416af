"""Bytes to blocks of whole lines, whatever the encoding and the line ends."""

import codecs
from collections.abc import Iterator
from itertools import chain

import chardet

from scantly._core import formats
from scantly.io._options import Options
from scantly.io._source import Source

Block = tuple[int, str]
"""The number of the first line, and whole lines that each end in a line feed."""


def blocks(source: Source) -> Iterator[Block]:
    """The text of a file, without byte-order marks, padding or a code fence."""
    return source.fed(formats.LineCutter(source.limit("max_line")), _decoded(source))


def lines_of(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and Unicode's separators in the text."""
    return block.split("\n")[:-1]


def _decoded(source: Source) -> Iterator[str]:
    chunks, decoder, line = source.chunks(), None, 1
    for chunk in chain(chunks, [b""]):
        # Plain ASCII says nothing about the encoding, and a large file may begin with much of it.
        if not (source.encoding or (chunk.isascii() and b"\0" not in chunk)):
            chunk += next(chunks, b"")
            _detect_encoding(source, chunk)
        if source.encoding and not decoder:
            decoder = codecs.getincrementaldecoder(source.encoding)()
        try:
            text = decoder.decode(chunk, final=not chunk) if decoder else chunk.decode("ascii")
        except UnicodeError as error:
            raise source.error(
                f"the text is not valid {source.encoding}. Save it as UTF-8, or name its encoding "
                "with `encoding=`",
                line + chunk.count(b"\n", 0, getattr(error, "start", 0)),
            ) from None
        line += text.count("\n")
        yield text


def _detect_encoding(source: Source, sample: bytes) -> None:
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, max_bytes=len(sample), prefer_superset=True)
    # chardet names no encoding for what it takes to be binary, and only ASCII is then accepted.
    source.encoding = name = (found["encoding"] or "ascii").upper()
    if name.startswith(("UTF-8", "ASCII")):
        return
    if name.startswith("UTF"):
        source.note(f"Encoding: {name}.")
    elif not str(source.like.get("encoding", "utf")).startswith(("utf", "ascii")):
        source.encoding = Options(encoding=source.like["encoding"]).encoding
        source.note(f"Encoding: {source.encoding}, as in training; see `encoding=`.")
    else:
        # Turkish in its own code page can pass for Icelandic in this one.
        tell = source.note if name == "WINDOWS-1252" and found["language"] != "is" else source.warn
        tell(f"Encoding: {found['encoding']}, a guess. If letters look wrong, see `encoding=`.")
