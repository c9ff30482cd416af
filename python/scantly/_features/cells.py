"""Reads one column of X: finds its kind, and turns its cells into text or numbers."""

import datetime
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._labels.tags import is_missing
from scantly._support.validation import as_matrix

# In days: a year, a week and a day.
_CYCLES = np.array([365.2425, 7, 1])
DATE_WIDTH = 1 + 2 * len(_CYCLES)


def _cells(column: Any) -> list[Any]:
    listed = np.asarray(column, dtype=object).tolist() if hasattr(column, "dtype") else column
    return [None if is_missing(cell) else cell for cell in listed]


def has_text(column: Any) -> bool:
    if sp.issparse(column) or getattr(getattr(column, "dtype", None), "kind", "O") in "biufcM":
        return False
    return isinstance(column, Iterable) and any(isinstance(cell, str) for cell in column)


def first_cell(column: Any) -> Any:
    return next((cell for cell in column if not is_missing(cell)), None)


def kind_of(column: Any) -> str:
    """The field of `Columns` that this column belongs in."""
    if has_text(column):
        return "text"
    if str(getattr(column, "dtype", "")) == "category":
        return "categories"
    first = first_cell(column)
    if isinstance(first, datetime.date | np.datetime64):
        return "dates"
    return "vectors" if np.ndim(first) else "numbers"


def read_texts(column: Any, name: str, *, numbers_too: bool = True) -> list[str]:
    if type(column) is list and set(map(type, column)) == {str}:
        return column.copy()
    texts = _cells(column)
    for row, cell in enumerate(texts):
        if not (cell is None or isinstance(cell, str) or (numbers_too and isinstance(cell, Real))):
            raise TypeError(f"{name} must hold strings, but row {row} is a {type(cell).__name__}.")
    return ["" if cell is None else str(cell) for cell in texts]


def read_numbers(column: Any, name: str, shape: tuple[int, ...] = ()) -> NDArray:
    """A matrix with a row for each cell, which holds a number or a vector of this `shape`."""
    values = np.asarray(column) if hasattr(column, "dtype") else None
    try:
        if values is None or values.dtype == object:
            gap = np.full(shape, np.nan)
            values = np.array([gap if cell is None else cell for cell in _cells(column)])
        if values.dtype.kind in "mMc" or (len(values) and values.shape[1:] != shape):
            raise TypeError(f"it holds {values.dtype} of shape {values.shape[1:]}")
        values = values.astype(np.float64).reshape(len(values), *(shape or (1,)))
    except (TypeError, ValueError) as error:
        wanted = f"vectors of {shape[0]} numbers" if shape else "numbers, dates or text"
        raise TypeError(f"{name} must hold {wanted} ({error}). Convert or drop it.") from None
    if values.size:
        as_matrix(np.where(np.isnan(values), 0, values), name)
    return values


def read_dates(column: Any, name: str) -> NDArray:
    """Each moment's day number, and its place in the year, the week and the day, as circles."""
    # The clock on the wall is what people's habits follow, so the zone is dropped.
    local = [c.replace(tzinfo=None) if isinstance(c, datetime.datetime) else c for c in column]
    try:
        moments = np.array(_cells(local), dtype="datetime64[s]")
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold dates, as it did in training ({error}).") from None
    days = ((moments - np.datetime64(0, "s")) / np.timedelta64(1, "D"))[:, None]
    angles = 2 * np.pi * (days % _CYCLES) / _CYCLES
    return np.hstack([days, np.sin(angles), np.cos(angles)])
