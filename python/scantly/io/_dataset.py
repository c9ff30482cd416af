"""What the readers return."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp

# A range stands for names that are only numbers, of which a header may claim millions.
Names = Sequence[str] | range


class Dataset:
    """The rows of a file, as `read` and `read_batches` return them.

    Attributes
    ----------
    X : ndarray, CSR matrix, list of str or dict
        A float64 matrix of shape (n_rows, n_features), in which a missing value is NaN; or one
        string a row, with several text columns joined by line breaks; or, where text and numbers
        are mixed, a dict from each column's name to its values. `Tagger` takes all of them.
    tags : list of list of str
        The tags of each row.
    rejected : list of list of str
        For each row, the tags that the file says are wrong for it. `Tagger.fit` takes them.
    Y : CSR matrix of shape (n_rows, n_tags)
        The same tags as 0 and 1, with columns in the order of `tag_names`.
    tag_names : list of str
        In the file's order if it declares its tags, and otherwise sorted.
    feature_names : list of str
        The names of the columns behind `X`.
    ids : list of str or None
        Each row's id, if the file has a column of them.
    lines : list of int or None
        Where each row starts in the file, counted from 1: its line in text, or its row in a sheet
        or in Parquet. None for ARFF, LIBSVM and the Extreme Classification Repository's format.
    origin : dict
        What else it takes to find the rows again. It has, where they apply: `encoding`; `sheet`;
        `header_lines`, counted as `lines` are; and `dialect`, the arguments of `csv.reader`.
    aside : dict
        The text of each of `hint_columns` and `rule_columns`, by the column's name.
    notes : list of str
        What the reader chose or left out, a sentence each.
    layout : dict
        The format, header, columns, separators and index base, as plain values. Pass it, or the
        data set itself, as `like` to read another file in the same way.
    """

    # For pickles from before these were kept.
    lines: list[int] | None = None
    origin: dict[str, Any] = {}  # noqa: RUF012
    aside: dict[str, list[str]] = {}  # noqa: RUF012
    # A table's raw cells by column, which only `read_sheet` keeps.
    cells: dict[str, Sequence[Any]] = {}  # noqa: RUF012

    def __init__(
        self,
        X: Any,
        *,
        feature_names: Names,
        tags: list[list[str]] | None = None,
        Y: Any = None,
        tag_names: Names = (),
        ids: list[str] | None = None,
        notes: list[str],
        layout: dict[str, Any],
        rejected: list[list[str]] | None = None,
        lines: list[int] | None = None,
        origin: dict[str, Any] | None = None,
        aside: dict[str, list[str]] | None = None,
    ) -> None:
        self.aside = aside or {}
        self.lines, self.origin = lines, {} if origin is None else origin
        self.X, self.ids, self.notes, self.layout = X, ids, notes, layout
        self._feature_names = feature_names
        # The tags come as lists or as a matrix with names. The other form is made on demand.
        self._lists, self._matrix, self._tag_names = tags, Y, tag_names
        if rejected is not None:
            self.rejected = rejected

    def __len__(self) -> int:
        return self._matrix.shape[0] if self._lists is None else len(self._lists)

    def __repr__(self) -> str:
        n_tags = len(self._tag_names if self._lists is None else self.tag_names)
        features = "text" if isinstance(self.X, list) else f"{len(self._feature_names):,} features"
        return f"<Dataset: {len(self):,} rows, {features}, {n_tags:,} tags>"

    @cached_property
    def feature_names(self) -> list[str]:
        return list(map(str, self._feature_names))

    @cached_property
    def tag_names(self) -> list[str]:
        if self._lists is None:
            return list(map(str, self._tag_names))
        names = sorted(set(chain.from_iterable(self._lists)))
        numbered = all(name.isdecimal() and len(name) < 19 for name in names)
        return sorted(names, key=int) if numbered else names

    @cached_property
    def tags(self) -> list[list[str]]:
        if self._lists is not None:
            return self._lists
        return tag_lists(self._matrix, self._tag_names)

    @cached_property
    def rejected(self) -> list[list[str]]:
        return [[] for _ in range(len(self))]

    @cached_property
    def Y(self) -> Any:
        if self._lists is None:
            return self._matrix.astype(np.int32)
        columns = {name: column for column, name in enumerate(self.tag_names)}
        indices = np.array([columns[tag] for row in self._lists for tag in row], dtype=np.int32)
        offsets = np.cumsum([0, *map(len, self._lists)])
        parts = (np.ones(len(indices), dtype=np.int32), indices, offsets)
        return sp.csr_matrix(parts, shape=(len(self), len(columns))).sorted_indices()


def features_of(text: dict[str, list[str]], numbers: Any, number_names: Sequence[str]) -> Any:
    """`Dataset.X`, from text columns and a matrix."""
    if not text:
        return numbers
    if number_names:
        return text | dict(zip(number_names, numbers.T, strict=True))
    return ["\n".join(filter(None, row)) for row in zip(*text.values(), strict=True)]


def tag_lists(matrix: Any, names: Names) -> list[list[str]]:
    flat = [str(names[column]) for column in matrix.indices.tolist()]
    return [flat[start:stop] for start, stop in pairwise(matrix.indptr.tolist())]


def _take_rows(values: Any, rows: slice | list[int]) -> Any:
    if isinstance(values, dict):
        return {name: _take_rows(column, rows) for name, column in values.items()}
    if isinstance(values, list) and isinstance(rows, list):
        return [values[row] for row in rows]
    return None if values is None else values[rows]


def _stack(pieces: Sequence[Any]) -> Any:
    first = pieces[0]
    if first is None or len(pieces) == 1:
        return first
    if isinstance(first, dict):
        return {name: _stack([piece[name] for piece in pieces]) for name in first}
    if isinstance(first, list):
        return list(chain.from_iterable(pieces))
    return sp.vstack(pieces, format="csr") if sp.issparse(first) else np.concatenate(pieces)


def join(parts: Sequence[Dataset], rows: slice | list[int] | None = None) -> Dataset:
    """Parts of one file as one data set, or only some `rows` of that."""

    def gather(attribute: str) -> Any:
        whole = _stack([getattr(part, attribute) for part in parts])
        return whole if rows is None else _take_rows(whole, rows)

    last = parts[-1]
    return Dataset(
        gather("X"),
        feature_names=last._feature_names,
        tags=gather("_lists"),
        Y=gather("_matrix"),
        tag_names=last._tag_names,
        ids=gather("ids"),
        notes=last.notes,
        layout=last.layout,
        lines=gather("lines"),
        origin=last.origin,
        aside=gather("aside"),
        rejected=gather("rejected") if any("rejected" in vars(part) for part in parts) else None,
    )


def joined_cells(parts: Sequence[tuple[dict[str, Sequence[Any]], int]]) -> dict[str, Sequence[Any]]:
    """Pieces of a table and their lengths as one table. Records need not all have the same keys."""
    names = dict.fromkeys(name for table, _ in parts for name in table)
    return {name: [c for table, n in parts for c in table.get(name, [None] * n)] for name in names}


def in_batches(parts: Iterable[Dataset], size: int) -> Iterator[Dataset]:
    waiting: list[Dataset] = []
    for part in parts:
        waiting.append(part)
        if (n_rows := sum(map(len, waiting))) >= size:
            whole, full = [join(waiting)], n_rows - n_rows % size
            yield from (join(whole, slice(start, start + size)) for start in range(0, full, size))
            waiting = [join(whole, slice(full, None))] if full < n_rows else []
    if waiting:
        yield join(waiting)
