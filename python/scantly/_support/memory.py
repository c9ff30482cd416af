"""Refuses work that cannot fit in memory before it allocates."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# Asking the system takes longer than a job this small.
_ALWAYS_FITS = 32 * 2**20

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
# For each controller, its file with the limit and its statistic of use. Version 2 names none.
_CGROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def _room_in_cgroups() -> Iterator[int]:
    """What each limit leaves, from this process's own control group up to the root."""
    lines = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for _, controllers, own in (line.split(":", 2) for line in lines):
        for controller in _CGROUP_FILES.keys() & controllers.split(","):
            (limit, used), group = _CGROUP_FILES[controller], Path(own.lstrip("/"))
            for folder in (_CGROUPS / controllers / level for level in (group, *group.parents)):
                # A level may have no limit, or be hidden from a container.
                with suppress(OSError, ValueError, KeyError):
                    most = int((folder / limit).read_text())
                    usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield most - int(usage[used])


def available_memory() -> int:
    """Bytes that this process may still take, given the machine, its cgroups and `ulimit -v`."""
    room = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - process.memory_info().vms)
    return max(0, min(room))


def fits(n_bytes: float) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_memory()


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise MemoryError, with the size and the remedy, unless `n_bytes` fit."""
    if not fits(n_bytes):
        raise MemoryError(
            f"{what} needs about {n_bytes / 1e9:,.2f} GB of memory, and "
            f"{available_memory() / 1e9:,.2f} GB is free. {remedy}"
        )
