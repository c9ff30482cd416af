"""Writes that leave either the old file or the whole new one.

A writer locks its draft, and the system drops the lock when a process is killed. So a draft that
nobody holds was abandoned, and the next write in that folder removes it.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_DRAFT_ENDING = ".scantly-draft"

if sys.platform == "win32":

    def _lock(file: IO[bytes], *, wait: bool) -> None:
        """Windows itself refuses to remove a file that is open."""

else:
    import fcntl

    def _lock(file: IO[bytes], *, wait: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Yield a new file beside `path`, which takes its place once the block has ended well."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        # A pipe or a device must not be replaced, and a folder gives the right error.
        with target.open(mode, **options) as file:
            yield file
        return
    target = target.resolve()
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}{_DRAFT_ENDING}")
    try:
        with _held(draft) as hold:
            with draft.open(mode, **options) as file:
                with suppress(OSError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if sys.platform == "win32":
                hold.close()
            draft.replace(target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _held(draft: Path) -> IO[bytes]:
    """The new draft, locked until it is closed."""
    while True:
        hold = draft.open("xb")
        # Where a file system has no locks, nobody can take the draft for abandoned either.
        with suppress(OSError):
            _lock(hold, wait=True)
        # Another writer may have removed it in the moment before the lock.
        if draft.exists():
            return hold
        hold.close()


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f".*{_DRAFT_ENDING}"):
        with suppress(OSError), draft.open("r+b") as file:
            _lock(file, wait=False)
            if sys.platform == "win32":
                file.close()
            draft.unlink()
