"""Runs one tagger in a process of its own. `run` is the parent's side, and `_child` the other."""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from contenders.tagging import contender
from contenders.tagging.ranking import Ranking
from measure.processes import child_environment, hold_to_cores, peak_bytes
from measure.timing import repeated

if TYPE_CHECKING:
    # It imports scikit-learn, which would count in every child's memory.
    from data.split import Split

_PARTS = ("X", "Y", "X_test")


@dataclass(frozen=True)
class Result:
    ranking: Ranking
    fit_seconds: float
    predict_seconds: float
    peak_bytes: float
    """Of the whole process, with its libraries and data."""


def run(
    name: str, arguments: dict[str, Any], data: "Split", threads: int, repeats: int = 0
) -> Result:
    """With `repeats`, the times are medians of that many fits, after a warm-up on a few rows."""
    chosen, order = contender(name), json.dumps([name, arguments, threads, repeats])
    with tempfile.TemporaryDirectory() as folder:
        for part in _PARTS:
            matrix = getattr(data, part).astype(chosen.dtype)
            sp.save_npz(f"{folder}/{part}", matrix, compressed=False)
        command, settings = [chosen.python, "-m", __name__, order], child_environment(threads)
        child = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
        if child.returncode:
            raise RuntimeError(f"{name} failed:\n{child.stderr[-2000:]}")
        with np.load(Path(folder, "result.npz")) as saved:
            return Result((saved["tags"], saved["scores"]), *saved["figures"].tolist())


def _child(name: str, arguments: dict[str, Any], threads: int, repeats: int) -> None:
    chosen, (X, Y, X_test) = contender(name), (sp.load_npz(f"{part}.npz") for part in _PARTS)
    if repeats:
        hold_to_cores(threads)
        random = np.random.default_rng(0)
        small = [sp.csr_matrix(random.random((200, 20)) < 0.3, dtype=X.dtype) for _ in "XY"]
        chosen.prepare(*small)
        chosen.fit(*small, threads, **arguments)
    chosen.prepare(X, Y)
    predict, fit_seconds = repeated(
        lambda: chosen.fit(X, Y, threads, **arguments), math.inf, most=repeats
    )
    peak = peak_bytes()
    if repeats:
        predict(X_test[:50])
        found, predict_seconds = repeated(lambda: predict(X_test), seconds=2)
    else:
        found, predict_seconds = predict(X_test), math.nan
    tags, scores = chosen.to_ranking(found)
    np.savez("result", tags=tags, scores=scores, figures=[fit_seconds, predict_seconds, peak])


if __name__ == "__main__":
    _child(*json.loads(sys.argv[1]))
