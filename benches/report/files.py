"""What the benchmarks keep between runs, in a folder that git ignores."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")


def result_path(name: str) -> Path:
    folder = Path(__file__).resolve().parents[1] / "results"
    folder.mkdir(exist_ok=True)
    return folder / name


def cached(name: str, reuse: bool, compute: Callable[[], _Result]) -> _Result:
    """Computes and saves a result, unless one is saved and may be reused."""
    path = result_path(f"{name}.pickle")
    if not (reuse and path.exists()):
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())
