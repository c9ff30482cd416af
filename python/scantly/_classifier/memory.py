"""What a Classifier remembers of held-out rows: for sets of classes, and to find wrong labels."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._modelfile.schema import Array, Record

# Whoever asks for wrong labels suspects at least this share.
_LEAST_NOISE = 0.02


class WrongLabel(NamedTuple):
    row: int
    given: Any
    suggested: Any
    score: float


@dataclass(frozen=True)
class Memory(Record, stored_as="held-out memory"):
    hashes: Annotated[NDArray, Array(np.uint64, "labelled")]
    """Of the labelled training rows, rising."""
    logits: Annotated[NDArray, Array(np.float32, "labelled", "classes")]
    """Theirs, each from heads that did not know its label."""
    true_chances: Annotated[NDArray, Array(np.float64, "held")]
    """What held-out rows gave their true class, or their least likely candidate; rising."""

    def recall(self, hashes: NDArray) -> tuple[NDArray, NDArray]:
        """Which of these rows were labelled training rows, and those rows' held-out logits."""
        known = np.isin(hashes, self.hashes)
        return known, self.logits[np.searchsorted(self.hashes, hashes[known])]

    def least_chance(self, coverage: float) -> float | None:
        """The conformal cut-off, or None if too few rows were held out to promise `coverage`."""
        rank = math.floor((1 - coverage) * (len(self.true_chances) + 1) + 1e-9)
        return float(self.true_chances[min(rank, len(self.true_chances)) - 1]) if rank else None


def find_wrong(
    logits: NDArray, candidates: NDArray, noise: float, limit: int
) -> list[tuple[int, int, float]]:
    """(row, better class, chance that the label is wrong), where the best is no candidate."""
    chances, noise = softmax(logits, axis=1), max(noise, _LEAST_NOISE)
    inside, sizes = (chances * candidates).sum(axis=1), candidates.sum(axis=1)
    # Bayes' rule, if a wrong label is any other class with equal chances.
    wrong = noise * (1 - inside) * sizes / (logits.shape[1] - 1)
    scores = wrong / (wrong + (1 - noise) * inside)
    best = logits.argmax(axis=1)
    rows = np.flatnonzero(~candidates[np.arange(len(best)), best])
    rows = rows[np.lexsort((inside[rows], -scores[rows]))][:limit]
    return list(zip(rows.tolist(), best[rows].tolist(), scores[rows].tolist(), strict=True))
