"""What a Classifier remembers of its rows: for sets of classes, and to find wrong labels."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._modelfile.schema import Array, Record


class LastFit(NamedTuple):
    """What a fit found for its own rows, so that they need not be read again."""

    hashes: NDArray
    logits: NDArray
    novelty: NDArray

    @classmethod
    def of(cls, hashes: NDArray, logits: NDArray, novelty: NDArray) -> "LastFit":
        rows = np.flatnonzero(~np.isnan(novelty))
        rows = rows[np.unique(hashes[rows], return_index=True)[1]]
        return cls(hashes[rows], logits[rows], novelty[rows])


@dataclass(frozen=True)
class HeldOutLabels(Record, stored_as="held-out memory"):
    hashes: Annotated[NDArray, Array(np.uint64, "labelled")]
    """Of the labelled training rows, rising."""
    logits: Annotated[NDArray, Array(np.float32, "labelled", "labels")]
    """Theirs, each from heads that did not know its label."""
    true_chances: Annotated[NDArray, Array(np.float64, "held")]
    """What held-out rows gave their true class, or their least likely candidate; rising."""
    suspected: float
    """The share of the labels that `wrong_labels` takes to be wrong."""

    def least_chance(self, coverage: float) -> float | None:
        """The conformal cut-off, or None if too few rows were held out to promise `coverage`."""
        rank = math.floor((1 - coverage) * (len(self.true_chances) + 1) + 1e-9)
        return float(self.true_chances[min(rank, len(self.true_chances)) - 1]) if rank else None

    def _check_state(self) -> None:
        if not 0 < self.suspected < 1:
            raise ValueError("the share of wrong labels is out of range")
