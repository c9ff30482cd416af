"""scikit-learn's label spreading."""

from typing import Any

from numpy.typing import NDArray
from sklearn.semi_supervised import LabelSpreading

from contenders.classes import Peer


def label_spreading(X: Any, y: NDArray) -> NDArray:
    """The classes of all rows."""
    return LabelSpreading("knn", n_neighbors=7, alpha=0.9, max_iter=1000).fit(X, y).transduction_


PEERS = [
    Peer("LabelSpreading", "random", lambda trial: label_spreading(trial.X, trial.y)[trial.y < 0])
]
