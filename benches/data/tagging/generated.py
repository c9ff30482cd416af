"""Generated rows, for measuring how time and memory grow."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from data.split import Split
from scantly._labels.tags import ones_at

_FEATURES, _PER_ROW, _TAGS = 2000, 50, 200
_WORDS = 200_000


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


def many_tags(n_tags: int, n_test: int = 5000) -> Split:
    """Two rows a tag, with two tags each. A tag has four words, and shares six with 49 others."""
    random, n_rows = np.random.default_rng(0), 2 * n_tags
    own = random.integers(_WORDS, size=(n_tags, 4))
    shared = random.integers(_WORDS, size=(n_tags // 50, 6))
    words = np.hstack([own, shared[np.arange(n_tags) % len(shared)]])
    draws = [random.permutation(n_tags) for _ in range(4)]
    tags = np.concatenate([*draws, random.integers(n_tags, size=2 * n_test)]).reshape(-1, 2)
    # Each row shows seven in ten of its tags' words, beside as many at random.
    columns = words[tags].reshape(len(tags), -1)
    noise = random.integers(_WORDS, size=(2, *columns.shape))
    columns = np.hstack([np.where(random.random(columns.shape) < 0.7, columns, noise[0]), noise[1]])
    X, Y = _flags(columns, _WORDS), _flags(tags, n_tags)
    return Split(X[:n_rows], Y[:n_rows], X[n_rows:], Y[n_rows:], [])


def _flags(columns: np.ndarray, width: int) -> Any:
    offsets = np.arange(len(columns) + 1) * columns.shape[1]
    return ones_at(offsets, columns.ravel(), width).astype(np.float32)
