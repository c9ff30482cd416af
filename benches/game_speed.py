"""GAME's speed, side by side with its peers: python benches/game_speed.py [--parts PART ...]

The parts are "solver", "whole" and "scale". The thread count is set by --threads.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from contenders.classes.graphlearning import laplace_learning
from contenders.classes.label_spreading import label_spreading
from data import trials
from data.classes import load
from measure.processes import BENCHES, apart, peak_bytes
from measure.timing import median_seconds, timed
from options import parser_for
from report.tables import print_table
from scantly import GAMEClassifier, GAMEClassifierCV, labelers
from scantly._game.graph import neighbor_graph
from scantly._support.runtime import Job

sys.path.insert(0, str(BENCHES.parent / "tests"))
from reference.game import Game, batch_eg

GAP = 1e-4


def solver_row(name: str, y: NDArray, threads: int) -> list[object]:
    X = load(name)[0]
    X = X - X.mean(axis=0)
    X /= np.sqrt((X**2).sum(axis=1).mean())
    graph, n_classes = neighbor_graph(X, 10, Job(threads)), y.max() + 1
    candidates = (y[:, None] == np.arange(n_classes)) | (y[:, None] < 0)
    game = Game(np.column_stack([X, np.ones(len(X))]), candidates, 10.0, graph, 100.0, 0.1)
    model = GAMEClassifier(kernel="linear", graph_weight=100, tol=GAP / np.log(n_classes))
    model.set_params(n_jobs=threads, random_state=0)
    found: list[Any] = []
    runs = {
        "ours": lambda: model.fit(X, y, graph=graph),
        "batch": lambda: found.extend(batch_eg(game, GAP)),
    }
    seconds = median_seconds(runs, repeats=3)
    p, q, gap, passes = found[-4:]
    assert max(gap, model.duality_gap_) <= GAP
    assert abs(game.dual(p, q) - model.objective_) <= GAP
    ours, batch = seconds.values()
    return [
        name,
        f"{ours * 1e3:.0f}",
        model.n_iter_,
        f"{batch * 1e3:,.0f}",
        passes,
        f"{batch / ours:.0f}×",
    ]


def solver(threads: int) -> None:
    labels = {
        "COIL2": trials.official("COIL2", 4).y,
        "digits": labelers.random(*load("digits"), 100, random_state=4),
    }
    header = ["data", "scantly, ms", "epochs", "NumPy batch EG, ms", "passes", "ratio"]
    rows = [solver_row(name, y, threads) for name, y in labels.items()]
    print_table(f"To a duality gap of {GAP:g}, {threads} thread(s)", header, rows)


def whole(threads: int) -> None:
    (X, truth), y = load("COIL2"), trials.official("COIL2", 4).y
    runs: dict[str, Callable[[], NDArray]] = {
        "GAMEClassifier": lambda: (
            GAMEClassifier(n_jobs=threads, random_state=0).fit(X, y).transduction_
        ),
        "graphlearning, scikit-learn's search": lambda: laplace_learning(X, y),
        "graphlearning, its own k-d tree": lambda: laplace_learning(X, y, own_search=True),
        "LabelSpreading": lambda: label_spreading(X, y),
        "GAMEClassifierCV": lambda: (
            GAMEClassifierCV(n_jobs=threads, random_state=0).fit(X, y).transduction_
        ),
    }
    errors = {name: np.mean((run() != truth)[y < 0]) for name, run in runs.items()}
    seconds = median_seconds(runs, repeats=9)
    rows = [
        [
            name,
            f"{spent * 1e3:.0f}",
            f"{spent / seconds['GAMEClassifier']:.2f}×",
            f"{errors[name]:.1%}",
        ]
        for name, spent in seconds.items()
    ]
    header = ["method", "ms", "against GAMEClassifier", "error"]
    print_table(f"A whole fit on COIL2, {threads} thread(s)", header, rows)


def scale_row(n_rows: int, threads: int) -> tuple[float, float, int, float, float, float]:
    """The seconds for the graph and for the rest, the epochs, peak bytes, error and recall."""
    warnings.simplefilter("ignore", UserWarning)
    X, truth = make_classification(
        n_rows, 64, n_informative=16, n_redundant=32, n_classes=20, class_sep=2, random_state=0
    )
    y = labelers.random(X, truth, 0.01, random_state=0)
    with threadpool_limits(threads):
        graph, searching = timed(neighbor_graph, X, 10, Job(threads))
        model = GAMEClassifier(n_jobs=threads, random_state=0)
        fitting = timed(model.fit, X, y, graph=graph)[1]
    peak, error = peak_bytes(), np.mean((model.transduction_ != truth)[y < 0])
    nearest = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X[:1000])[1][:, 1:]
    recall = np.mean(graph[np.repeat(np.arange(1000), 10), nearest.ravel()] > 0)
    return searching, fitting, model.n_iter_, peak, error, recall


def scale(threads: int, rounds: int = 3) -> None:
    sizes = (30_000, 300_000)
    runs = np.array([[apart(scale_row, size, threads) for size in sizes] for _ in range(rounds)])
    rows = [
        [
            f"{size:,}",
            *(f"{seconds:.1f}" for seconds in (graph, rest)),
            f"{epochs:.0f}",
            f"{peak / 1e9:.2f}",
            *(f"{share:.1%}" for share in shares),
        ]
        for size, (graph, rest, epochs, peak, *shares) in zip(
            sizes, np.median(runs, axis=0), strict=True
        )
    ]
    header = ["rows", "graph, s", "the rest, s", "epochs", "peak, GB", "error", "true neighbours"]
    print_table(f"Generated rows, 1% labelled, {threads} thread(s)", header, rows)
    small, large = runs[:, :, :2].sum(axis=2).T
    print("Ten times the rows take", ", ".join(f"{ratio:.1f}×" for ratio in large / small))


def main() -> None:
    parts = {"solver": solver, "whole": whole, "scale": scale}
    parser = parser_for(__doc__, parts)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    with threadpool_limits(options.threads):
        for name in options.parts:
            parts[name](options.threads)


if __name__ == "__main__":
    main()
