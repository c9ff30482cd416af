"""Cells to numbers, with either decimal mark. NaN is missing, and infinity is not a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import formats

_ELLIPSES = ("...", "…")
ELIDED = (
    "cut short at '...', as NumPy and pandas print a long array. Save the file again with "
    "`.tolist()` of each array, or as Parquet"
)


def _items(cell: Any) -> Any:
    """The items of a list, which may be written as text, or else None."""
    if isinstance(cell, str) and (cell.rstrip()[-1:] in "])}" or cell[0] == "<"):
        return (found := formats.read_list(cell.strip())) and found.items
    return cell if isinstance(cell, list) else None


def is_elided(cell: Any) -> bool:
    return any(item in _ELLIPSES for item in _items(cell) or ())


def vector_length(cells: Sequence[Any]) -> int:
    """The length of the first list, in a column that opens with a list of numbers; or else 0."""
    for cell in cells:
        if items := _items(cell):
            values = formats.read_numbers(item for item in items if item not in _ELLIPSES)
            # A list of strings is text, even if they are digits.
            is_text = isinstance(cell, list) and isinstance(items[0], str)
            return 0 if is_text or np.isinf(values).any() else len(items)
        if items is None and not np.isnan(formats.read_numbers([cell])[0]):
            break
    return 0


def to_numbers(cells: Sequence[Any], decimal: str = ".", length: int = 0) -> NDArray:
    """A column as a matrix, which is wide for vectors of some `length`."""
    if not length:
        return formats.read_numbers(cells, decimal=decimal)[:, None]
    values = np.full((len(cells), length), np.inf)
    for row, (cell, items) in enumerate(zip(cells, map(_items, cells), strict=True)):
        if items and len(items) == length:
            values[row] = formats.read_numbers(items)
        elif items == [] or np.isnan(formats.read_numbers([cell])[0]):
            values[row] = np.nan
    return values


def holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether most filled cells are numbers. The few others are then reported as slips."""
    values = to_numbers(cells)
    slips = np.isinf(values) & np.isinf(to_numbers(cells, ","))
    return bool(2 * slips.sum() < (~np.isnan(values)).sum() or vector_length(cells))


def decimal_mark(cells: Sequence[Any]) -> tuple[str | None, str | None]:
    """The mark that some cell proves; or else None, and a cell that the two marks read apart."""
    with_point, with_comma = (formats.read_numbers(cells, decimal=mark) for mark in ".,")
    for place in np.flatnonzero(np.isinf(with_point) != np.isinf(with_comma)):
        return "," if np.isinf(with_point[place]) else ".", None
    apart = np.flatnonzero(np.isfinite(with_point) & (with_point != with_comma)).tolist()
    return None, max((cells[place] for place in apart), key=lambda cell: "," in cell, default=None)
