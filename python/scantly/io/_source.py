"""A file that can be read more than once, whether plain, compressed or a pipe."""

import gzip
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from scantly._core import formats
from scantly.io._limits import Limits, ReadError, above

CHUNK = 2**21
# Whatever its ratio, a compressed file may grow to this size.
_FREE_EXPANSION = 2**28
_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Source:
    """The bytes of one input, with the notes that its reader makes about it."""

    def __init__(self, path: Path, name: str, limits: Limits, notes: list[str]) -> None:
        self.path, self.name, self.limits, self.notes = path, name, limits, notes
        self.size = path.stat().st_size
        self._measured = False
        with path.open("rb") as file:
            self.magic = file.read(10)
        self.compression = self._compression()
        bare = Path(name)
        self.bare_name = bare.with_suffix("") if bare.suffix.lower() in _SUFFIXES else bare

    def error(self, cause: str, line: int | None = None, unit: str = "line") -> ReadError:
        place = self.name if line is None else f"{self.name}, {unit} {line}"
        return ReadError(f"{place}: {cause}" + ("" if cause.endswith((".", "?")) else "."))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Add the file's name to the errors of the Rust parsers, which begin with the line."""
        try:
            yield
        except ReadError:
            raise
        except ValueError as error:
            raise ReadError(f"{self.name}, {error}.") from None

    def chunks(self) -> Iterator[bytes]:
        """The content, decompressed, in pieces."""
        total = 0
        for chunk, consumed in self._raw_chunks():
            total += len(chunk)
            self.check_size(total)
            if self.compression and total > self.limits.max_expansion * consumed:
                self._measure()
            yield chunk

    def check_size(self, content: int) -> None:
        """Refuse content, real or claimed, that is too large in itself or for the file's size."""
        if content > max(_FREE_EXPANSION, self.limits.max_expansion * self.size):
            raise self.error(
                f"its {self.size:,} bytes inflate to {content:,} or more, a ratio "
                + above(self.limits, "max_expansion")
            )
        if max(content, self.size) > self.limits.max_bytes:
            raise self.error(f"its size is {above(self.limits, 'max_bytes')}")

    def check_rows(self, n_rows: int, verb: str = "has") -> None:
        if n_rows > self.limits.max_rows:
            raise self.error(f"it {verb} {n_rows:,} rows, {above(self.limits, 'max_rows')}")

    def _measure(self) -> None:
        """Inflate the whole file without keeping any, which is much cheaper than parsing it."""
        if not self._measured:
            total = 0
            for chunk, _ in self._raw_chunks():
                total += len(chunk)
                self.check_size(total)
            self._measured = True

    def _raw_chunks(self) -> Iterator[tuple[bytes, int]]:
        """Each piece, and how much of the file it took to get that far."""
        with self.path.open("rb") as file, ExitStack() as stack:
            try:
                if self.compression == "bzip2":
                    yield from _bzip2_chunks(file)
                    return
                stream = self._decompressed(file, stack)
                while chunk := stream.read(CHUNK):
                    yield chunk, file.tell()
            except (*DAMAGE, RuntimeError) as error:
                if not self.compression:
                    raise
                cause = f"its {self.compression} data is damaged or cut off ({error})"
                raise self.error(cause) from None

    def _decompressed(self, file: IO[bytes], stack: ExitStack) -> Any:
        if self.compression == "zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            members = [name for name in archive.namelist() if _is_content(name)]
            if len(members) != 1:
                raise self.error(f"the archive holds {len(members)} files, not one. Unpack it")
            return stack.enter_context(archive.open(members[0]))
        openers: dict[str, Any] = {"gzip": gzip.open, "xz": lzma.open}
        return stack.enter_context(openers[self.compression](file)) if self.compression else file

    def _compression(self) -> str | None:
        if self.magic.startswith(b"\x1f\x8b"):
            return "gzip"
        if self.magic.startswith(b"BZh") and self.magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
            return "bzip2"
        if self.magic.startswith(b"\xfd7zXZ\0"):
            return "xz"
        return "zip" if self.magic.startswith(b"PK\x03\x04") else None


def _bzip2_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    decoder = formats.Bzip2Decoder()
    while piece := file.read(CHUNK):
        decoder.feed(piece)
        while (block := decoder.next_block()) is not None:
            for start in range(0, len(block), CHUNK):
                yield block[start : start + CHUNK], file.tell() - decoder.unread_bytes()
    if not decoder.is_finished():
        raise EOFError("it ends too soon")


def _is_content(member: str) -> bool:
    return not member.endswith("/") and not member.startswith("__MACOSX/")


@contextmanager
def open_source(path: Any, limits: Limits, notes: list[str]) -> Iterator[Source]:
    """Open a path or a binary stream. What can be read only once is copied to a temporary file."""
    with ExitStack() as stack:
        if isinstance(path, str | os.PathLike):
            name, place = os.fspath(path), Path(path).expanduser()
            if place.is_file():
                yield Source(place, name, limits, notes)
                return
            stream = stack.enter_context(place.open("rb"))
        elif hasattr(path, "read") and isinstance(path.read(0), bytes):
            name, stream = str(getattr(path, "name", "<stream>")), path
        else:
            raise TypeError(f"path must be a file's path or a binary stream, not {path!r}.")
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
        with copy.open("wb") as file:
            shutil.copyfileobj(_Capped(stream, limits.max_bytes), file, CHUNK)
        yield Source(copy, name, limits, notes)


class _Capped:
    """Ends a stream just past the limit, so that an endless one is refused as too large."""

    def __init__(self, stream: IO[bytes], most: int) -> None:
        self._stream, self._left = stream, most + 1

    def read(self, size: int = CHUNK) -> bytes:
        chunk = self._stream.read(min(size, self._left))
        self._left -= len(chunk)
        return chunk
