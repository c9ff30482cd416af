"""Turns the cells of any table into a data set."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._support.wording import excerpt
from scantly.io._columns import Column, choose_columns, tags_by_name
from scantly.io._dataset import Dataset, features_of
from scantly.io._names import TEXT_NAMES
from scantly.io._numbers import decimal_mark, to_numbers
from scantly.io._source import Source
from scantly.io._tags import TagSplitter, as_seen, as_text, presence


class Cells(NamedTuple):
    """Some rows of a table: its columns by name, and each row's line in the file."""

    columns: dict[str, Sequence[Any]]
    lines: Sequence[int]

    def column(self, name: str) -> Sequence[Any]:
        """Records need not all have the same keys."""
        return self.columns.get(name) or [None] * len(self.lines)


def rows_at_a_time(width: int) -> int:
    """The first of these pieces decides the layout, so it is generous."""
    return max(100, min(50_000, 500_000 // max(1, width)))


class TableReader:
    """`unit` is what messages call a row's place."""

    def __init__(self, source: Source, unit: str = "line") -> None:
        self._source, self._layout, self._unit = source, source.layout, unit
        self._decimal, self._splitter = source.options.decimal, TagSplitter(source)
        self._number_names: list[str] | None = None

    def read(self, pieces: Iterable[Cells], has_header: bool = True) -> Iterator[Dataset]:
        source, layout = self._source, self._layout
        for cells in pieces:
            known = set(layout.setdefault("columns", []))
            new = [Column(*pair) for pair in cells.columns.items() if pair[0] not in known]
            layout["columns"] += [column.name for column in new]
            if known:
                self._consider_new_keys(new)
            else:
                layout["header"] = has_header
                choose_columns(source, new)
            text = {name: list(map(as_seen, cells.column(name))) for name in layout["text_columns"]}
            numbers, number_names = self._numbers(cells)
            ids = layout["id_column"] and list(map(as_text, cells.column(layout["id_column"])))
            keep_apart = source.like.get("separate_texts") and not number_names
            X = text if keep_apart else features_of(text, numbers, number_names)
            yield source.dataset(X, [*text, *number_names], ids=ids, **self._tags(cells))

    def _consider_new_keys(self, new: list[Column]) -> None:
        source = self._source
        if not self._layout["tag_columns"] and source.options.tag_columns is None:
            for column in tags_by_name(source, new)[:1]:
                self._layout["tag_columns"] = [column.name]
                source.note(f"Tags: column {excerpt(column.name)}.")
        for column in new:
            if column.plain in TEXT_NAMES:
                source.note(f"Not used: {excerpt(column.name)}, which the first records lack.")

    def _error(self, cells: Cells, name: str, row: int, cause: str) -> Exception:
        found = f"{excerpt(name)} is {excerpt(cells.column(name)[row])}"
        return self._source.error(f"{found}, {cause}", cells.lines[row], self._unit)

    def _tags(self, cells: Cells) -> dict[str, Any]:
        names = self._layout["tag_columns"]
        if not names:
            return {"tags": [[] for _ in cells.lines]}
        if not self._layout["tag_flags"]:
            return {"tags": self._splitter.split([cells.column(name) for name in names])}
        flags = [list(map(presence, cells.column(name))) for name in names]
        for name, column in zip(names, flags, strict=True):
            if None in column:
                raise self._error(cells, name, column.index(None), "but a tag must be 0 or 1")
        return {"Y": sp.csr_matrix(np.array(flags, dtype=np.uint8).T), "tag_names": names}

    def _numbers(self, cells: Cells) -> tuple[NDArray | None, list[str]]:
        columns = self._layout["number_columns"]
        if not columns:
            return None, []
        decimal = self._decimal or self._find_decimal(cells, columns)
        blocks, names = [], []
        for name in columns:
            block = to_numbers(cells.column(name), decimal)
            if (slips := np.flatnonzero(np.isinf(block).any(axis=1))).size:
                cause = (
                    f"not a finite number (with {decimal!r} as the decimal mark) like the rest of "
                    "its column. Correct it, or see `number_columns=` and `decimal=`"
                )
                raise self._error(cells, name, slips[0], cause)
            blocks.append(block)
            width = block.shape[1]
            names += [name] if width == 1 else [f"{name}[{place}]" for place in range(width)]
        if self._number_names not in (None, names):
            raise self._source.error("its lists of numbers change in length", cells.lines[0])
        self._number_names = names
        return np.hstack(blocks), names

    def _find_decimal(self, cells: Cells, columns: list[str]) -> str:
        self._decimal, doubtful = decimal_mark([*chain(*map(cells.column, columns))])
        if self._decimal == ",":
            self._source.note("Numbers have decimal commas; see `decimal=`.")
        # "1.234" is in doubt only where semicolons hint at a country with decimal commas.
        if doubtful and ("," in doubtful or self._layout.get("separator") == ";"):
            name = next(name for name in columns if doubtful in cells.column(name))
            cause = "where the mark could be decimal or part thousands. Pass `decimal=` '.' or ','"
            raise self._error(cells, name, list(cells.column(name)).index(doubtful), cause)
        if doubtful:
            self._decimal = "."
        return self._decimal or "."
