"""Keeps the files that a job writes as private as those that it reads."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_READ_AND_WRITE = 0o666
# Shared by all threads, since a review writes from several.
_inputs: list[os.stat_result] = []


@contextmanager
def as_private_as(paths: Iterable[Path]) -> Iterator[None]:
    """Within the block, `allowed_mode` heeds these files. "-" is standard input."""
    n_before = len(_inputs)
    for path in paths:
        with suppress(OSError):
            status = os.stat(0 if str(path) == "-" else path.expanduser())
            if stat.S_ISREG(status.st_mode):
                _inputs.append(status)
    try:
        yield
    finally:
        del _inputs[n_before:]


def allowed_mode(group: int | None) -> int:
    """The most that a file of this group may permit. None is a group that is not yet known."""
    mode = 0o777
    for status in _inputs:
        to_others = status.st_mode & stat.S_IRWXO
        to_group = status.st_mode & stat.S_IRWXG if status.st_gid == group else to_others << 3
        mode &= stat.S_IRWXU | to_group | to_others
    return mode


def open_privately(path: str, flags: int) -> int:
    """An opener for `open`. A file that was there before loses what its inputs do not permit."""
    descriptor = os.open(path, flags, _READ_AND_WRITE & allowed_mode(_group_of_new(path)))
    status = os.fstat(descriptor)
    # Only its owner can change a file's mode, and some file systems have none.
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(status.st_mode) & allowed_mode(status.st_gid))
    return descriptor


def _group_of_new(path: str) -> int | None:
    """A new file gets its folder's group or the user's, so it is known only where they agree."""
    if os.name != "posix" or not (parent := Path(path).parent).is_dir():
        return None
    folder = parent.stat()
    is_known = folder.st_mode & stat.S_ISGID or folder.st_gid == os.getegid()
    return folder.st_gid if is_known else None
