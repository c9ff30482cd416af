"""Chooses the threshold, and measures the model, from the guesses for held-out rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._labels.ranking import best_first, look_up, ndcg
from scantly._support.intervals import caution, mean_interval
from scantly._support.validation import Matrix


def tag_marks(
    hits: NDArray, sizes: NDArray, n_chosen: NDArray, n_right: NDArray, weights: NDArray
) -> dict[str, tuple[Any, Any]]:
    """For each figure, the rows' values and their weights. `hits` is of each row's best five."""
    involved = n_chosen + sizes
    return {
        "ndcg_at_5": (ndcg(hits, sizes, 5), weights * (sizes > 0)),
        "precision_at_1": (hits[:, 0], weights),
        "micro_f1": (2 * n_right / np.maximum(involved, 1), weights * involved),
    }


def misfit(best_chances: NDArray) -> NDArray:
    return -np.log(best_chances.astype(np.float64) + 1e-3)


@dataclass(frozen=True)
class Guesses:
    """Some rows' best tags, beside their true ones."""

    rows: NDArray
    tags: NDArray
    keys: NDArray
    """What ranks `tags`, and is compared with the threshold."""
    truth: Matrix
    weights: NDArray

    def where(self, mask: NDArray) -> "Guesses":
        return Guesses(*(values[mask] for values in vars(self).values()))

    def times(self, gains: NDArray | None) -> "Guesses":
        return self if gains is None else replace(self, keys=self.keys * gains[self.tags])

    def threshold(self, gains: NDArray | None) -> float:
        """The one with the best micro-F1, in which tags count by their gains."""
        worth = np.ones(self.truth.shape[1]) if gains is None else gains.astype(np.float64)
        likely = np.flatnonzero(self.keys >= min(0.01, self.keys.max()))
        order = likely[np.argsort(-self.keys.ravel()[likely])]
        ranked, true = self.keys.ravel()[order], look_up(self.truth, self.tags).ravel()[order]
        counted = self.weights[order // self.tags.shape[1]] * worth[self.tags.ravel()[order]]
        wanted = (self.weights * (self.truth @ worth)).sum()
        f1 = 2 * np.cumsum(counted * true) / np.maximum(np.cumsum(counted) + wanted, 1e-30)
        following = np.append(ranked[1:], 0)
        cut = int(np.argmax(f1 * (ranked > following)))
        return max(float(ranked[cut] + following[cut]) / 2, 1e-3)

    def marks(self, threshold: float) -> dict[str, tuple[NDArray, NDArray]]:
        true, sizes = look_up(self.truth, self.tags) * (self.keys > 0), self.truth.getnnz(axis=1)
        hits, chosen = best_first(true, self.keys, 5)[0], self.keys >= threshold
        n_right = (true * chosen).sum(axis=1)
        return tag_marks(hits, sizes, chosen.sum(axis=1), n_right, self.weights)


def figures(tested: list[tuple[Guesses, float]], copies: NDArray, method: str) -> dict[str, Any]:
    """The part of the report on quality, from guesses and the thresholds chosen without them."""
    if not any(guesses.truth.nnz for guesses, _ in tested):
        unknown = "Too few tagged rows could be held out to know how good the model is."
        return {"held_out": None, "intervals": {}, "caution": unknown}
    rows = np.concatenate([guesses.rows for guesses, _ in tested])
    # Copies of a row succeed or fail together, so they are one observation.
    units = np.unique(copies[rows], return_inverse=True)[1]
    marks = [guesses.marks(threshold) for guesses, threshold in tested]
    # Where every row both tests and trains, errors go together, which about doubles the variance.
    means, intervals, worth = {}, {}, 1.0 if len(tested) == 1 else 0.5
    for name in marks[0]:
        values, weights = np.hstack([mark[name] for mark in marks])
        sums, totals = np.bincount(units, values * weights), np.bincount(units, weights)
        means[name] = float(sums.sum() / totals.sum())
        intervals[name] = mean_interval(sums / np.maximum(totals, 1e-30), totals, worth)
    return {
        "held_out": {"n_rows": len(rows), **means, "method": method},
        "intervals": intervals,
        "caution": caution(int(units.max()) + 1, intervals["precision_at_1"]),
    }
