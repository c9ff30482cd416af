"""What the benchmarks share: where files live, fair timing and Markdown tables."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SCANTLY_DATA", ROOT.parent / "shared" / "data"))


def result_path(name: str) -> Path:
    """Where a benchmark writes a file; git ignores the folder."""
    folder = ROOT / "benches" / "results"
    folder.mkdir(exist_ok=True)
    return folder / name


def median_seconds(runs: Mapping[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """Time the contenders in turns, so that drift in the machine's speed hits them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(map(str, line)) + " |", flush=True)
