"""Partitions for a cluster's workers to load: parts of public sets, and generated rows."""

from typing import Any

import numpy as np

from data import queries
from data.tagging.cooking import cooking

Part = tuple[Any, Any]
TEST = -1
"""The number of the part that holds the test rows."""

N_PUBLIC_PARTS = 8
TEXTS_A_PART, VECTORS_A_PART = 5_000, 25_000
_N_TAGS, _N_CLASSES, _WIDTH, _LABELLED_SHARE = 30, 20, 64, 0.002


def _share(X: list[Any], y: list[Any], number: int) -> Part:
    start, stop = (len(X) * at // N_PUBLIC_PARTS for at in (number, number + 1))
    return X[start:stop], y[start:stop]


def cooking_part(number: int) -> Part:
    data = cooking()
    if number == TEST:
        return data.X_test, data.named(data.Y_test)
    return _share(data.X, data.named(data.Y), number)


def banking_part(number: int) -> Part:
    data = queries.intents("banking77", 5)
    return (data.test, data.truth) if number == TEST else _share(*data.training, number)


def text_part(number: int) -> Part:
    """Forty words a row, of which a fifth come from the words of its two tags."""
    random = np.random.default_rng(number + 1)
    tags = random.integers(_N_TAGS, size=(TEXTS_A_PART, 2))
    own = np.repeat(tags, 4, axis=1) * 10 + random.integers(20, size=(TEXTS_A_PART, 8))
    words = random.permuted(np.hstack([own, random.integers(310, size=(len(own), 32))]), axis=1)
    texts = [" ".join(f"word{word}" for word in row) for row in words.tolist()]
    return texts, [sorted({f"tag{tag}" for tag in row}) for row in tags.tolist()]


def vector_part(number: int) -> Part:
    """Gaussian classes that overlap. In training, one row in 500 has its label."""
    centres = np.random.default_rng(0).normal(scale=0.45, size=(_N_CLASSES, _WIDTH))
    random = np.random.default_rng(number + 2)
    classes = random.integers(_N_CLASSES, size=VECTORS_A_PART)
    X = (centres[classes] + random.normal(size=(VECTORS_A_PART, _WIDTH))).astype(np.float32)
    shown = (random.random(VECTORS_A_PART) < _LABELLED_SHARE) | (number == TEST)
    return X, np.where(shown, classes, -1)
