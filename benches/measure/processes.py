"""Work in a process of its own, so that its threads and its peak memory are its own."""

import multiprocessing
import os
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parents[1]


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def child_environment(threads: int, first_on_path: Path | None = None) -> dict[str, str]:
    """For a Python that can import the benchmarks, with its libraries' threads limited."""
    path = filter(None, [first_on_path, BENCHES, os.environ.get("PYTHONPATH")])
    limits = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "RAYON")}
    return os.environ | limits | {"PYTHONPATH": os.pathsep.join(map(str, path))}


def hold_to_cores(count: int) -> None:
    """Some libraries use every core whatever they are told."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-count:])


def peak_bytes(process: int | str = "self") -> float:
    """A process's own peak; Linux's `ru_maxrss` would include its parent's."""
    status = Path(f"/proc/{process}/status")
    if status.exists():
        return 1024.0 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
