"""The table of column kinds: which columns each accepts, how it reads them, and its block."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import Column, Fitted, Rows
from scantly._features.categories import fit_categories, look_like_categories
from scantly._features.numbers import fit_numbers
from scantly._support.frames import CategoryCells, is_missing
from scantly._support.runtime import Job
from scantly._support.validation import as_matrix

# In days: a year, a week and a day.
_CYCLES = np.array([365.2425, 7, 1])


class Sample(NamedTuple):
    """A training column, as a kind sees it."""

    cells: Any
    first: Any
    """The first cell that is not missing."""
    has_text: bool
    alone: bool
    """Whether the table has no other column."""


@dataclass(frozen=True)
class ColumnKind:
    accepts: Callable[[Sample], bool]
    read: Callable[[Any, str, int], Column]
    """From the cells, what messages call the column, and its width."""
    fit: Callable[[Rows, int, str | None, Job], Fitted] | None = None
    """The block for one of its columns, under a scaling. Text has its forms in `BlockCache`."""
    width: Callable[[Sample], int] = lambda _: 1
    among: str | None = None
    """The kind among whose columns it is put, once it is read, and whose block it then gets."""
    merged: bool = False
    """Whether it shares one matrix with the other such columns."""


def _cells(column: Any) -> list[Any]:
    listed = np.asarray(column, dtype=object).tolist() if hasattr(column, "dtype") else column
    return [None if is_missing(cell) else cell for cell in listed]


def has_text(column: Any) -> bool:
    if sp.issparse(column) or getattr(getattr(column, "dtype", None), "kind", "O") in "biufcM":
        return False
    return isinstance(column, Iterable) and any(isinstance(cell, str) for cell in column)


def first_cell(column: Any) -> Any:
    return next((cell for cell in column if not is_missing(cell)), None)


def read_texts(column: Any, name: str, width: int = 1, *, numbers_too: bool = True) -> list[str]:
    if type(column) is list and set(map(type, column)) == {str}:
        return column.copy()
    texts = _cells(column)
    for row, cell in enumerate(texts):
        if not (cell is None or isinstance(cell, str) or (numbers_too and isinstance(cell, Real))):
            raise TypeError(f"{name} must hold strings, but row {row} is a {type(cell).__name__}.")
    return ["" if cell is None else str(cell) for cell in texts]


def _read_numbers(column: Any, name: str, width: int, *, vectors: bool = False) -> NDArray:
    """A matrix with a row for each cell."""
    values = np.asarray(column) if hasattr(column, "dtype") else None
    shape = (width,) if vectors else ()
    try:
        if values is None or values.dtype == object:
            gap = np.full(shape, np.nan)
            values = np.array([gap if cell is None else cell for cell in _cells(column)])
        if values.dtype.kind in "mMc" or (len(values) and values.shape[1:] != shape):
            raise TypeError(f"it holds {values.dtype} of shape {values.shape[1:]}")
        values = values.astype(np.float64).reshape(len(values), width)
    except (TypeError, ValueError) as error:
        wanted = f"vectors of {width} numbers" if vectors else "numbers, dates or text"
        raise TypeError(f"{name} must hold {wanted} ({error}). Convert or drop it.") from None
    if values.size:
        as_matrix(values, name, gaps=True)
    return values


def _read_vectors(column: Any, name: str, width: int) -> NDArray:
    of_one_record = isinstance(first_cell(column), Real)
    return _read_numbers([column] if of_one_record else column, name, width, vectors=True)


def _read_dates(column: Any, name: str, width: int) -> NDArray:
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


def _has_categories(column: Sample) -> bool:
    if not column.has_text:
        return isinstance(column.cells, CategoryCells)
    return not column.alone and look_like_categories([str(c or "") for c in _cells(column.cells)])


def _is_plain(column: Sample) -> bool:
    return not (column.has_text or isinstance(column.cells, CategoryCells))


KINDS = {
    "text": ColumnKind(lambda column: column.has_text, read_texts),
    "categories": ColumnKind(_has_categories, read_texts, fit_categories),
    "numbers": ColumnKind(_is_plain, _read_numbers, fit_numbers, merged=True),
    "dates": ColumnKind(
        lambda one: _is_plain(one) and isinstance(one.first, datetime.date | np.datetime64),
        _read_dates,
        width=lambda _: 1 + 2 * len(_CYCLES),
        among="numbers",
        merged=True,
    ),
    "vectors": ColumnKind(
        lambda column: _is_plain(column) and np.ndim(column.first) > 0,
        _read_vectors,
        width=lambda column: len(column.first),
        among="numbers",
    ),
}
"""A column is of the last kind that accepts it. Stored row hashes depend on this order."""
