"""A bounded store of bytes on disk. SQLite makes it safe from kills and from other processes."""

import hashlib
import os
import sqlite3
import time
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

_DEFAULT_MEGABYTES = 1000
_KEYS_A_QUERY = 900
_PATIENCE_SECONDS = 10
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB, checksum INTEGER)"
# What SQLite says of a file that is broken, or that holds other tables than ours.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def key_of(*parts: object) -> bytes:
    """A key from which the parts cannot be read back."""
    joined = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return hashlib.blake2b(joined, digest_size=16).digest()


class Cache:
    """Values by key, the oldest dropped first. A failure gives one warning, and never raises."""

    def __init__(self, cache: Any) -> None:
        """`cache` is the argument of `Encoder`: True, False or a folder."""
        if cache is True:
            from platformdirs import user_cache_dir

            cache = os.environ.get("SCANTLY_CACHE") or user_cache_dir("scantly", appauthor=False)
        elif cache is not False and not (isinstance(cache, str | os.PathLike) and cache):
            raise TypeError(f"cache must be True, False or a folder, not {cache!r}.")
        self._file = Path(os.path.expanduser(cache), "vectors-1.sqlite") if cache else None
        megabytes = os.environ.get("SCANTLY_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise ValueError(f"SCANTLY_CACHE_MB must be a whole number, not {megabytes!r}.")
        self._most_bytes = int(megabytes) * 10**6
        self._warned = False

    def get(self, key: bytes) -> bytes | None:
        return (self._attempt(_read, [key]) or {}).get(key)

    def get_many(self, keys: Sequence[bytes]) -> Iterator[tuple[list[int], bytes]]:
        """The positions in `keys` of some that are held, and their values end to end."""
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            found = self._attempt(_read, some) or {}
            positions = [at for at, key in enumerate(some, start) if key in found]
            yield positions, b"".join(found[keys[at]] for at in positions)

    def put(self, entries: Sequence[tuple[bytes, bytes]], *, patient: bool = True) -> None:
        """Store (key, value) pairs. Only a `patient` call waits long for another process."""
        if entries:
            self._attempt(_write, entries, self._most_bytes, patient=patient)

    def _attempt(self, action: Callable[..., Any], *arguments: Any, patient: bool = True) -> Any:
        file, deadline = self._file, time.monotonic() + _PATIENCE_SECONDS * patient
        while file is not None:
            try:
                _make_private(file)
                # A connection for each action is safe in any thread and after a fork. Each wait
                # for a lock is short, because SQLite does not see Ctrl-C.
                with closing(sqlite3.connect(file, timeout=0.5)) as database, database:
                    database.execute("PRAGMA page_size = 16384")
                    database.execute(_SCHEMA)
                    return action(database, *arguments)
            except (OSError, sqlite3.Error, UnicodeError) as error:
                code = getattr(error, "sqlite_errorname", "")
                if not (code.startswith("SQLITE_BUSY") and time.monotonic() < deadline):
                    damaged = code.startswith(_DAMAGE) or not (code or isinstance(error, OSError))
                    self._recover(file, error, damaged)
                    break
                time.sleep(0.01)
        return None

    def _recover(self, file: Path, error: Exception, damaged: bool) -> None:
        outcome = "cannot be used, so new vectors are not kept"
        self._file = None
        if damaged and not self._warned:
            with suppress(OSError):
                file.unlink(missing_ok=True)
                self._file, outcome = file, "was damaged, and has been emptied"
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"The cache of sentence vectors in {file.parent} {outcome} ({error}). The results "
                "are not affected. The variable SCANTLY_CACHE names another folder.",
                stacklevel=2,
            )


def _make_private(file: Path) -> None:
    """Vectors reveal much of their texts. SQLite gives its journal the mode of the file."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing the file would drop the locks of this process's other connections, so one that
    # exists is never opened.
    with suppress(FileExistsError):
        file.touch(mode=0o600, exist_ok=False)
    if file.is_file() and file.stat().st_mode & 0o077:
        file.chmod(0o600)
    # A folder that also holds other things is not ours to close.
    is_open = file.parent.stat().st_mode & 0o077
    if is_open and all(path.name.startswith(file.name) for path in file.parent.iterdir()):
        with suppress(PermissionError):
            file.parent.chmod(0o700)


def _read(database: sqlite3.Connection, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    marks = ",".join("?" * len(keys))
    query = f"SELECT key, value, checksum FROM entries WHERE key IN ({marks})"
    found = {}
    for key, value, checksum in database.execute(query, keys).fetchall():
        # SQLite notices damage to its structure, but not to the values.
        whole = isinstance(key, bytes) and isinstance(value, bytes)
        if not (whole and zlib.crc32(value, zlib.crc32(key)) == checksum):
            raise sqlite3.DataError("an entry fails its checksum")
        found[key] = value
    return found


def _write(
    database: sqlite3.Connection, entries: Sequence[tuple[bytes, bytes]], most_bytes: int
) -> None:
    rows = [(key, value, zlib.crc32(key + value)) for key, value in entries]
    database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
    in_use = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    oldest = (
        "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT 64)"
    )
    while database.execute(in_use).fetchall()[0][0] > most_bytes:
        if not database.execute(oldest).rowcount:
            break
