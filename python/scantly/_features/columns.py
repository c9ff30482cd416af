"""Reads X: texts, a matrix, a table whose columns are of several kinds, or records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import Column, Names, Rows, dense
from scantly._features.kinds import KINDS, Sample, first_cell, has_text, read_texts
from scantly._modelfile.schema import Array, Record
from scantly._support.frames import as_cells, column_names
from scantly._support.validation import Matrix, check_features

# A sparse matrix may be this wide however few of its columns are in use.
_ALWAYS_KEPT = 10_000
# A stored model that claims more numbers in one cell would fill the memory with their names.
_WIDEST_CELL = 2**22


def as_table(X: Any) -> dict[str, Any] | None:
    """The columns by name, if X has any. A single record's cells become columns of one."""
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = {name: [row.get(name) for row in X] for name in {key: 0 for row in X for key in row}}
    # SciPy's dictionary of keys is a mapping too.
    names = list(X) if isinstance(X, Mapping) and not sp.issparse(X) else column_names(X)
    if names is None:
        return None
    if len(set(map(str, names))) < len(names) or not names:
        raise ValueError(f"X must have columns with distinct names, but they are {names}.")
    table = {str(name): as_cells(X[name]) for name in names}
    return {
        name: [column] if isinstance(column, str) or not hasattr(column, "__len__") else column
        for name, column in table.items()
    }


