"""Cells to numbers, with either decimal mark. NaN is missing, and infinity is not a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import formats


def to_numbers(cells: Sequence[Any], decimal: str = ".") -> NDArray:
    """A column as a matrix, which is wide for embeddings."""
    first = next((cell for cell in cells if cell is not None), None)
    if not (isinstance(first, list) and first and all(type(x) in (int, float) for x in first)):
        return formats.read_numbers(cells, decimal=decimal)[:, None]
    values = np.full((len(cells), len(first)), np.inf)
    for row, cell in enumerate(cells):
        if cell is None or (isinstance(cell, list) and len(cell) == len(first)):
            values[row] = formats.read_numbers(cell or [None], decimal=decimal)
    return values


def holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether most filled cells are numbers. The few others are then reported as slips."""
    values = to_numbers(cells)
    slips = np.isinf(values) & np.isinf(to_numbers(cells, ","))
    return bool(values.shape[1] > 1 or 2 * slips.sum() < (~np.isnan(values)).sum())


def decimal_mark(cells: Sequence[Any]) -> tuple[str | None, str | None]:
    """The mark that some cell proves; or else None, and a cell that the two marks read apart."""
    with_point, with_comma = (formats.read_numbers(cells, decimal=mark) for mark in ".,")
    for place in np.flatnonzero(np.isinf(with_point) != np.isinf(with_comma)):
        return "," if np.isinf(with_point[place]) else ".", None
    apart = np.flatnonzero(np.isfinite(with_point) & (with_point != with_comma)).tolist()
    return None, max((cells[place] for place in apart), key=lambda cell: "," in cell, default=None)
