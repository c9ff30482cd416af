"""scikit-learn's label spreading."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.semi_supervised import LabelSpreading

from contenders.classes import Peer
from contenders.classes.kernels import neighbors_of
from data.trials import Trial


def label_spreading(X: Any, y: NDArray) -> NDArray:
    """The classes of all rows."""
    return LabelSpreading("knn", n_neighbors=7, alpha=0.9, max_iter=1000).fit(X, y).transduction_


def _predict(trial: Trial, neighbors: int, alpha: float, weights: str) -> NDArray:
    """ "flags" is its own "knn" kernel. "gaussian" is GAME's kind of graph."""
    distances, rows = (found[:, :neighbors] for found in neighbors_of(trial))
    values = np.exp(-8 * (weights == "gaussian") * (distances / distances[:, -1:]) ** 2)
    offsets = np.arange(0, rows.size + 1, neighbors)
    graph = sp.csr_matrix((values.ravel(), rows.ravel(), offsets), shape=(len(rows), len(rows)))
    graph = graph if weights == "flags" else graph + graph.T
    model = LabelSpreading(lambda *_: graph, alpha=alpha, max_iter=1000)
    return model.fit(trial.X, trial.y).transduction_[trial.y < 0]


_GRID = {
    "weights": ("flags", "symmetric flags", "gaussian"),
    "neighbors": (7, 4, 11, 20, 50, 200),
    "alpha": (0.9, 0.2, 0.6, 0.99),
}
PEERS = [Peer("LabelSpreading", "random", _predict, _GRID, exhaustive=True)]
