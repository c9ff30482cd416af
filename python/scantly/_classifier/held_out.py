"""What a Classifier remembers of its rows: for sets of classes, and to find wrong labels."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._modelfile.schema import Array, Record

# Whoever asks for wrong labels suspects at least a few.
_LEAST_SUSPECTED, _MOST_SUSPECTED = 0.02, 0.6
# A good model makes at most this share of the errors of one that always gives the commonest class.
_GOOD = 0.4
# So many more disputes are counted as the model's own errors, since a handful prove little.
_DOUBT = 3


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
    """The share of the labels that `find_wrong` takes to be wrong."""

    def least_chance(self, coverage: float) -> float | None:
        """The conformal cut-off, or None if too few rows were held out to promise `coverage`."""
        rank = math.floor((1 - coverage) * (len(self.true_chances) + 1) + 1e-9)
        return float(self.true_chances[min(rank, len(self.true_chances)) - 1]) if rank else None

    def _check_state(self) -> None:
        if not 0 < self.suspected < 1:
            raise ValueError("the share of wrong labels is out of range")


def _wrong_chances(logits: NDArray, candidates: NDArray, suspected: float) -> NDArray:
    """Bayes' rule, if that share of the labels are any other class with equal chances."""
    inside, sizes = (softmax(logits, axis=1) * candidates).sum(axis=1), candidates.sum(axis=1)
    wrong = suspected * (1 - inside) * sizes / (logits.shape[1] - 1)
    return wrong / (wrong + (1 - suspected) * inside)


def _disputed(logits: NDArray, candidates: NDArray) -> NDArray:
    return ~candidates[np.arange(len(logits)), logits.argmax(axis=1)]


def suspected_share(logits: NDArray, candidates: NDArray, noise: float) -> float:
    """The share of wrong labels to assume, from held-out logits and the mixture's noise.

    Labels that err in one direction look like overlap to the mixture. But a good model's own errors
    are among the rows of which it is least sure, while wrong labels are among all rows alike.
    """
    disputed, least = _disputed(logits, candidates), max(noise, _LEAST_SUSPECTED)
    if not disputed.any() or disputed.mean() > _GOOD * (1 - candidates.mean(axis=0).max()):
        return least
    sureness = softmax(logits, axis=1).max(axis=1)
    wrong = 2 * disputed[sureness > np.median(sureness)].sum() / (disputed.sum() + _DOUBT)
    logits, candidates = logits[disputed], candidates[disputed]
    shares = np.geomspace(least, _MOST_SUSPECTED, 30).tolist()
    enough = (s for s in shares if _wrong_chances(logits, candidates, s).mean() >= wrong)
    return next(enough, _MOST_SUSPECTED)


def find_wrong(
    logits: NDArray, candidates: NDArray, suspected: float, limit: int
) -> list[tuple[int, int, float]]:
    """(row, better class, chance that the label is wrong), where the best is no candidate."""
    rows = np.flatnonzero(_disputed(logits, candidates))
    logits, candidates = logits[rows], candidates[rows]
    scores = _wrong_chances(logits, candidates, suspected)
    gaps = np.where(candidates, logits, -np.inf).max(axis=1) - logits.max(axis=1)
    order = np.lexsort((gaps, -scores))[:limit]
    found = rows[order], logits[order].argmax(axis=1), scores[order]
    return list(zip(*(part.tolist() for part in found), strict=True))
