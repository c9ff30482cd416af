"""Turns each library's predictions into the best five tags of each row, and their scores."""

from typing import Any

import numpy as np

K = 5
Ranking = tuple[np.ndarray, np.ndarray]


def best_of(scores: np.ndarray) -> Ranking:
    tags = np.argpartition(scores, -K, axis=1)[:, -K:]
    best = np.take_along_axis(scores, tags, axis=1)
    order = np.argsort(-best, axis=1)
    return np.take_along_axis(tags, order, axis=1), np.take_along_axis(best, order, axis=1)


def from_pairs(rows: list[list[tuple[int, float]]]) -> Ranking:
    tags, scores = np.zeros((len(rows), K), int), np.zeros((len(rows), K))
    for index, row in enumerate(rows):
        pairs = sorted(row, key=lambda pair: -pair[1])[:K]
        pairs += [(tag, -1e9) for tag in range(2 * K) if tag not in dict(pairs)]
        tags[index], scores[index] = zip(*pairs[:K], strict=True)
    return tags, scores


def to_pairs(X: Any) -> list[list[tuple[int, float]]]:
    pairs = list(zip(X.indices.tolist(), X.data.tolist(), strict=True))
    return [pairs[X.indptr[row] : X.indptr[row + 1]] for row in range(X.shape[0])]
