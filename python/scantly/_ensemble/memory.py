"""What a model remembers of its training rows: their hashes, and their rejected labels.

One rule holds for both tasks. A rejected label is never given to that row again, and it counts
against the rows like it. A rejection alone never tests the model.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import Rows
from scantly._features.fingerprints import fingerprints, row_hashes
from scantly._labels.tags import read_tags
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._support.wording import counted


def read_rejected(rejected: Any, Y: Matrix, names: NDArray, noun: str) -> Matrix | None:
    """In the form of Y. Labels that the model will not know need no rejecting."""
    if rejected is None:
        return None
    try:
        found = read_tags(rejected, Y.shape[0])
    except (TypeError, ValueError) as error:
        raise type(error)(f"rejected must be in the form of y. {error}") from None
    if found.unnamed and len(found.names) != len(names):
        raise ValueError(
            f"rejected has {len(found.names):,} columns, but there are {counted(len(names), noun)}."
        )
    matrix = found.matrix if found.unnamed else found.onto(names)[0][:, : len(names)]
    rows, columns = matrix.multiply(Y).nonzero()
    if len(rows):
        label = names.tolist()[columns[0]]
        raise ValueError(
            f"Row {rows[0]} has the {noun} {label!r} both in y and in rejected. Drop one."
        )
    return matrix if matrix.nnz else None


def recall(kept: NDArray, hashes: NDArray) -> tuple[NDArray, NDArray]:
    """Which of these hashes are among the rising ones that were `kept`, and their places there."""
    places = np.searchsorted(kept, hashes)
    known = places < len(kept)
    known[known] = kept[places[known]] == hashes[known]
    return known, places[known]


@dataclass(frozen=True)
class Memory(Record, stored_as="memory"):
    prints: Annotated[NDArray, Array(np.uint64, "prints")]
    """Rising and distinct."""
    trained: Annotated[NDArray, Array(bool, "prints")]
    """False for a row of weight zero, which is kept only for what it rejects."""
    rejected: Annotated[Matrix, Array(np.float32, "prints", "labels", sparse=True)] | None
    seed: int
    folded: bool = True
    """Whether it holds `row_hashes`. The taggers of format 2 hold `fingerprints`."""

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
        # Where one copy of a row has the label that another rejects, nothing is known.
        wrong = (copies @ rejected[kept] > 0) > (copies @ Y[kept] > 0)
        return cls(distinct, trained, sp.csr_matrix(wrong, dtype=np.float32).sorted_indices(), seed)

    def hashes_of(self, rows: Rows, job: Job) -> NDArray:
        return row_hashes(rows, job) if self.folded else fingerprints(rows, job)

    def seen(self, prints: NDArray) -> tuple[NDArray, float]:
        """Which of these rows it was trained on, and what share of the training rows they are."""
        known, places = recall(self.prints[self.trained], prints)
        return np.flatnonzero(known), len(np.unique(places)) / max(self.trained.sum(), 1)

    def banned(self, rows: Rows, job: Job) -> Matrix | None:
        return None if self.rejected is None else self.rejected_for(self.hashes_of(rows, job))

    def rejected_for(self, prints: NDArray) -> Matrix | None:
        """Rows × labels, or None if nothing was rejected for these rows."""
        known, places = recall(self.prints, prints)
        shape = (len(prints), len(self.prints))
        which = sp.csr_matrix((np.ones(len(places)), (np.flatnonzero(known), places)), shape)
        banned = which @ self.rejected
        return banned.sorted_indices() if banned.nnz else None

    def _check_state(self) -> None:
        if not (self.prints[1:] > self.prints[:-1]).all():
            raise ValueError("the fingerprints of the training rows are out of order")
