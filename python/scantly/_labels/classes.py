"""Reads every form of `y` into classes and a boolean matrix of candidates."""

import math
import warnings
from collections.abc import Mapping, Set
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from scantly._labels.suspicion import warn_of_lists
from scantly._labels.tags import flags_with_gaps, positions
from scantly._support.frames import as_cells, column_names, is_missing
from scantly._support.memory import require_memory
from scantly._support.validation import as_csr, check_weights

_WIDEST_FIXED = 100
_COLLECTIONS = (Set, list, tuple, np.ndarray)


class Labels(NamedTuple):
    classes: NDArray
    candidates: NDArray
    """(rows, classes); all true for a row with no label."""
    labelled: NDArray
    """(rows,); false where `y` holds a marker, or a matrix row that rules nothing out."""
    from_matrix: bool = False
    saw_marker: bool = False
    """Whether `y` holds the `unlabeled` value itself."""

    def take(self, rows: NDArray) -> "Labels":
        """These rows, without the classes that only other rows name."""
        candidates, labelled = self.candidates[rows], self.labelled[rows]
        named = candidates[labelled].any(axis=0) | self.from_matrix
        kept = np.ascontiguousarray(candidates[:, named])
        return self._replace(classes=self.classes[named], candidates=kept, labelled=labelled)

    def among(self, classes: NDArray) -> NDArray:
        """The candidates with a column for each of `classes`, which may differ from y's own."""
        places = positions(classes, self.classes)
        candidates = np.repeat(~self.labelled[:, None], len(classes), axis=1)
        candidates[:, places >= 0] = self.candidates[:, places[places >= 0]]
        return candidates


def informative(candidates: NDArray) -> NDArray:
    """The rows that rule out at least one class."""
    return np.logical_not(candidates.all(axis=1))


def read_labels(y: Any, n_rows: int, unlabeled: Any) -> Labels:
    if not (unlabeled is None or isinstance(unlabeled, str | Real)):
        raise TypeError(f"unlabeled must be a number, a string or None, not {unlabeled!r}.")
    if y is None:
        raise ValueError("GAME requires y to be passed, but the target y is None.")
    if isinstance(y, str | bytes | Set | Mapping):
        raise TypeError(f"y must be a sequence with one entry a row, not a {type(y).__name__}.")
    names = column_names(y)
    y = _as_array(as_cells(y))
    if y.ndim not in (1, 2) or y.shape[0] != n_rows:
        raise ValueError(
            f"y has shape {y.shape}, but it needs one entry for each of {n_rows} rows."
        )
    if y.ndim == 2 and y.shape[1] == 1 and not sp.issparse(y):
        message = "A column-vector y was passed when a 1d array was expected; it was flattened."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        y = y[:, 0]
    if y.ndim == 2:
        return _read_matrix(y, names)
    if y.dtype.kind in "OU":
        warn_of_lists(y.tolist())
    if y.dtype.kind in "biufU":
        return _read_plain(y, unlabeled)
    entries = [None if _is_marker(entry, unlabeled) else entry for entry in y.tolist()]
    if (matrix := flags_with_gaps(entries, 1)) is not None:
        return _read_matrix(matrix, None)
    return _read_entries(y.tolist(), unlabeled)


def _as_array(y: Any) -> Any:
    if sp.issparse(y):
        return as_csr(y, "y")
    if not isinstance(y, list | tuple):
        if np.ma.isMaskedArray(y):
            return np.where(np.ma.getmaskarray(y), np.array(None), y.data.astype(object))
        return np.asarray(y)
    rows = all(isinstance(row, list | tuple | np.ndarray) for row in y)
    if rows and len({len(row) for row in y}) == 1 and len(y[0]) > 1:
        table = np.array(y, dtype=object)
        if table.ndim == 2 and _holds_flags(table):
            return table
    # NumPy would turn the -1 among strings into text, and equally long sets into a matrix.
    return np.fromiter(y, dtype=object, count=len(y))


