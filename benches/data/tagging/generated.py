"""Generated rows, for measuring how time and memory grow."""

from typing import Any

import numpy as np
import scipy.sparse as sp

_FEATURES, _PER_ROW, _TAGS = 2000, 50, 200


def banded_rows(n_rows: int, seed: int = 0) -> tuple[Any, Any]:
    """One feature from each of 50 bands. Each of the first five bands decides one tag."""
    random, band = np.random.default_rng(seed), _FEATURES // _PER_ROW
    columns = random.integers(band, size=(n_rows, _PER_ROW), dtype=np.int32)
    columns += np.arange(0, _FEATURES, band, dtype=np.int32)
    tags = columns[:, : _TAGS // band]
    X = sp.csr_matrix(
        (
            random.random(columns.size, np.float32),
            columns.ravel(),
            np.arange(n_rows + 1) * _PER_ROW,
        ),
        (n_rows, _FEATURES),
    )
    Y = sp.csr_matrix(
        (np.ones(tags.size), tags.ravel(), np.arange(n_rows + 1) * tags.shape[1]), (n_rows, _TAGS)
    )
    return X, Y


def short_texts(n_rows: int) -> tuple[list[str], list[set[int]]]:
    """Eight words a text, drawn by Zipf's law; two of them decide the tags."""
    words = np.random.default_rng(0).zipf(1.2, (n_rows, 8)) % 50_000
    texts = [" ".join(map("w{}".format, row)) for row in words.tolist()]
    return texts, [set(row) for row in (words[:, :2] % _TAGS).tolist()]
