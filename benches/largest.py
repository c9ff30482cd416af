"""Time, memory and the wait for Ctrl-C at the largest sizes, and the time to start.

    python benches/largest.py [--parts PART ...]

Each fit has a process to itself, whose peak memory includes the generated data. The wait is the
longest stretch of the fit in which Python could not have handled a signal.
"""

import signal
import subprocess
import sys
import time
from functools import partial
from typing import Any

import numpy as np

import scantly
from data import partitions, tagging
from data.tagging.generated import many_tags
from measure.processes import apart, peak_bytes
from measure.timing import median_seconds
from options import parser_for
from report.files import result_path
from report.tables import print_table

HEADER = ["seconds", "peak GB", "longest wait, s"]


def watched_fit(model: Any, X: Any, y: Any) -> list[str]:
    moments = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    model.fit(X, y)
    signal.setitimer(signal.ITIMER_REAL, 0)
    gaps = np.diff([*moments, time.perf_counter()])
    return [f"{value:.1f}" for value in (gaps.sum(), peak_bytes() / 1e9, gaps.max())]


def classifier_row(n_rows: int) -> list[str]:
    """384 columns, as the default encoder gives. One row in 500 has its label."""
    mixing = np.random.default_rng(0).normal(size=(64, 384)).astype(np.float32)
    parts = map(partitions.vector_part, range(n_rows // partitions.VECTORS_A_PART))
    X, y = map(np.concatenate, zip(*parts, strict=True))
    model, (X_test, truth) = scantly.Classifier(), partitions.vector_part(partitions.TEST)
    figures = watched_fit(model, X @ mixing, y)
    return [f"{n_rows:,}", *figures, f"{100 * model.score(X_test @ mixing, truth):.1f}"]


def tagger_row(n_tags: int) -> list[str]:
    data, model = many_tags(n_tags), scantly.Tagger()
    figures = watched_fit(model, data.X, data.Y)
    return [f"{n_tags:,}", *figures, f"{100 * model.score(data.X_test, data.Y_test):.1f}"]


def rows() -> None:
    table = (apart(classifier_row, size) for size in (100_000, 1_000_000))
    print_table("Classifier on vectors", ["rows", *HEADER, "accuracy"], table)


def tags() -> None:
    table = (apart(tagger_row, size) for size in (30_000, 300_000))
    print_table("Tagger on many tags", ["tags", *HEADER, "nDCG@5"], table)


def start() -> None:
    data, path = tagging.load("Cooking"), result_path("cooking.scantly")
    scantly.Tagger().fit(data.X, data.named(data.Y)).save(path)
    commands = {
        "Python alone": ["-c", "pass"],
        "import scantly": ["-c", "import scantly"],
        "scantly --help": ["-m", "scantly", "--help"],
        "scantly predict, one row": ["-m", "scantly", "predict", path, "--text", "Rye bread"],
        "import sklearn.base": ["-c", "import sklearn.base"],
    }
    runs = {
        name: partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
        for name, words in commands.items()
    }
    table = ([name, f"{seconds:.2f}"] for name, seconds in median_seconds(runs).items())
    print_table("Start-up", ["command", "seconds"], table)


PARTS = {part.__name__: part for part in (rows, tags, start)}


def main() -> None:
    for part in parser_for(__doc__, PARTS).parse_args().parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