@dataclass(frozen=True)
class Columns(Record, stored_as="columns"):
    """What X was in training, and so must be later. Only a table's columns have names."""

    form: Literal["text", "matrix", "table"]
    kind_of: dict[str, str] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)
    """How many numbers each of a table's cells becomes."""
    width: int = 0
    """A matrix's number of columns."""
    used: Annotated[NDArray, Array("i", "used columns")] | None = None
    """The only columns that are read, where training left most of a sparse matrix's empty."""

    @classmethod
    def of(cls, X: Any) -> "Columns":
        table = as_table(X)
        if table is None:
            none = isinstance(X, list | tuple) and not X
            return cls("text" if none or has_text(X) else "matrix")
        self = cls("table")
        for name, cells in table.items():
            sample = Sample(cells, first_cell(cells), has_text(cells), len(table) == 1)
            self.kind_of[name] = next(
                kind for kind in reversed(KINDS) if KINDS[kind].accepts(sample)
            )
            self.widths[name] = KINDS[self.kind_of[name]].width(sample)
        return cls("matrix") if column_names(X) and self._is_all("numbers") else self

    def _is_all(self, kind: str) -> bool:
        return set(self.kind_of.values()) == {kind}

    def _check_state(self) -> None:
        if not all(0 <= width <= _WIDEST_CELL for width in self.widths.values()):
            raise ValueError("a column's width is out of range")

    def _places(self) -> dict[str, list[list[str]]]:
        """The table's columns that go into each of `Rows.columns`."""
        places: dict[str, list[list[str]]] = {}
        for name in sorted(self.kind_of, key=lambda name: [*KINDS].index(self.kind_of[name])):
            kind = KINDS[self.kind_of[name]]
            own = places.setdefault(kind.among or self.kind_of[name], [])
            if kind.merged and own and KINDS[self.kind_of[own[0][0]]].merged:
                own[0].append(name)
            else:
                own.append([name])
        return places

    def names(self, of_matrix: Sequence[str] | None = None) -> Names:
        if self.form == "text":
            return {"text": [["text"]]}
        if self.form == "matrix":
            used = range(self.width) if self.used is None else self.used.tolist()
            return {"numbers": [[f"x{at}" if of_matrix is None else of_matrix[at] for at in used]]}
        return {
            kind: [[name for name in names for _ in range(self.widths[name])] for names in places]
            for kind, places in self._places().items()
        }

    def read(self, X: Any) -> Rows:
        """The rows of X, unless it is a matrix, which is checked as scikit-learn does it."""
        table, names = as_table(X), list(self.kind_of)
        if self.form == "text":
            if sp.issparse(X) or (table is not None and len(table) > 1):
                raise TypeError("This model was trained on a list of texts, so X must be one too.")
            column = X if table is None else next(iter(table.values()))
            return Rows.of([read_texts(column, "X", numbers_too=False)])
        if table is None and len(names) == 1 and self._is_all("text") and has_text(X):
            table = {names[0]: X}
        if table is None and self._is_all("numbers") and np.shape(X)[1:] == (len(names),):
            table = dict(zip(names, np.asarray(dense(X)).T, strict=True))
        if absent := [name for name in names if name not in (table or {})]:
            raise ValueError(
                f"X must be a table with the columns of training, but it lacks {absent}."
            )
        return self._from_table(table or {})

    def _from_table(self, table: dict[str, Any]) -> Rows:
        read: dict[str, Column] = {
            name: KINDS[kind].read(table[name], f"Column {name!r} of X", self.widths[name])
            for name, kind in self.kind_of.items()
        }
        lengths = {name: len(column) for name, column in read.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of X differ in length: {lengths}.")

        def merged(names: list[str]) -> Column:
            return np.hstack([read[name] for name in names]) if names[1:] else read[names[0]]

        return Rows({kind: list(map(merged, places)) for kind, places in self._places().items()})


def used_columns(X: Matrix) -> NDArray | None:
    """None, unless a few high indices would make every table of features mostly empty."""
    if not sp.issparse(X) or X.shape[1] <= _ALWAYS_KEPT or not X.nnz:
        return None
    used = np.unique(X.indices) if X.shape[1] > X.nnz else np.flatnonzero(np.bincount(X.indices))
    return used.astype(np.int64) if 2 * len(used) < X.shape[1] else None


def narrowed(X: Matrix, used: NDArray | None) -> Matrix:
    """SciPy's own indexing would allocate for every column."""
    if used is None:
        return X
    X = sp.csr_matrix(X)
    places = np.searchsorted(used, X.indices).clip(max=len(used) - 1)
    kept = used[places] == X.indices
    offsets = np.append(0, kept.cumsum())[X.indptr]
    return sp.csr_matrix((X.data[kept], places[kept], offsets), (X.shape[0], len(used)))


def read_rows(
    estimator: Any, X: Any, *, reset: bool, gaps: bool = False, narrow: bool = False
) -> Rows:
    """With `reset`, records on the estimator what kind of X this is; otherwise holds X to that."""
    if isinstance(X, str | bytes):
        raise TypeError("X must be a list of texts, not one string. Put it in a list: [text].")
    if isinstance(X, Iterable) and not (hasattr(X, "__len__") or hasattr(X, "columns")):
        X = list(X)
    X = as_cells(X)
    if reset:
        estimator._columns_in_ = Columns.of(X)
        for name in ("feature_names_in_", "n_features_in_"):
            vars(estimator).pop(name, None)
    if estimator._columns_in_.form != "matrix":
        if reset and (names := list(estimator._columns_in_.kind_of)):
            estimator.feature_names_in_ = np.array(names, dtype=object)
            estimator.n_features_in_ = len(names)
        return estimator._columns_in_.read(X)
    if has_text(X) and as_table(X) is None:
        raise TypeError("This model was trained on a matrix of numbers, but X holds text.")
    matrix = check_features(estimator, X, reset=reset, gaps=gaps)
    if reset:
        used = used_columns(matrix) if narrow else None
        estimator._columns_in_ = Columns("matrix", width=matrix.shape[1], used=used)
    return Rows.of(matrices=[narrowed(matrix, estimator._columns_in_.used)])


def as_one_row(x: Any) -> Any:
    """One text, record or vector as an X with one row."""
    if isinstance(x, str):
        return [x]
    if sp.issparse(x):
        return x.reshape(1, -1) if x.ndim == 1 else x
    if hasattr(x, "iloc") and not hasattr(x, "columns"):
        return x.to_frame().T.infer_objects()
    x = as_cells(x)
    return x if as_table(x) or has_text(x) or np.ndim(x) != 1 else np.asarray(x)[None]
