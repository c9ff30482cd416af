"""Two ways to raise the RMCV paper's F1, each chosen on folds of the training rows."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.split import Split
from scantly import MCF, metrics
from scantly._core import rmcv
from scantly._support.runtime import Job

# FastTag's own program takes the tags with a recall of 0.
POOR_RECALLS = (0.0, 0.1, 0.2, 0.3)
RATES = (0.3, 0.5, 0.7, 0.9)
ENRICHMENTS = list(product((0.1, 1.0, 10.0), (0.01, 0.1, 0.3), (1, 2, 3)))
MOST_ROUNDS = 10
FLOORS = np.linspace(0, 0.3, 16)


class Round(NamedTuple):
    tags: NDArray
    rate: float
    enrichment: tuple[float, float, int]


class Refit:
    """RMCV for some tags, on the rows that have one, weighted by the rarest that each has."""

    def __init__(self, data: Split, tags: NDArray, rate: float) -> None:
        have = data.Y[:, tags].getnnz(axis=1) > 0
        X, Y = data.X[have], data.Y[have]
        weights = rmcv.rare_tag_weights(Y[:, tags])
        model = MCF(noise_level=rate).fit(X, Y, sample_weight=weights)
        weighted = Y.T.multiply(weights).tocsr()
        explained = weighted @ (X @ model.coef_.T + model.intercept_)
        self.moments = (weighted @ Y).toarray(), (explained + explained.T) / 2
        self.plain, self.tags = data.X_test @ model.coef_.T + model.intercept_, tags

    def scores(self, enrichment: tuple[float, float, int]) -> NDArray:
        return self.plain @ rmcv.enrichment(*self.moments, *enrichment, Job(1))[self.tags].T


class Folds:
    def __init__(self, folds: Sequence[Split]) -> None:
        self.folds = folds
        self.truth = np.vstack([fold.Y_test.toarray() for fold in folds]) > 0

    def f1(self, scores: NDArray) -> float:
        return metrics.tag_prf_at_k(self.truth, scores).f1

    def _recalls(self, scores: NDArray) -> NDArray:
        best = np.argsort(-scores)[:, :5]
        hits = np.take_along_axis(self.truth, best, axis=1)
        found = np.bincount(best.ravel(), hits.ravel(), scores.shape[1])
        return found / self.truth.sum(axis=0).clip(1)

    def _next_rounds(self, scores: NDArray) -> Iterator[tuple[Round, NDArray]]:
        recalls = self._recalls(scores)
        for poor, rate in product(POOR_RECALLS, RATES):
            tags = np.flatnonzero(recalls <= poor)
            if not all(fold.Y[:, tags].nnz for fold in self.folds):
                continue
            refits = [Refit(fold, tags, rate) for fold in self.folds]
            for enrichment in ENRICHMENTS:
                changed = scores.copy()
                changed[:, tags] = np.vstack([refit.scores(enrichment) for refit in refits])
                yield Round(tags, rate, enrichment), changed

    def rounds(self, scores: NDArray) -> Iterator[tuple[Round, NDArray]]:
        """FastTag's outer loop: refit the badly recalled tags for as long as F1 rises."""
        for _ in range(MOST_ROUNDS):
            best = max(self._next_rounds(scores), key=lambda pair: self.f1(pair[1]), default=None)
            if best is None or self.f1(best[1]) <= self.f1(scores):
                return
            scores = best[1]
            yield best

    def best_floor(self, scores: NDArray, counts: NDArray) -> float:
        return max(FLOORS, key=lambda floor: self.f1(padded(scores, counts, floor)))


def refitted(scores: NDArray, data: Split, chosen: Round) -> NDArray:
    changed = scores.copy()
    changed[:, chosen.tags] = Refit(data, chosen.tags, chosen.rate).scores(chosen.enrichment)
    return changed


def padded(scores: NDArray, counts: NDArray, floor: float) -> NDArray:
    """A control that learns nothing: the five commonest tags fill every place under the floor."""
    changed, commonest = scores.copy(), np.argsort(-counts)[:5]
    changed[:, commonest] = changed[:, commonest].clip(floor)
    return changed