def _holds_flags(values: NDArray) -> bool:
    if values.dtype.kind == "O":
        return all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in values.flat)
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def _read_matrix(y: Any, names: Any) -> Labels:
    if not _holds_flags(y.data if sp.issparse(y) else y):
        raise ValueError(
            "A two-dimensional y must hold only True and False (or 1 and 0), with a column for "
            "each class. To name each row's candidates instead, pass a list of sets."
        )
    _require_room(*y.shape)
    candidates = y.astype(bool).toarray() if sp.issparse(y) else y.astype(bool)
    empty = np.flatnonzero(~candidates.any(axis=1))
    if empty.size:
        raise ValueError(
            f"Row {empty[0]} of y has an empty candidate set. For a row with no label, "
            "mark every class as a candidate."
        )
    classes = np.arange(y.shape[1]) if names is None else class_array(list(names))
    classes, order = np.unique(classes, return_index=True)
    if len(classes) < y.shape[1]:
        raise ValueError("The columns of y name the classes, so their names must differ.")
    candidates = np.ascontiguousarray(candidates[:, order])
    return Labels(classes, candidates, informative(candidates), from_matrix=True)


def _read_plain(y: NDArray, unlabeled: Any) -> Labels:
    values, codes = np.unique(y, return_inverse=True)
    marker = np.array([_is_marker(value, unlabeled) for value in values.tolist()], dtype=bool)
    missing = marker | (values != values)
    if y.dtype.kind == "U" and unlabeled is not None:
        # What NumPy makes of NaN in an array of strings.
        missing |= (values == "nan") | (np.char.strip(values) == "")
    classes = values[~missing]
    if y.dtype.kind == "f":
        _check_whole(classes.tolist())
    _require_room(len(y), len(classes))
    labelled = ~missing[codes]
    candidates = (codes[:, None] == np.flatnonzero(~missing)) | ~labelled[:, None]
    return Labels(classes, candidates, labelled, saw_marker=bool(marker.any()))


def _read_entries(entries: list[Any], unlabeled: Any) -> Labels:
    rows: list[int] = []
    values: list[Any] = []
    saw_marker = False
    for row, entry in enumerate(entries):
        if entry is None:
            continue
        members = entry.ravel().tolist() if isinstance(entry, np.ndarray) else entry
        members = members if isinstance(members, _COLLECTIONS) else (members,)
        if not len(members):
            raise ValueError(
                f"Row {row} of y is an empty candidate set. Use None for a row with no label."
            )
        for member in members:
            member = member.item() if isinstance(member, np.generic) else member
            marker = _is_marker(member, unlabeled)
            saw_marker |= marker
            if not (marker or is_missing(member) or (unlabeled is not None and _is_blank(member))):
                rows.append(row)
                values.append(member)
            elif len(members) > 1:
                raise ValueError(
                    f"Row {row} of y has {member!r}, which means no label, among its candidates."
                    + (" If that is a class, pass unlabeled=None." if marker else "")
                )
    classes, codes = np.unique(class_array(values), return_inverse=True)
    _require_room(len(entries), len(classes))
    labelled = np.zeros(len(entries), dtype=bool)
    labelled[rows] = True
    candidates = np.repeat(~labelled[:, None], len(classes), axis=1)
    candidates[rows, codes] = True
    return Labels(classes, candidates, labelled, saw_marker=saw_marker)


def _is_marker(value: Any, unlabeled: Any) -> bool:
    if unlabeled is None or value is None or not isinstance(value, str | Real):
        return False
    return bool(value == (str(unlabeled) if isinstance(value, str) else unlabeled))


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def class_array(values: list[Any]) -> NDArray:
    kinds = {type(value): value for value in values}
    for value in kinds.values():
        if not isinstance(value, str | Real):
            raise ValueError(
                f"Unknown label type: y holds {value!r}. Classes are strings or whole numbers."
            )
    texts = [value for value in kinds.values() if isinstance(value, str)]
    numbers = [value for value in kinds.values() if not isinstance(value, str)]
    if texts and numbers:
        raise ValueError(
            f"y mixes strings and numbers, such as {texts[0]!r} and {numbers[0]!r}. Use one kind, "
            "and None or the `unlabeled` value for a row with no label."
        )
    if not texts:
        _check_whole(list(set(values)))
    # Strings of fixed width would give every row the room of the longest.
    wide = texts and max(map(len, values)) > _WIDEST_FIXED
    return np.array(values, dtype=object if wide else None)


