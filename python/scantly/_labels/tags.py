"""Reads Y in any of its forms, and writes predictions back in that form."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat
from numbers import Real
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._labels.suspicion import MisreadWarning, suspicion, warn_of_lists
from scantly._support.frames import as_cells, column_names, is_missing
from scantly._support.validation import as_csr

Form = Literal["lists", "dense", "sparse", "frame"]


@dataclass(frozen=True)
class Tags:
    """Which rows have which tags."""

    matrix: Any
    """Canonical CSR of float64 ones, with a column for each of `names`."""
    names: NDArray
    """Sorted and distinct."""
    form: Form
    columns: NDArray | None = None
    """The names in a DataFrame's own order."""
    doubted: bool = False
    """Whether reading them already drew a warning."""

    @property
    def unnamed(self) -> bool:
        """Whether the tags are only column numbers."""
        return self.form in ("dense", "sparse")

    def warn_if_suspect(self) -> None:
        """Warn if lists of names look misread. A matrix declares its tags, so it cannot be."""
        if self.form == "lists" and not self.doubted:
            counts = zip(self.names.tolist(), self.matrix.getnnz(axis=0).tolist(), strict=True)
            if doubt := suspicion(dict(counts), self.matrix.shape[0]):
                remedy = "Check that y holds a list of tags for each row."
                warnings.warn(f"{doubt} {remedy}", MisreadWarning, stacklevel=2)

    def named(self, names: Iterable[Any]) -> "Tags":
        """The same matrix with `names` for its columns, which are then sorted."""
        columns = name_array(names)
        if len(columns) != self.matrix.shape[1]:
            raise ValueError(
                f"Y has {self.matrix.shape[1]} columns, but {len(columns)} tags are named."
            )
        ordered, places = np.unique(columns, return_inverse=True)
        if len(ordered) < len(columns):
            twice = ordered[np.bincount(places) > 1].tolist()[0]
            raise ValueError(f"The tag {twice!r} names more than one column. Rename or merge them.")
        matrix = ones_at(self.matrix.indptr, places[self.matrix.indices], len(ordered))
        return replace(self, matrix=matrix, names=ordered, columns=columns)

    def onto(self, names: NDArray) -> tuple[Any, NDArray]:
        """The matrix with a column for each of `names`, then one for each other tag in use.

        Those others are returned too.
        """
        if np.array_equal(names, self.names):
            return self.matrix, self.names[:0]
        places = positions(self.names, names)
        others = (places < 0) & (self.matrix.getnnz(axis=0) > 0)
        places[others] = len(names) + np.arange(others.sum())
        width = len(names) + int(others.sum())
        return ones_at(self.matrix.indptr, places[self.matrix.indices], width), self.names[others]


def ones_at(offsets: Any, indices: Any, width: int) -> Any:
    """Canonical CSR with ones at the given places, which may be unsorted or repeated."""
    parts = (np.ones(len(indices)), np.array(indices, dtype=np.int32), np.array(offsets))
    matrix = sp.csr_matrix(parts, shape=(len(offsets) - 1, width))
    matrix.sum_duplicates()
    matrix.data[:] = 1.0
    return matrix


def positions(wanted: Any, names: NDArray) -> NDArray:
    """The place of each wanted tag in `names`, or -1."""
    places = {name: place for place, name in enumerate(names.tolist())}
    wanted = wanted.tolist() if isinstance(wanted, np.ndarray) else wanted
    return np.fromiter(map(places.get, wanted, repeat(-1)), np.intp, len(wanted))


def name_array(names: Iterable[Any]) -> NDArray:
    """Strings as objects, so that no length is imposed on them; numbers as numbers."""
    names = list(names)
    strings = [name for name in names if isinstance(name, str)]
    if len(strings) == len(names):
        return np.array([str.__str__(name) for name in names], dtype=object)
    for name in names:
        if not isinstance(name, str | Real | np.bool_):
            raise TypeError(f"A tag must be a string or a number, not {name!r}.")
        if not isinstance(name, str) and not -(2**63) <= float(name) < 2**63:
            raise ValueError(f"Y contains {name!r}, which is no tag: NaN, infinity or too large.")
    if strings:
        number = next(name for name in names if not isinstance(name, str))
        raise TypeError(
            f"The tags mix strings and numbers, such as {strings[0]!r} and {number!r}. "
            "Convert them to one kind."
        )
    array = np.array(names)
    return array.astype(np.int64) if (array == array.astype(np.int64)).all() else array


def read_tags(Y: Any, n_rows: int | None = None) -> Tags:
    """Parse a 0/1 matrix or one collection of tags a row, and check the number of rows."""
    tags = _read(Y)
    if n_rows is not None and tags.matrix.shape[0] != n_rows:
        raise ValueError(
            f"X has {n_rows} rows, but Y has {tags.matrix.shape[0]}. Give one entry of Y a row."
        )
    return tags


def require_some(counts: NDArray) -> None:
    if not counts.any():
        raise ValueError("Y has no tags at all in the rows that count. Tag at least one row.")


