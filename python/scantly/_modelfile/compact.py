"""Narrow forms for large float32 matrices.

A fit rounds its matrices to one of these forms, and a file takes the form only if it loses nothing.
So a loaded model gives exactly the scores of the one that was saved.
"""

import numpy as np
from numpy.typing import NDArray

from scantly._support.memory import require_memory

_GREATEST_LEVEL = 127
_ROWS_A_STEP = 2048
_ROWS_TO_TRY = 8


def levels_of(X: NDArray) -> NDArray:
    """Each row's direction, in int8."""
    levels = np.empty(X.shape, np.int8)
    for start in range(0, len(X), _ROWS_A_STEP):
        some = X[start : start + _ROWS_A_STEP]
        greatest = np.abs(some).max(axis=1, keepdims=True).clip(min=1e-30)
        levels[start : start + _ROWS_A_STEP] = np.rint(some / greatest * _GREATEST_LEVEL)
    return levels


def directions_of(levels: NDArray) -> NDArray:
    """Float32 rows of length 1, or of zeros. The sums are exact, so any machine gives the same."""
    require_memory(4 * levels.size, "Keeping the sentence vectors", "Use a larger machine.")
    squares = np.einsum("ij,ij->i", levels, levels, dtype=np.int64)
    return levels / np.sqrt(squares.clip(min=1)).astype(np.float32)[:, None]


def rounded_directions(X: NDArray) -> NDArray:
    """Rows of length 1, which a file stores in a byte for each value."""
    return directions_of(levels_of(X))


def rounded_halves(X: NDArray) -> NDArray:
    """Float32 values, which a file stores in two bytes each."""
    return X.astype(np.float16).astype(np.float32)


def narrowed(X: NDArray) -> NDArray:
    """`X` in int8 or float16 if `widened` gives it back, and otherwise itself."""
    if X.dtype != np.float32 or X.ndim != 2 or not X.size or not X.flags.c_contiguous:
        return X
    with np.errstate(all="ignore"):
        for narrow in (levels_of, lambda some: some.astype(np.float16)):
            if np.array_equal(widened(narrow(X[:_ROWS_TO_TRY])), X[:_ROWS_TO_TRY]):
                whole = narrow(X)
                if np.array_equal(widened(whole), X):
                    return whole
    return X


def widened(narrow: NDArray) -> NDArray:
    if narrow.ndim != 2 or narrow.dtype not in (np.int8, np.float16):
        raise ValueError("a compact matrix is of the wrong type")
    return directions_of(narrow) if narrow.dtype == np.int8 else narrow.astype(np.float32)
