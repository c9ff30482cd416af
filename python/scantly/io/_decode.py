"""Bytes to blocks of whole lines, whatever the encoding and the line ends."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

import chardet

from scantly.io._options import Options
from scantly.io._source import Source

Block = tuple[int, str]
"""The number of the first line, and whole lines that each end in a line feed."""

# Fixed-width exports pad their cells with NUL. Anywhere else it is a sign of damage.
_PADDING = re.compile(r'(?<=[^\0\n])\0{1,255}(?=["\t\n,;|])')
_OPENING_FENCE = re.compile(r"```\w*(?=\n)")
_CLOSING_FENCE = re.compile(r"^```\s*\Z", re.MULTILINE)


def blocks(source: Source) -> Iterator[Block]:
    """The text of a file, without byte-order marks."""
    line, held, fence = 1, "", None
    for text in chain(_with_line_feeds(_decoded(source)), [None]):
        if text is None:
            # Old Windows programs end a file with Ctrl-Z.
            held = held.removesuffix("\x1a")
            text = "\n" if held else ""
        if "\0" in text and "\0" in (text := _PADDING.sub("", text)):
            where = line + text.count("\n", 0, text.index("\0"))
            cause = "it holds a NUL character, so it is not text, or it needs `encoding=`"
            raise source.error(cause, where)
        held += text.replace("\ufeff", "")
        if len(held) > source.limits.max_line:
            for number, length in enumerate(map(len, held.split("\n")), line):
                source.check("max_line", length, "its length is", number)
        if "\n" in text:
            end = held.rindex("\n") + 1
            block, held = held[:end], held[end:]
            # A table copied from a chat or a README comes with its code fence.
            if line == 1 and (fence := _OPENING_FENCE.match(block)):
                block = block[fence.end() :]
            yield line, _CLOSING_FENCE.sub("", block) if fence else block
            line += block.count("\n")


def lines_of(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and Unicode's separators in the text."""
    return block.split("\n")[:-1]


def _with_line_feeds(texts: Iterator[str]) -> Iterator[str]:
    held, lone_return = "", None
    for text in texts:
        text, held = held + text, ""
        if "\r" in text:
            # A line feed may follow in the next piece.
            kept = text.rstrip("\r")
            held = text[len(kept) :][:2]
            text = kept.replace("\r\r\n", "\n").replace("\r\n", "\n")
        if lone_return is None and text:
            # It ends lines in files from old Macs. Elsewhere it is a stray within a line.
            lone_return = "\n" if text.count("\r") >= text.count("\n") else " "
        yield text.replace("\r", lone_return or "\n")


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
