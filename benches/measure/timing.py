"""Fair timing."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def timed(run: Callable[..., _Result], *arguments: Any, **named: Any) -> tuple[_Result, float]:
    """The result of a call, and its seconds."""
    start = time.perf_counter()
    return run(*arguments, **named), time.perf_counter() - start


def repeated(run: Callable[[], _Result], seconds: float, most: int = 51) -> tuple[_Result, float]:
    """Repeats a call for about that long, and gives its last result and its median time."""
    times: list[float] = []
    while not times or (len(times) < most and sum(times) < seconds):
        # Drop the last result first, or it would count in the peak memory.
        result = None
        result, spent = timed(run)
        times.append(spent)
    return result, statistics.median(times)


def median_seconds(runs: Mapping[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """Time the contenders in turns, so that drift in the machine's speed hits them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            seconds[name].append(timed(run)[1])
    return {name: statistics.median(times) for name, times in seconds.items()}
