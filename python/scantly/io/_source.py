"""One file being read: its bytes, what was asked of the reader, and what the reader found."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from scantly.io._dataset import Dataset, Names
from scantly.io._limits import ReadError
from scantly.io._options import Options

CHUNK = 2**21
# Whatever its ratio, a compressed file may grow to this size.
_FREE_EXPANSION = 2**28
_COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh.(?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zip>PK\x03\x04)"
)
_DAMAGE = (EOFError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Reading:
    """What was asked of the reader, and what it has found and said so far."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.limits, self.like = options.limits, options.like
        self.notes: list[str] = []
        # What had to be said about this file may hold for later ones.
        said = {name: getattr(options, name) for name in ("encoding", "quotes", "sheet")}
        self.layout: dict[str, Any] = {key: said[key] for key in said if said[key] is not None}

    def note(self, sentence: str, telling: int | None = None) -> bool:
        """Whether it is new, as judged by its first `telling` characters."""
        is_new = not any(note[:telling] == sentence[:telling] for note in self.notes)
        if is_new:
            self.notes.append(sentence)
        return is_new

    def warn(self, sentence: str, telling: int | None = None) -> None:
        """A note about a choice that may well be wrong."""
        if self.note(sentence, telling):
            warnings.warn(f"{self.name}: {sentence}", stacklevel=2)

    def error(self, cause: str, line: int | None = None, unit: str = "line") -> ReadError:
        place = self.name if line is None else f"{self.name}, {unit} {line}"
        return ReadError(f"{place}: {cause}" + ("" if cause.endswith((".", "?")) else "."))

    def above(self, limit: str) -> str:
        """The end of a sentence about something that broke a limit."""
        return (
            f"above the limit {limit}={getattr(self.limits, limit):,}. "
            f"If the file is sound, raise it with `limits=Limits({limit}=...)`"
        )

    def limit(self, name: str) -> tuple[int, str]:
        """A limit as the Rust parsers take it."""
        return min(getattr(self.limits, name), sys.maxsize), self.above(name)

    def check(self, limit: str, value: int, what: str, line: int | None = None) -> None:
        if value > getattr(self.limits, limit):
            raise self.error(f"{what} {self.above(limit)}", line)


class Source(Reading):
    """A file that can be read more than once, whether plain, compressed or a pipe."""

    def __init__(self, path: Path, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.path, self.size, self.encoding = path, path.stat().st_size, options.encoding
        self.origin: dict[str, Any] = {}
        self._measured = False
        with path.open("rb") as file:
            self.magic = file.read(10)
        self.compression = (found := _COMPRESSION.match(self.magic)) and found.lastgroup
        self.bare_name = Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", name))

    def dataset(self, X: Any, feature_names: Names, **labels: Any) -> Dataset:
        self.origin["encoding"] = self.encoding or "UTF-8"
        shared: dict[str, Any] = {"notes": self.notes, "layout": self.layout, "origin": self.origin}
        return Dataset(X, feature_names=feature_names, **shared, **labels)

    def check_size(self, content: int) -> None:
        """Refuse content, real or claimed, that is too large in itself or for the file's size."""
        if content > max(_FREE_EXPANSION, self.limits.max_expansion * self.size):
            growth = f"its {self.size:,} bytes inflate to {content:,} or more"
            raise self.error(f"{growth}, a ratio {self.above('max_expansion')}")
        self.check("max_bytes", max(content, self.size), "its size is")

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Add the file's name to the errors of the Rust parsers, which begin with the line."""
        try:
            yield
        except ValueError as error:
            raise ReadError(f"{self.name}, {error}.") from None

    def fed(self, parser: Any, texts: Iterable[str]) -> Iterator[tuple[int, Any]]:
        """What one of those parsers finds in consecutive texts, each after its line's number."""
        for text in chain(texts, [None]):
            with self.parsing():
                found = parser.push(text)
            yield from found

    @contextmanager
    def damage(self, what: str, *errors: type[Exception]) -> Iterator[None]:
        """Report the errors with which a library meets a damaged file."""
        try:
            yield
        except (ReadError, MemoryError):
            raise
        except errors as error:
            raise self.error(f"the {what} is damaged or cut off ({error})") from None

    def chunks(self) -> Iterator[bytes]:
        """The content, decompressed, in pieces."""
        total = 0
        with (
            self.damage(f"{self.compression} data", *_DAMAGE if self.compression else ()),
            self.path.open("rb") as file,
        ):
            for chunk in self._decompressed(file):
                total += len(chunk)
                self.check_size(total)
                if total > self.limits.max_expansion * file.tell() and not self._measured:
                    # Inflating it all finds a bomb much sooner than parsing it would.
                    self._measured = True
                    sum(map(len, self.chunks()))
                yield chunk

    def _decompressed(self, file: IO[bytes]) -> Iterator[bytes]:
        stream: Any = gzip.open(file) if self.compression == "gzip" else file  # noqa: SIM115
        if self.compression in ("bzip2", "xz"):
            is_xz = self.compression == "xz"
            return _all_streams(file, lzma.LZMADecompressor if is_xz else bz2.BZ2Decompressor)
        if self.compression == "zip":
            archive = zipfile.ZipFile(file)
            members = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
            if len(members) != 1:
                raise self.error(f"the archive holds {len(members)} files, not one. Unpack it")
            stream = archive.open(members[0])
        return iter(lambda: stream.read(CHUNK), b"")


def _all_streams(file: IO[bytes], new_decompressor: Any) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` stop without a word at padding, or at a damaged later stream."""
    decompressor: Any = None
    chunk = b""
    for data in iter(lambda: file.read(2**16), b""):
        while data or (decompressor and not decompressor.needs_input):
            if not (decompressor or (data := data.lstrip(b"\0"))):
                break
            decompressor = decompressor or new_decompressor()
            chunk, data = chunk + decompressor.decompress(data, CHUNK - len(chunk)), b""
            if decompressor.eof:
                data, decompressor = decompressor.unused_data, None
            if len(chunk) == CHUNK:
                yield chunk
                chunk = b""
    if decompressor:
        raise EOFError("it ends too soon")
    if chunk:
        yield chunk


def name_of(path: Any) -> str:
    """What messages call a path or a stream."""
    is_path = isinstance(path, str | os.PathLike)
    return os.fspath(path) if is_path else str(getattr(path, "name", "<stream>"))


@contextmanager
def open_source(path: Any, options: Options) -> Iterator[Source]:
    """Open a path or a binary stream. What can be read only once is copied to a temporary file."""
    with ExitStack() as stack:
        if isinstance(path, str | os.PathLike):
            place = Path(path).expanduser()
            stream = None if place.is_file() else stack.enter_context(place.open("rb"))
        elif hasattr(path, "read") and isinstance(path.read(0), bytes):
            stream = path
        else:
            raise TypeError(f"path must be a file's path or a binary stream, not {path!r}.")
        if stream is not None:
            place = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
            with place.open("wb") as file:
                # An endless stream is cut just past the limit, and so is refused as too large.
                while file.tell() <= options.limits.max_bytes and (chunk := stream.read(CHUNK)):
                    file.write(chunk)
        yield Source(place, name_of(path), options)
