"""Refuses work that cannot fit in memory before it allocates."""

from contextlib import suppress
from pathlib import Path

import psutil

# Asking the system takes longer than a job this small.
_ALWAYS_FITS = 32 * 2**20

_CGROUP_FILES = [
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
]


def available_memory() -> int:
    """Bytes that this process may still take, given the machine, a container and `ulimit -v`."""
    room = [psutil.virtual_memory().available]
    root = Path("/sys/fs/cgroup")
    for limit, statistics, used in _CGROUP_FILES:
        with suppress(OSError, ValueError, KeyError):
            usage = dict(line.split() for line in (root / statistics).read_text().splitlines())
            room.append(int((root / limit).read_text()) - int(usage[used]))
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
