"""A file of JSON lines that only grows. A line is on disk before `append` returns."""

import json
import math
import os
import warnings
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from scantly._support.atomic import sync
from scantly._support.privacy import open_privately

VERSION = 2
Entry = dict[str, Any]

CHANGES = ("answer", "skip", "rename", "split", "rule", "repeal", "theme")
"""The events that a person brings about, and can undo."""

_ESTIMATE = ("answers", "rows", "value", "low", "high")
_LONGEST_HEADER = 2**20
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
        self._size = 0
        self._cut_off = self._missing_line_end = b""

    def reserved(self) -> AbstractContextManager[Any]:
        """Keep every other review out. The system lifts the lock if this process dies."""
        try:
            return self._lock.acquire()
        except Timeout:
            raise JournalInUse(
                f"Another review is using the journal {self.name}. Go on in that one, or stop it "
                "first."
            ) from None

    def read(self) -> list[Entry]:
        """The header, then every event, with those of a batch in its place.

        It needs no lock, since lines are only ever added.
        """
        content = self.path.read_bytes() if self.path.exists() else b""
        *lines, last = content.split(b"\n")
        # A journal with no whole line is told from a stranger's file by how it begins.
        if _parse(last) is not None or not (lines or _OPENING.startswith(last[: len(_OPENING)])):
            lines.append(last)
            last, self._missing_line_end = b"", b"\n"
        self._size, self._cut_off = len(content) - len(last), last
        entries = [(at, _parse(line)) for at, line in enumerate(lines, 1) if line.strip()]
        if entries:
            self._check_header(entries[0][1] or {})
        for place, (line, entry) in enumerate(entries):
            if entry is None or not (_is_event(entry) if place else _is_count(entry.get("seed"))):
                raise ValueError(
                    f"{self.name}, line {line}: the journal is damaged here. Mend or delete that "
                    "line, and the other answers will load."
                )
        if last.strip():
            warnings.warn(
                f"The last line of {self.name} was cut off while it was being written, so it is "
                "left out. Every answer that was acknowledged is kept.",
                stacklevel=4,
            )
        return [event for _, entry in entries if entry is not None for event in _unpacked(entry)]

    def _check_header(self, header: Entry) -> None:
        version = header.get("scantly_journal")
        if not isinstance(version, int):
            raise ValueError(f"{self.name} is not a review's journal. Name another `journal=`.")
        if version > VERSION:
            raise ValueError(
                f"{self.name} is a journal of version {version}, and this scantly reads up to "
                f"version {VERSION}. Upgrade scantly."
            )

    def append(self, entry: Entry) -> None:
        """Add a line, or raise `OSError` and leave the journal as it was."""
        entry = entry | {"time": datetime.now(UTC).isoformat(timespec="seconds")}
        line = self._missing_line_end + json.dumps(entry).encode() + b"\n"
        try:
            with self.reserved(), open(self.path, "ab+", 0, opener=open_privately) as file:
                self._require_unchanged(file)
                self._write(file, line)
        except JournalInUse:
            raise
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from None
        self._size += len(line)
        self._cut_off = self._missing_line_end = b""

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
            sync(file.fileno())
            if not self._size and os.name == "posix":
                _sync_folder(self.path.parent)
        except BaseException:
            with suppress(OSError):
                file.truncate(self._size)
            raise


def header_of(path: Path) -> Entry:
    """Of any file, which may not be a journal at all."""
    with suppress(OSError), path.open("rb") as file:
        return _parse(file.readline(_LONGEST_HEADER)) or {}
    return {}


def _parse(line: bytes) -> Entry | None:
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(line), dict):
            return entry
    return None


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and value >= 0


def _is_number(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _are_labels(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, str) or _is_number(v) for v in value)


def _is_event(entry: Any) -> bool:
    if not (isinstance(entry, dict) and _is_count(entry.get("id", 0))):
        return False
    keys = entry.get("key"), entry.get("cells", "")
    names_row = all(isinstance(key, str) for key in keys)
    match entry.get("event"):
        case "answer":
            lists = entry.get("accept"), entry.get("reject"), entry.get("had", [])
            return names_row and all(map(_are_labels, lists))
        case "skip":
            return names_row
        case "undo":
            return _is_count(entry["of"]) if "of" in entry else names_row
        case "rename" | "split":
            return _are_labels([entry.get("old"), entry.get("new")])
        case "rule" | "repeal":
            return _are_labels([entry.get("label")]) and isinstance(entry.get("contains"), str)
        case "theme":
            return _are_labels([entry.get("label") or ""]) and isinstance(entry.get("theme"), str)
        case "batch":
            events, is_named = entry.get("events"), entry.get("id") and entry.get("action")
            return bool(is_named) and isinstance(events, list) and all(map(_is_change, events))
        case "estimate":
            return all(_is_number(entry.get(name)) for name in _ESTIMATE)
    return entry.get("event") == "data"


def _is_change(entry: Any) -> bool:
    return _is_event(entry) and entry["event"] in CHANGES


def _unpacked(entry: Entry) -> list[Entry]:
    if entry.get("event") != "batch" or "scantly_journal" in entry:
        return [entry]
    shared = {name: entry.get(name) for name in ("id", "action", "time")}
    return [event | shared for event in entry["events"]]


def latest(entries: list[Entry], member: str) -> Any:
    """What the header says, unless a later `data` line says otherwise."""
    facts = [entry for entry in entries if entry.get("event", "data") == "data"]
    return next((entry[member] for entry in reversed(facts) if member in entry), None)


def _sync_folder(folder: Path) -> None:
    """A new file's name is on disk only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)
