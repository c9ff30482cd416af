"""Narrow forms for large arrays.

A file takes a form only if it loses nothing, so a loaded model gives exactly the scores of the one
that was saved. A fit rounds its two largest matrices, so that they have such a form.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.memory import require_memory
from scantly._support.runtime import batches

_GREATEST_LEVEL = 127
_ROWS_A_STEP = 2048
_ROWS_TO_TRY = 8
_FEWEST_VALUES = 4096
# A float16 from 0 to 1 leaves its two highest bits clear, so this keeps four bits of the fraction.
_DROPPED_BITS = 6


def _levels_of(X: NDArray) -> list[NDArray]:
    """Each row's direction, in int8."""
    levels = np.empty(X.shape, np.int8)
    for rows in batches(len(X), _ROWS_A_STEP):
        greatest = np.abs(X[rows]).max(axis=1, keepdims=True).clip(min=1e-30)
        levels[rows] = np.rint(X[rows] / greatest * _GREATEST_LEVEL)
    return [levels]


def _directions_of(levels: NDArray) -> NDArray:
    """The sums are exact, so any machine gives the same."""
    squares = np.einsum("ij,ij->i", levels, levels, dtype=np.int64)
    return levels / np.sqrt(squares.clip(min=1)).astype(np.float32)[:, None]


def rounded_directions(X: NDArray) -> NDArray:
    """Float32 rows of length 1, or of zeros, which a file stores in a byte for each value."""
    return _directions_of(*_levels_of(X))


def _bytes_of(shares: NDArray) -> list[NDArray]:
    bits = shares.astype(np.float16).view(np.uint16) + 2 ** (_DROPPED_BITS - 1)
    return [(bits >> _DROPPED_BITS).astype(np.uint8)]


def _shares_of(codes: NDArray) -> NDArray:
    return (codes.astype(np.uint16) << _DROPPED_BITS).view(np.float16).astype(np.float32)


def rounded_shares(shares: NDArray) -> NDArray:
    """Values from 0 to 1 to within 3%, in float32, which a file stores in a byte each."""
    return _shares_of(*_bytes_of(shares))


def _choices_of(values: NDArray) -> list[NDArray]:
    distinct, places = np.unique(values, return_inverse=True)
    return [distinct, places.astype(np.uint16)]


class _Form(NamedTuple):
    suits: Callable[[NDArray], bool]
    narrow: Callable[[NDArray], list[NDArray]]
    widen: Callable[..., NDArray]
    last_type: type
    """Of the last narrow array, which has the shape of the wide one."""


def _is_matrix(X: NDArray) -> bool:
    return X.dtype == np.float32 and X.ndim == 2


def _cast(wide: type, narrow: type) -> _Form:
    return _Form(
        lambda X: X.dtype == wide, lambda X: [X.astype(narrow)], lambda X: X.astype(wide), narrow
    )


_FORMS = {
    "directions": _Form(_is_matrix, _levels_of, _directions_of, np.int8),
    "shares": _Form(_is_matrix, _bytes_of, _shares_of, np.uint8),
    "choices": _Form(
        lambda X: X.dtype.kind == "U" and X.ndim == 1, _choices_of, np.take, np.uint16
    ),
    "float64": _cast(np.float64, np.float32),
    "int32": _cast(np.int32, np.uint16),
    "int64": _cast(np.int64, np.uint16),
}


def narrowed(X: NDArray) -> tuple[str, list[NDArray]] | None:
    """The name of a form that gives `X` back, and its arrays."""
    if X.size < _FEWEST_VALUES or not X.flags.c_contiguous:
        return None
    with np.errstate(all="ignore"):
        for name, form in _FORMS.items():
            first = X[:_ROWS_TO_TRY]
            if form.suits(X) and np.array_equal(form.widen(*form.narrow(first)), first):
                parts = form.narrow(X)
                if np.array_equal(form.widen(*parts), X):
                    return name, parts
    return None


def widened(name: str, parts: Sequence[NDArray]) -> NDArray:
    form = _FORMS.get(name)
    if not (form and parts and parts[-1].dtype == form.last_type):
        raise ValueError("a compact array is of the wrong type")
    needed = max(8, parts[0].itemsize) * parts[-1].size
    require_memory(needed, "The model", "Load it on a larger machine.")
    try:
        return form.widen(*parts)
    except (TypeError, IndexError):
        raise ValueError("a compact array has the wrong parts") from None
