"""Bytes to blocks of whole lines, whatever the encoding and the line ends."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from scantly.io._limits import above
from scantly.io._source import Source

Block = tuple[int, str]
"""The number of the first line, and whole lines that each end in a line feed."""

_MARKS = [
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# What Western text never holds, but other scripts, Mac Roman, DOS code pages and UTF-8 do.
_NOT_WESTERN = re.compile(
    rb"[\xc0-\xff][\x80-\xff]{4}|[\x81-\x9f][\xa1-\xff][\x81-\x9f][\xa1-\xff]"
    rb"|[a-z][\x80\x82-\x84\x86-\x8c\x8e\x94\x98\x9f][a-z]|\xc3[\x80-\xbf]|\xe2\x80[\x90-\xa6]"
    rb"|[a-z][\xa3\xa5\xaf\xb1\xb3\xb9\xbe\xbf][a-z\xe0-\xff]"
)
# Fixed-width exports pad their cells with NUL. Anywhere else it is a sign of damage.
_PADDING = re.compile(r'(?<=[^\0\n])\0{1,255}(?=["\t\n,;|])')
_OPENING_FENCE = re.compile(r"```\w*(?=\n)")
_CLOSING_FENCE = re.compile(r"^```\s*\Z", re.MULTILINE)


def blocks(source: Source, encoding: str | None) -> Iterator[Block]:
    """The text of a file, without byte-order marks."""
    fenced = False
    for line, block in _whole_lines(source, encoding):
        # A table copied from a chat or a README comes with its code fence.
        if line == 1 and (fence := _OPENING_FENCE.match(block)):
            fenced, block = True, block[fence.end() :]
        yield line, _CLOSING_FENCE.sub("", block) if fenced else block


def _whole_lines(source: Source, encoding: str | None) -> Iterator[Block]:
    pending: list[str] = []
    line, pending_length = 1, 0
    for text in _with_line_feeds(_Decoder(source, encoding).texts()):
        if "\0" in text and "\0" in (text := _PADDING.sub("", text)):
            where = line + text.count("\n", 0, text.index("\0"))
            cause = "it holds a NUL character, so it is not text, or it needs `encoding=`"
            raise source.error(cause, where)
        end = text.rfind("\n") + 1
        if end:
            block = "".join([*pending, text[:end]]).replace("\ufeff", "")
            _check_lengths(source, block, line)
            yield line, block
            line += block.count("\n")
            pending, pending_length = [], 0
        pending.append(text[end:])
        pending_length += len(text) - end
        if pending_length > source.limits.max_line:
            raise source.error(f"its length is {above(source.limits, 'max_line')}", line)
    # Old Windows programs end a file with Ctrl-Z.
    if last := "".join(pending).replace("\ufeff", "").removesuffix("\x1a"):
        yield line, last + "\n"


def lines_of(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and Unicode's separators in the text."""
    return block.split("\n")[:-1]


def first_block(source: Source, encoding: str | None) -> str:
    return next(blocks(source, encoding), (1, ""))[1]


def _check_lengths(source: Source, block: str, first_line: int) -> None:
    if len(block) > source.limits.max_line:
        for number, line in enumerate(lines_of(block), first_line):
            if len(line) > source.limits.max_line:
                raise source.error(f"its length is {above(source.limits, 'max_line')}", number)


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


class _Decoder:
    """Takes a file as UTF-8 until a byte rules that out, which may be far into it."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source, self._encoding = source, encoding
        self._guessing = self._western = False
        self._all_ascii = True
        self._line = 1

    def texts(self) -> Iterator[str]:
        chunks = self._source.chunks()
        first = next(chunks, b"")
        if self._encoding is None:
            self._encoding = _evident_encoding(first)
            self._guessing = self._encoding is None
            if self._encoding not in (None, "utf-8"):
                self._source.note(f"Encoding: {str(self._encoding).upper()}.")
        self._decoder = codecs.getincrementaldecoder(self._encoding or "utf-8")()
        for chunk in chain([first], chunks, [b""]):
            text = self._decode(chunk)
            self._line += text.count("\n")
            yield text

    def _decode(self, chunk: bytes) -> str:
        if self._western and not chunk.isascii() and (odd := _NOT_WESTERN.search(chunk)):
            raise self._refusal(chunk, odd.start())
        try:
            text = self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            undecided = self._guessing and not self._western
            if not (undecided and self._all_ascii and error.object[: error.start].isascii()):
                raise self._refusal(error.object, error.start) from None
            self._western, self._decoder = True, codecs.getincrementaldecoder("cp1252")()
            self._source.note("Encoding: Windows-1252, as it is not UTF-8; see `encoding=`.")
            return self._decode(error.object)
        except UnicodeError as error:
            raise self._source.error(f"{error}. Name another with `encoding=`") from None
        self._all_ascii &= text.isascii()
        return text

    def _refusal(self, data: bytes, position: int) -> Exception:
        tried = "UTF-8 or Windows-1252 throughout" if self._guessing else f"valid {self._encoding}"
        return self._source.error(
            f"the text is not {tried}. Save it as UTF-8, or name its encoding with `encoding=`",
            self._line + data.count(b"\n", 0, position),
        )


def _evident_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero halves of spaces, digits and line ends.
    even, odd = start[:4000:2].count(0), start[1:4000:2].count(0)
    if max(even, odd) > max(len(start[:4000]) / 50, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
