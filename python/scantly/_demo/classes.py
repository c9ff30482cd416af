"""GAME on scikit-learn's digits, with a few labels and some candidate sets."""

import time

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from scantly import labelers
from scantly._game import GAMEClassifierCV

_LABELLED = 30
_AMBIGUOUS = 60


def _scant_labels(X: NDArray, truth: NDArray) -> tuple[NDArray, NDArray]:
    """The exact labels alone, and the same with some border rows as two candidates."""
    exact = labelers.random(X, truth, _LABELLED, random_state=0)
    blurred = labelers.lazy(X, truth)
    border = [row for row in np.flatnonzero(exact == -1) if isinstance(blurred[row], set)]
    y = exact.astype(object)
    y[border[:_AMBIGUOUS]] = blurred[border[:_AMBIGUOUS]]
    return exact, y


def run(console: Console) -> None:
    X, truth = load_digits(return_X_y=True)
    X, X_test, truth, truth_test = train_test_split(X / 16, truth, stratify=truth, random_state=0)
    exact, y = _scant_labels(X, truth)
    example = " or ".join(map(str, sorted(next(label for label in y if isinstance(label, set)))))
    console.print("[bold]Missing and ambiguous classes: handwritten digits[/bold]")
    console.print(
        f"Of {len(y):,} training images, {_LABELLED} have a label, {_AMBIGUOUS} have two "
        f'candidates (such as "{example}") and the rest have nothing.',
        highlight=False,
    )

    table = Table("model", "learns from", f"accuracy on {len(X_test)} new images", "seconds")
    game, labelled = GAMEClassifierCV(), exact != -1
    known = X[labelled], y[labelled].astype(int)
    for name, source, model, data in [
        ("logistic regression", "the labels", LogisticRegression(C=10), known),
        ("GAMEClassifierCV", "every image", game, (X, y)),
    ]:
        start = time.perf_counter()
        model.fit(*data)
        seconds = time.perf_counter() - start
        table.add_row(name, source, f"{model.score(X_test, truth_test):.1%}", f"{seconds:.2f}")
    console.print(table)
    console.print(game.report_["reason"], markup=False, highlight=False)
