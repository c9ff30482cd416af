"""Tables and columns of pandas, polars and Arrow, as plain values."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np


class CategoryCells(list[Any]):
    """The cells of a column whose type says that they are categories."""


def is_missing(value: Any) -> bool:
    """None, NaN or one of pandas' own missing values."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def column_names(table: Any) -> list[Any] | None:
    """None for anything but a frame. Arrow's `columns` holds the cells, and not their names."""
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return None if names is None else list(names)


def as_cells(column: Any) -> Any:
    """A library's column as an array if it is all numbers, or else as a list. Others pass."""
    if not hasattr(column, "to_numpy"):
        return column
    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        # A piece of an Arrow column.
        return column.to_pylist() if hasattr(column, "to_pylist") else column
    if series.dtype in (nw.Categorical, nw.Enum):
        return CategoryCells(series.to_list())
    # With gaps, whole numbers would become floats.
    whole = series.dtype.is_integer() or series.dtype == nw.Boolean
    if series.dtype.is_float() or (whole and not series.null_count()):
        return series.to_numpy()
    return series.to_list()
