"""What a tagger remembers of its training rows: their fingerprints, and their rejected tags."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._modelfile.schema import Array, Record
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Memory(Record, stored_as="memory"):
    prints: Annotated[NDArray, Array(np.uint64, "prints")]
    """Rising and distinct."""
    trained: Annotated[NDArray, Array(bool, "prints")]
    """False for a row of weight zero, which is kept only for what it rejects."""
    rejected: Annotated[Matrix, Array(np.float32, "prints", "tags", sparse=True)] | None
    seed: int

    @classmethod
    def of(
        cls, prints: NDArray, weights: NDArray, Y: Matrix, rejected: Matrix | None, seed: int
    ) -> "Memory":
        kept = (weights > 0) | (False if rejected is None else rejected.getnnz(axis=1) > 0)
        distinct, places = np.unique(prints[kept], return_inverse=True)
        trained = np.bincount(places, weights[kept], len(distinct)) > 0
        if rejected is None:
            return cls(distinct, trained, None, seed)
        copies = sp.csr_matrix((np.ones(len(places)), (places, np.arange(len(places)))))
        # Where one copy of a row has the tag that another rejects, nothing is known.
        wrong = (copies @ rejected[kept] > 0) > (copies @ Y[kept] > 0)
        return cls(distinct, trained, sp.csr_matrix(wrong, dtype=np.float32).sorted_indices(), seed)

    def _places(self, prints: NDArray) -> tuple[NDArray, NDArray]:
        """The rows that it knows, and where it keeps them."""
        places = np.searchsorted(self.prints, prints)
        rows = np.flatnonzero(places < len(self.prints))
        rows = rows[self.prints[places[rows]] == prints[rows]]
        return rows, places[rows]

    def seen(self, prints: NDArray) -> tuple[NDArray, float]:
        """Which of these rows it was trained on, and what share of the training rows they are."""
        rows, places = self._places(prints)
        trained = self.trained[places]
        return rows[trained], len(np.unique(places[trained])) / max(self.trained.sum(), 1)

    def banned(self, prints: NDArray) -> Matrix | None:
        """Rows × tags: what was rejected for these rows, if anything."""
        if self.rejected is None:
            return None
        rows, places = self._places(prints)
        shape = (len(prints), len(self.prints))
        banned = sp.csr_matrix((np.ones(len(rows)), (rows, places)), shape) @ self.rejected
        return banned.sorted_indices() if banned.nnz else None

    def _check_state(self) -> None:
        if not (self.prints[1:] > self.prints[:-1]).all():
            raise ValueError("the fingerprints of the training rows are out of order")