def _read(Y: Any) -> Tags:
    if Y is None:
        raise ValueError("A tagger requires y to be passed, but the target y is None.")
    if sp.issparse(Y):
        return _from_matrix(as_csr(Y, "Y"), "sparse")
    if hasattr(Y, "columns"):
        return _from_frame(Y)
    if hasattr(Y := as_cells(Y), "__array__"):
        Y = np.asarray(Y)
        if Y.dtype.kind == "c":
            raise ValueError("Complex data not supported: Y must hold tags, or 0 and 1.")
        if Y.ndim not in (1, 2):
            raise ValueError(f"Y must have one or two dimensions, but its shape is {Y.shape}.")
        if Y.ndim == 2 and Y.dtype.kind in "biuf":
            return _from_matrix(Y, "dense")
        Y = Y.tolist()
    if isinstance(Y, str | bytes | Mapping | set | frozenset) or not isinstance(Y, Iterable):
        raise TypeError(
            f"Y must be a 0/1 matrix or a list with the tags of each row, not a {type(Y).__name__}."
        )
    rows = list(Y)
    matrix = _as_rectangle(rows)
    matrix = flags_with_gaps(rows, 0) if matrix is None else matrix
    return _from_lists(rows) if matrix is None else _from_matrix(matrix, "dense")


def _as_rectangle(rows: list[Any]) -> NDArray | None:
    """Rectangular lists of numbers, if they are meant as a matrix and not as tag ids."""
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return None
    if len({len(row) for row in rows}) > 1 or not len(rows[0]) or isinstance(rows[0][0], str):
        return None
    try:
        matrix = np.array(rows)
    except ValueError:
        return None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        return None
    zeros, ones = (matrix == 0).sum(axis=1), (matrix == 1).sum(axis=1)
    # Ids would not repeat in a row, so a repeated 0 or 1 marks a matrix with a bad entry.
    repeats = max(zeros.max(), ones.max()) > 1
    return matrix if repeats or (zeros + ones == matrix.shape[1]).all() else None


def flags_with_gaps(rows: list[Any], filler: int) -> NDArray | None:
    """Lists of 0 and 1 as a matrix, in which `filler` fills the rows that are None or empty."""
    sequences = list | tuple | np.ndarray
    given = [place for place, row in enumerate(rows) if isinstance(row, sequences) and len(row)]
    flags = (isinstance(x, Real | np.bool_) and x in (0, 1) for at in given for x in rows[at])
    if not given or not all(flags):
        return None
    others = [row for row in rows if not (isinstance(row, sequences) or _is_blank(row))]
    widths = sorted({len(rows[place]) for place in given})
    # Ids would not repeat in a row, and lists of two would not differ in order alone.
    kinds = {tuple(rows[place]) for place in given} if widths == [2] else set()
    if others or not (widths[-1] > 2 or kinds - {(0, 1)}):
        return None
    if len(widths) > 1:
        raise ValueError(f"y's lists of 0 and 1 differ in length: {widths[0]} and {widths[-1]}.")
    matrix = np.full((len(rows), widths[0]), filler, dtype=np.int8)
    matrix[given] = [rows[place] for place in given]
    return matrix


def _from_matrix(Y: Any, form: Form) -> Tags:
    matrix = Y if sp.issparse(Y) else sp.csr_matrix(Y, dtype=np.float64)
    given = matrix.data == 1
    bad = np.flatnonzero(~given & (matrix.data != 0))
    if bad.size:
        row = np.searchsorted(matrix.indptr, bad[0], side="right") - 1
        value = str(matrix.data[bad[0]]).replace("nan", "NaN").replace("inf", "infinity")
        raise ValueError(
            f"Y must hold only 0 and 1, but row {row}, column {matrix.indices[bad[0]]} has "
            f"{value}. Write 0 for a tag that is absent or unknown; give tag ids as sets."
        )
    offsets = np.concatenate([[0], np.cumsum(given)])[matrix.indptr]
    return Tags(ones_at(offsets, matrix.indices[given], Y.shape[1]), np.arange(Y.shape[1]), form)


def _from_frame(Y: Any) -> Tags:
    try:
        values = np.asarray(Y).astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            "A DataFrame given as Y must have a column of 0 and 1 for each tag. For a column of "
            'tag lists, pass that column alone, as in Y["tags"].'
        ) from None
    return _from_matrix(values, "frame").named(column_names(Y) or ())


def _is_blank(value: Any) -> bool:
    """A missing value, or what the csv module makes of an empty cell."""
    return not value.strip() if isinstance(value, str) else is_missing(value)


def _tags_of(row: Any) -> Any:
    if isinstance(row, list | tuple | set | frozenset):
        return row
    if isinstance(row, Mapping):
        raise TypeError(f"A row of Y must be a list or a set of tags, not the mapping {row!r}.")
    if isinstance(row, Iterable) and not isinstance(row, str | bytes):
        return list(row)
    return () if _is_blank(row) else (row,)


def _from_lists(rows: list[Any]) -> Tags:
    doubted, rows = warn_of_lists(rows), [_tags_of(row) for row in rows]
    flat = list(chain.from_iterable(rows))
    try:
        distinct = set(flat)
    except TypeError as error:
        raise TypeError(f"A tag must be a string or a number ({error}).") from None
    names = np.sort(name_array(distinct))
    offsets = np.cumsum([0, *map(len, rows)])
    matrix = ones_at(offsets, positions(flat, names), len(names))
    return Tags(matrix, names, "lists", doubted=doubted)


def write_tags(
    offsets: NDArray, indices: NDArray, names: NDArray, form: Form, columns: NDArray | None
) -> Any:
    """Each row's chosen tags, in the form that Y had. Lists keep the order of `indices`."""
    if form == "lists":
        chosen = names[indices].tolist()
        return [chosen[start:stop] for start, stop in pairwise(offsets.tolist())]
    matrix = ones_at(offsets, indices, len(names)).astype(np.int64)
    if form == "sparse":
        return matrix
    if form == "dense" or columns is None:
        return matrix.toarray()
    values = matrix[:, positions(columns, names)].toarray()
    try:
        import pandas as pd
    except ImportError:
        return values
    return pd.DataFrame(values, columns=columns)
