"""Naive Bayes on the words of all the rows, each counted under the class that it is believed to be.

A few labelled rows show few of a class's words, and the others supply the rest. This head errs on
other rows than those that go by meaning, so it adds to them though it is weak alone.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._classifier.spreading import Neighbours
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Each word also gets so many rows, and this share of its own, in the classes' usual proportions.
_EXTRA_ROWS, _EXTRA_SHARE = 1.0, 0.2


@dataclass(frozen=True)
class WordCounts(Record, stored_as="word counts"):
    block: int
    counts: Annotated[Matrix, Array(np.float32, "terms", "classes", sparse=True)]
    believed: Annotated[NDArray, Array("i", "examples")]
    """Each example's class."""
    masses: Annotated[NDArray, Array(np.float32, "examples")]
    """How much it counted."""
    scale: float = 1.0

    @classmethod
    def fit(cls, block: int, X: Matrix, beliefs: NDArray) -> "WordCounts":
        believed, masses = beliefs.argmax(axis=1), beliefs.max(axis=1).astype(np.float32)
        chosen = sp.csr_matrix((masses, believed, np.arange(len(masses) + 1)), beliefs.shape)
        counts = sp.csr_matrix(X.astype(bool).T @ chosen, dtype=np.float32)
        return cls(block, counts.sorted_indices(), believed, masses)

    def scores(self, blocks: list[Matrix], neighbours: Neighbours, job: Job) -> NDArray:
        X, counts = blocks[self.block], self.counts.astype(np.float64)
        sizes = np.bincount(self.believed, self.masses, counts.shape[1]) + 1
        shares = sizes / sizes.sum()
        extra = _EXTRA_ROWS + _EXTRA_SHARE * np.asarray(counts.sum(axis=1)).ravel()
        scores = (X @ (sp.diags(1 / extra) @ counts @ sp.diags(1 / shares)).log1p()).toarray()

        # A training row's own words would hold it to whichever class it began in.
        rows = np.flatnonzero(neighbours.itself >= 0)
        own, examples = X[rows].tocoo(), neighbours.itself[rows]
        if own.nnz:
            classes, masses = self.believed[examples][own.row], self.masses[examples][own.row]
            found = np.asarray(counts[own.col, classes]).ravel()
            usual = extra[own.col] * shares[classes]
            gains = own.data * np.log((usual + found) / (usual + np.maximum(found - masses, 0)))
            scores[rows, self.believed[examples]] -= np.bincount(own.row, gains, len(rows))
        return self.scale * scores

    def _check_state(self) -> None:
        known = (self.believed >= 0) & (self.believed < self.counts.shape[1])
        if not (known.all() and (self.masses >= 0).all() and (self.counts.data >= 0).all()):
            raise ValueError("the counts of words are out of range")
