"""A file of JSON lines that only grows. A line is on disk before `append` returns."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

VERSION = 1
Entry = dict[str, Any]

_OPENING = b'{"scantly_journal": '
# Far longer than any other program holds the lock for one line.
_SECONDS_FOR_LOCK = 0.5


class JournalInUse(OSError):
    """Another review holds the journal, or has added to it."""


class Journal:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name, self.path = os.fspath(path), Path(path).expanduser().resolve()
        if not self.path.parent.is_dir():
            raise ValueError(f"Cannot keep the journal {self.name}: its folder does not exist.")
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"The journal {self.name} must be an ordinary file.")
        beside = self.path.with_name(f".{self.path.name}.lock")
        self._lock = FileLock(beside, timeout=_SECONDS_FOR_LOCK, thread_local=False)
        self._size, self._cut_off, self._lacks_line_end = 0, b"", False

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep every other review out. The system lifts the lock if this process dies."""
        try:
            self._lock.acquire()
        except Timeout:
            raise JournalInUse(
                f"Another review is using the journal {self.name}. Go on in that one, or stop it "
                "first."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def read(self) -> list[tuple[int, Entry]]:
        """Each entry with the number of its line. The first is the header."""
        with self.reserved():
            content = self.path.read_bytes() if self.path.exists() else b""
        *lines, last = content.split(b"\n")
        # A journal with no whole line is told from a stranger's file by how it begins.
        if _parse(last) is not None or not (lines or _OPENING.startswith(last[: len(_OPENING)])):
            lines, last, self._lacks_line_end = [*lines, last], b"", True
        self._size, self._cut_off = len(content) - len(last), last
        entries = [(at, _parse(line)) for at, line in enumerate(lines, 1) if line.strip()]
        if entries:
            self._check_header(entries[0][1] or {})
        if damaged := [at for at, entry in entries if entry is None]:
            raise self.damaged(damaged[0])
        if last.strip():
            warnings.warn(
                f"The last line of {self.name} was cut off while it was being written, so it is "
                "left out. Every answer that was acknowledged is kept.",
                stacklevel=4,
            )
        return [(at, entry) for at, entry in entries if entry is not None]

    def _check_header(self, header: Entry) -> None:
        version = header.get("scantly_journal")
        if not isinstance(version, int):
            raise ValueError(f"{self.name} is not a review's journal. Name another `journal=`.")
        if version > VERSION:
            raise ValueError(
                f"{self.name} is a journal of version {version}, and this scantly reads up to "
                f"version {VERSION}. Upgrade scantly."
            )

    def damaged(self, line: int) -> ValueError:
        return ValueError(
            f"{self.name}, line {line}: the journal is damaged here. Mend or delete that line, and "
            "the other answers will load."
        )

    def append(self, entry: Entry) -> None:
        """Add a line, or raise `OSError` and leave the journal as it was."""
        entry = entry | {"time": datetime.now(UTC).isoformat(timespec="seconds")}
        line = b"\n" * self._lacks_line_end + json.dumps(entry).encode() + b"\n"
        try:
            with self.reserved(), self.path.open("ab+", buffering=0) as file:
                self._require_unchanged(file)
                self._write(file, line)
        except JournalInUse:
            raise
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from None
        self._size, self._cut_off, self._lacks_line_end = self._size + len(line), b"", False

    def _require_unchanged(self, file: Any) -> None:
        end = file.seek(0, os.SEEK_END)
        file.seek(self._size)
        if end < self._size or not self._cut_off.startswith(file.read()):
            raise JournalInUse(
                f"The journal {self.name} was changed or removed since this review opened it. "
                "Open the review again to go on."
            )

    def _write(self, file: Any, line: bytes) -> None:
        try:
            file.truncate(self._size)
            self._cut_off = rest = line
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
            if not self._size and os.name == "posix":
                _sync_folder(self.path.parent)
        except BaseException:
            with suppress(OSError):
                file.truncate(self._size)
            raise


def _parse(line: bytes) -> Entry | None:
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(line), dict):
            return entry
    return None


def _sync_folder(folder: Path) -> None:
    """A new file's name is on disk only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
