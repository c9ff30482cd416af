"""Cells to numbers, with either decimal mark. NaN is missing, and infinity is not a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import formats

ELIDED = (
    "cut short at '...', as NumPy and pandas print a long array. Save the file again with "
    "`.tolist()` of each array, or as Parquet"
)


def to_numbers(cells: Sequence[Any], decimal: str = ".", length: int = 0) -> NDArray:
    """A column as a matrix, which is wide for vectors of some `length`."""
    if not length:
        return formats.read_numbers(cells, decimal=decimal)[:, None]
    values = np.empty((len(cells), length))
    formats.read_vectors(cells, values)
    return values


def holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether most filled cells are numbers. The few others are then reported as slips."""
    values = to_numbers(cells)
    slips = np.isinf(values) & np.isinf(to_numbers(cells, ","))
    return bool(2 * slips.sum() < (~np.isnan(values)).sum() or formats.vector_length(cells))


def decimal_mark(cells: Sequence[Any]) -> tuple[str | None, str | None]:
    """The mark that some cell proves; or else None, and a cell that the two marks read apart."""
    with_point, with_comma = (formats.read_numbers(cells, decimal=mark) for mark in ".,")
    for place in np.flatnonzero(np.isinf(with_point) != np.isinf(with_comma)):
        return "," if np.isinf(with_point[place]) else ".", None
    apart = np.flatnonzero(np.isfinite(with_point) & (with_point != with_comma)).tolist()
    return None, max((cells[place] for place in apart), key=lambda cell: "," in cell, default=None)
