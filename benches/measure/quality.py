"""Measures of a tagger's test predictions."""

from typing import Any

import numpy as np

from contenders.tagging.ranking import Ranking, best_of
from data.split import Split
from scantly import metrics


def hits(tags: np.ndarray, truth: Any) -> np.ndarray:
    """Whether each row has each of the tags ranked for it."""
    return np.take_along_axis(truth.astype(bool).toarray(), tags, axis=1)


def row_ndcg(tags: np.ndarray, truth: Any) -> np.ndarray:
    """nDCG@5 in points, for each row that has a tag."""
    sizes, discounts = truth.getnnz(axis=1), 1 / np.log2(np.arange(2, 7))
    gains = hits(tags, truth) @ discounts
    return (100 * gains / np.cumsum(discounts)[np.clip(sizes, 1, 5) - 1])[sizes > 0]


def bootstrap_interval(values: np.ndarray) -> np.ndarray:
    """A 95% interval for the mean, from resampling the values."""
    draws = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    return np.percentile(draws, [2.5, 97.5])


def ranking_measures(data: Split, ranking: Ranking, threshold: float) -> dict[str, float]:
    truth, counts = data.Y_test, {"train_counts": data.Y.getnnz(axis=0), "n_train": data.Y.shape[0]}
    given = [set(tags[scores >= threshold]) for tags, scores in zip(*ranking, strict=True)]
    return {
        "nDCG@5": metrics.ndcg_at_k(truth, ranking),
        "P@1": metrics.precision_at_k(truth, ranking, 1),
        "PSP@5": metrics.psp_at_k(truth, ranking, **counts),
        "micro-F1": metrics.micro_f1(truth, given),
        "paper's F1": metrics.tag_prf_at_k(truth, ranking).f1,
    }


def brier(chances: np.ndarray, truth: Any) -> float:
    return float(np.square(chances - truth.toarray()).sum(axis=1).mean())


def binned_error(chances: np.ndarray, right: np.ndarray) -> float:
    """The calibration error, in ten bins of equal width."""
    bins = np.minimum(chances.ravel() * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, (chances - right).ravel())).sum() / chances.size)


def calibration_error(chances: np.ndarray, truth: Any) -> float:
    """Among each row's best five."""
    tags, best = best_of(chances)
    return binned_error(best, hits(tags, truth))