def _check_whole(numbers: list[Any]) -> None:
    for number in numbers:
        if not isinstance(number, Integral) and math.isinf(number):
            raise ValueError("Input y contains infinity. Use NaN for a row with no label.")
        if number != int(number) or not -(2**63) <= number < 2**63:
            raise ValueError(
                f"Unknown label type: continuous. y holds {number!r}, but classes are strings or "
                "whole numbers of up to 64 bits."
            )


def _require_room(n_rows: int, n_classes: int) -> None:
    what = f"A table of {n_rows:,} rows by {n_classes:,} classes"
    require_memory(3 * n_rows * n_classes, what, "Check that y holds classes, not identifiers.")


def check_learnable(labels: Labels, unlabeled: Any, *, has_expectations: bool) -> None:
    """Refuse labels that cannot tell two classes apart."""
    if any(map(_is_blank, labels.classes.tolist())):
        warnings.warn(
            "With unlabeled=None, an empty string in y is a class. If it means no label, use None.",
            stacklevel=5,
        )
    told = labels.candidates[informative(labels.candidates)].any(axis=0)
    if len(labels.classes) > 1 and (told.sum() > 1 or has_expectations):
        return
    named = labels.classes if len(labels.classes) < 2 else labels.classes[told]
    raise too_few_classes(named, "GAME needs examples of at least two classes.", labels, unlabeled)


def too_few_classes(named: NDArray, need: str, labels: Labels, unlabeled: Any) -> ValueError:
    found = "no labelled row that rules out a class"
    if len(named):
        found = f"only one class, {named.tolist()[0]!r}"
    hint = f" The value {unlabeled!r} was read as no label; if it is a class, pass unlabeled=None."
    return ValueError(f"y has {found}, and {need}{hint if labels.saw_marker else ''}")


def candidates_among(y: Any, n_rows: int, classes: NDArray, unlabeled: Any) -> NDArray:
    """y as rows × a fitted model's classes. A row whose class the model lacks has no candidate."""
    labels = read_labels(y, n_rows, unlabeled)
    if labels.from_matrix and not hasattr(y, "columns"):
        if len(labels.classes) != len(classes):
            raise ValueError(
                f"y has {len(labels.classes)} columns, but the model has {len(classes)} classes."
            )
        labels = labels._replace(classes=classes)
    return labels.among(classes)


def share_right(
    best: NDArray, y: Any, classes: NDArray, unlabeled: Any, sample_weight: Any
) -> float:
    """The share of labelled rows whose `best` class, given by its position, is a candidate."""
    candidates = candidates_among(y, len(best), classes, unlabeled)
    weights = check_weights(sample_weight, len(best)) * informative(candidates)
    if not weights.any():
        raise ValueError("y has no labelled row to score the predictions against.")
    return float(np.average(candidates[np.arange(len(best)), best], weights=weights))


def read_true_classes(y: Any, n_rows: int, name: str) -> tuple[NDArray, NDArray]:
    """The sorted classes, and each row's position among them."""
    labels = read_labels(y, n_rows, None)
    vague = np.flatnonzero(~labels.labelled | (labels.candidates.sum(axis=1) != 1))
    if vague.size:
        raise ValueError(
            f"{name} must hold the one true class of every row, but row {vague[0]} does not."
        )
    used = labels.candidates.any(axis=0)
    return labels.classes[used], labels.candidates[:, used].argmax(axis=1)
