"""Reads X: texts, a matrix, a table whose columns are of several kinds, or records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp

from scantly._features import cells
from scantly._features.block import Names, Rows
from scantly._features.categories import look_like_categories
from scantly._modelfile.schema import Record
from scantly._support.validation import check_features


def _as_table(X: Any) -> dict[str, Any] | None:
    """The columns by name, if X has any. A single record's cells become columns of one."""
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        X = {name: [row.get(name) for row in X] for name in {key: 0 for row in X for key in row}}
    # SciPy's dictionary of keys is a mapping too.
    if sp.issparse(X) or not (isinstance(X, Mapping) or hasattr(X, "columns")):
        return None
    names = list(X) if isinstance(X, Mapping) else list(X.columns)
    if len(set(map(str, names))) < len(names) or not names:
        raise ValueError(f"X must have columns with distinct names, but they are {names}.")
    table = {str(name): X[name] for name in names}
    return {
        name: [column] if isinstance(column, str) or not hasattr(column, "__len__") else column
        for name, column in table.items()
    }


@dataclass(frozen=True)
class Columns(Record, stored_as="columns"):
    """What X was in training, and so must be later. Only a table's columns have names."""

    kind: Literal["text", "matrix", "table"]
    text: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    vectors: dict[str, int] = field(default_factory=dict)
    """The length of each column's vectors."""
    width: int = 0
    """A matrix's number of columns."""

    @classmethod
    def of(cls, X: Any) -> "Columns":
        table = _as_table(X)
        if table is None:
            none = isinstance(X, list | tuple) and not X
            return cls("text" if none or cells.has_text(X) else "matrix")
        self = cls("table")
        for name, column in table.items():
            kind = cells.kind_of(column)
            if kind == "text" and len(table) > 1:
                texts = cells.read_texts(column, f"Column {name!r} of X")
                kind = "categories" if look_like_categories(texts) else kind
            if kind == "vectors":
                self.vectors[name] = len(cells.first_cell(column))
            else:
                getattr(self, kind).append(name)
        return cls("matrix") if hasattr(X, "columns") and self.numbers == [*table] else self

    def names(self, of_matrix: Any = None) -> Names:
        if self.kind == "text":
            return Names(["text"], [], [])
        if self.kind == "matrix":
            named = map("x{}".format, range(self.width)) if of_matrix is None else of_matrix
            return Names([], [], [list(named)])
        plain = self.numbers + [name for name in self.dates for _ in range(cells.DATE_WIDTH)]
        vectors = [[name] * length for name, length in self.vectors.items()]
        return Names(self.text, self.categories, [plain] * bool(plain) + vectors)

    def read(self, X: Any) -> Rows:
        """The rows of X, unless it is a matrix, which each model checks in its own way."""
        table = _as_table(X)
        if self.kind == "text":
            if sp.issparse(X) or (table is not None and len(table) > 1):
                raise TypeError("This model was trained on a list of texts, so X must be one too.")
            column = X if table is None else next(iter(table.values()))
            return Rows([cells.read_texts(column, "X", numbers_too=False)], [], [])
        names = [*self.text, *self.categories, *self.numbers, *self.dates, *self.vectors]
        if table is None and len(names) == 1 and self.text and cells.has_text(X):
            table = {names[0]: X}
        if table is None and names == self.numbers and np.shape(X)[1:] == (len(names),):
            table = dict(zip(names, (X.toarray() if sp.issparse(X) else np.asarray(X)).T))  # noqa: B905
        if absent := [name for name in names if name not in (table or {})]:
            raise ValueError(
                f"X must be a table with the columns of training, but it lacks {absent}."
            )
        return self._from_table({name: (table or {})[name] for name in names})

    def _from_table(self, table: dict[str, Any]) -> Rows:
        for name in self.vectors:
            if isinstance(cells.first_cell(table[name]), Real):
                table[name] = [table[name]]
        lengths = {name: len(column) for name, column in table.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of X differ in length: {lengths}.")
        named = {name: (column, f"Column {name!r} of X") for name, column in table.items()}
        plain = [cells.read_numbers(*named[name]) for name in self.numbers]
        plain += [cells.read_dates(*named[name]) for name in self.dates]
        vectors = [cells.read_numbers(*named[name], (n,)) for name, n in self.vectors.items()]
        return Rows(
            [cells.read_texts(*named[name]) for name in self.text],
            [cells.read_texts(*named[name]) for name in self.categories],
            [np.hstack(plain), *vectors] if plain else vectors,
        )


def read_rows(estimator: Any, X: Any, *, reset: bool, gaps: bool = False) -> Rows:
    """With `reset`, records on the estimator what kind of X this is; otherwise holds X to that."""
    if isinstance(X, str | bytes):
        raise TypeError("X must be a list of texts, not one string. Put it in a list: [text].")
    if isinstance(X, Iterable) and not (hasattr(X, "__len__") or hasattr(X, "columns")):
        X = list(X)
    if reset:
        estimator._columns_in_ = Columns.of(X)
        for name in ("feature_names_in_", "n_features_in_"):
            vars(estimator).pop(name, None)
    if estimator._columns_in_.kind != "matrix":
        if reset and (table := _as_table(X)):
            estimator.feature_names_in_ = np.array(list(table), dtype=object)
            estimator.n_features_in_ = len(table)
        return estimator._columns_in_.read(X)
    if cells.has_text(X) and _as_table(X) is None:
        raise TypeError("This model was trained on a matrix of numbers, but X holds text.")
    matrix = check_features(estimator, X, reset=reset, gaps=gaps)
    if reset:
        estimator._columns_in_ = Columns("matrix", width=matrix.shape[1])
    return Rows([], [], [matrix])


def as_one_row(x: Any) -> Any:
    """One text, record or vector as an X with one row."""
    if isinstance(x, str):
        return [x]
    if sp.issparse(x):
        return x.reshape(1, -1) if x.ndim == 1 else x
    if hasattr(x, "to_frame") and not hasattr(x, "columns"):
        return x.to_frame().T.infer_objects()
    return x if _as_table(x) or cells.has_text(x) or np.ndim(x) != 1 else np.asarray(x)[None]
