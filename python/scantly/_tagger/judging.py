"""Chooses the threshold, and measures the model, from held-out chances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._heads.held_out import HeldOutScores


def judge(
    scored: HeldOutScores, chances: NDArray, gains: NDArray | None
) -> tuple[float, dict[str, Any]]:
    """The threshold with the best micro-F1, in which tags count by their gains; and the figures."""
    best, truth = scored.best, scored.truth
    gains = np.ones(truth.shape[1], np.float32) if gains is None else gains
    pair_weights = np.broadcast_to(scored.row_weights[:, None], chances.shape)
    keys = chances * gains[best.tags]
    likely = np.flatnonzero(keys >= min(0.01, keys.max()))
    order = likely[np.argsort(-keys.ravel()[likely], kind="stable")]
    ranked, labels, weights = (a.ravel()[order] for a in (keys, best.labels, pair_weights))

    def f1_curve(worth: NDArray) -> NDArray:
        counted = weights * worth[best.tags.ravel()[order]].astype(np.float64)
        wanted = (scored.row_weights * (truth @ worth)).sum()
        return 2 * np.cumsum(counted * labels) / np.maximum(np.cumsum(counted) + wanted, 1e-30)

    following = np.append(ranked[1:], 0)
    cut = int(np.argmax(f1_curve(gains) * (ranked > following)))
    ndcg, row_weights = scored.row_ndcg(keys)
    firsts = np.take_along_axis(best.labels, keys.argmax(axis=1)[:, None], axis=1)
    figures = {
        "n_rows": len(keys),
        "ndcg_at_5": float((ndcg * row_weights).sum() / (row_weights.sum() or 1.0)),
        "precision_at_1": float(np.average(firsts[:, 0], weights=scored.row_weights)),
        "micro_f1": float(f1_curve(np.ones_like(gains))[cut]),
    }
    return max(float(ranked[cut] + following[cut]) / 2, 1e-3), figures
