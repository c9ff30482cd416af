"""Writes that leave either the old file or the whole new one.

A writer locks its draft, and the system drops the lock when a process is killed. So a draft that
nobody holds was abandoned, and the next write in that folder removes it.
"""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from scantly._support.privacy import allowed_mode, open_privately

_DRAFT_ENDING = ".scantly-draft"

if sys.platform == "win32":

    def _lock(file: IO[bytes], *, wait: bool) -> None:
        """Windows itself refuses to remove a file that is open."""

else:
    import fcntl

    def _lock(file: IO[bytes], *, wait: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def sync(descriptor: int) -> None:
    """Return once what was written would survive a loss of power."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's own cache. Network drives refuse this.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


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
                    before = stat.S_IMODE(target.stat().st_mode)
                    draft.chmod(before & allowed_mode(draft.stat().st_gid))
                yield file
                file.flush()
                sync(file.fileno())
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
        hold = open(draft, "xb", opener=open_privately)  # noqa: SIM115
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
