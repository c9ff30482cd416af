"""Reads the tagger's X: strings, a matrix, or a table of text and number columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._labels.tags import is_missing
from scantly._support.validation import Matrix, as_matrix, check_features


@dataclass(frozen=True)
class Rows:
    texts: list[list[str]]
    """One list a text column."""
    numbers: Matrix | None
    """Those from a table may hold NaN."""

    def __len__(self) -> int:
        return len(self.texts[0]) if self.numbers is None else self.numbers.shape[0]

    def take(self, rows: NDArray) -> "Rows":
        texts = [[column[row] for row in rows.tolist()] for column in self.texts]
        return Rows(texts, None if self.numbers is None else self.numbers[rows])


def _values(column: Any) -> list[Any]:
    return (
        np.asarray(column, dtype=object).tolist() if hasattr(column, "__array__") else list(column)
    )


def _has_text(column: Any) -> bool:
    if sp.issparse(column) or getattr(getattr(column, "dtype", None), "kind", "O") in "biufc":
        return False
    return isinstance(column, Iterable) and any(isinstance(cell, str) for cell in column)


def _as_table(X: Any) -> dict[str, Any] | None:
    if not (isinstance(X, Mapping) or hasattr(X, "columns")):
        return None
    names = list(X) if isinstance(X, Mapping) else list(X.columns)
    if len(set(map(str, names))) < len(names) or not names:
        raise ValueError(f"X must have columns with distinct names, but they are {names}.")
    table = {str(name): X[name] for name in names}
    for name, column in table.items():
        if isinstance(column, str) or not hasattr(column, "__len__"):
            raise TypeError(f"Column {name!r} of X must be a sequence with one value a row.")
    return table


def _texts(column: Any, name: str, *, numbers_too: bool) -> list[str]:
    texts = _values(column)
    for row, cell in enumerate(texts):
        if isinstance(cell, str):
            continue
        if not (is_missing(cell) or (numbers_too and isinstance(cell, Real))):
            raise TypeError(f"{name} must hold strings, but row {row} is a {type(cell).__name__}.")
        texts[row] = "" if is_missing(cell) else str(cell)
    return texts


def _numbers(table: dict[str, Any], names: list[str]) -> NDArray:
    columns = []
    for name in names:
        cells = table[name]
        if isinstance(cells, list) or np.asarray(cells[:1]).dtype.kind == "O":
            cells = [np.nan if is_missing(cell) else cell for cell in _values(cells)]
        try:
            if np.asarray(cells).dtype.kind in "mMc" or np.ndim(cells) != 1:
                raise TypeError(f"it holds {np.asarray(cells).dtype}")
            columns.append(np.asarray(cells, dtype=np.float64))
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"Column {name!r} of X must hold numbers or text ({error}). Convert or drop it."
            ) from None
        as_matrix(np.where(np.isnan(columns[-1]), 0, columns[-1])[:, None], f"Column {name!r} of X")
    return np.column_stack(columns)


def _describe(X: Any, table: dict[str, Any] | None) -> dict[str, Any]:
    if table is None:
        return {"kind": "text" if _has_text(X) else "matrix"}
    text = [name for name, column in table.items() if _has_text(column)]
    if not text and not isinstance(X, Mapping):
        return {"kind": "matrix"}
    return {"kind": "table", "text": text, "numbers": [name for name in table if name not in text]}


def read_rows(estimator: Any, X: Any, *, reset: bool) -> Rows:
    """With `reset`, records on the estimator what kind of X this is; otherwise holds X to that."""
    if isinstance(X, str | bytes):
        raise TypeError("X must be a list of texts, not one string. Put it in a list: [text].")
    table = _as_table(X)
    if table is None and isinstance(X, Iterable) and not hasattr(X, "__len__"):
        X = list(X)
    if reset:
        estimator._input_ = _describe(X, table)
        for name in ("feature_names_in_", "n_features_in_"):
            vars(estimator).pop(name, None)
    expected = estimator._input_
    if expected["kind"] == "matrix":
        if _has_text(X) and table is None:
            raise TypeError("This Tagger was trained on a matrix of numbers, but X holds text.")
        return Rows([], check_features(estimator, X, reset=reset))
    if expected["kind"] == "text":
        if sp.issparse(X) or (table is not None and len(table) > 1):
            raise TypeError("This Tagger was trained on a list of texts, so X must be one too.")
        column = X if table is None else next(iter(table.values()))
        return Rows([_texts(column, "X", numbers_too=False)], None)
    if table is None and len(expected["text"]) == 1 and not expected["numbers"] and _has_text(X):
        table = {expected["text"][0]: X}
    if table is None and not expected["text"] and np.shape(X)[1:] == (len(expected["numbers"]),):
        columns = (X.toarray() if sp.issparse(X) else np.asarray(X)).T
        table = dict(zip(expected["numbers"], columns, strict=True))
    if reset and table is not None:
        estimator.feature_names_in_ = np.array(list(table), dtype=object)
        estimator.n_features_in_ = len(table)
    return _from_table(table or {}, expected["text"], expected["numbers"])


def _from_table(table: dict[str, Any], text: list[str], numbers: list[str]) -> Rows:
    absent = [name for name in text + numbers if name not in table]
    if absent:
        raise ValueError(f"X must be a table with the columns of training, but it lacks {absent}.")
    lengths = {name: len(table[name]) for name in text + numbers}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns of X differ in length: {lengths}.")
    texts = [_texts(table[name], f"Column {name!r} of X", numbers_too=True) for name in text]
    return Rows(texts, _numbers(table, numbers) if numbers else None)


def as_one_row(x: Any) -> Any:
    """One text, record or vector as an X with one row."""
    if isinstance(x, str):
        return [x]
    if sp.issparse(x):
        return x.reshape(1, -1) if x.ndim == 1 else x
    if hasattr(x, "columns"):
        return x
    if isinstance(x, Mapping):
        return {name: cell if np.ndim(cell) else [cell] for name, cell in x.items()}
    if hasattr(x, "to_frame"):
        return x.to_frame().T.infer_objects()
    return x if _has_text(x) or np.ndim(x) != 1 else np.asarray(x)[None]
