"""Turns the cells of any table into a data set."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._support.wording import excerpt
from scantly.io._columns import TEXT_NAMES, Columns, choose_columns, tags_by_name
from scantly.io._dataset import Dataset
from scantly.io._numbers import decimal_mark, to_numbers
from scantly.io._options import Options, plain
from scantly.io._source import Source
from scantly.io._tags import TagSplitter, as_seen, as_text, presence


class Cells(NamedTuple):
    """Some rows of a table: its columns by name, and each row's line in the file."""

    columns: Columns
    lines: Sequence[int]

    def column(self, name: str) -> Sequence[Any]:
        """Records need not all have the same keys."""
        return self.columns.get(name) or [None] * len(self.lines)


def rows_at_a_time(width: int) -> int:
    """The first of these pieces decides the layout, so it is generous."""
    return max(100, min(50_000, 500_000 // max(1, width)))


def features_of(text: dict[str, list[str]], numbers: Any, number_names: Sequence[str]) -> Any:
    """`Dataset.X`, from text columns and a matrix."""
    if not text:
        return numbers
    if number_names:
        return text | dict(zip(number_names, numbers.T, strict=True))
    return ["\n".join(filter(None, row)) for row in zip(*text.values(), strict=True)]


class TableReader:
    """`unit` is what messages call a row's place. `separator` is that of a delimited file."""

    def __init__(
        self, source: Source, options: Options, format: str, unit: str = "line", separator: str = ""
    ) -> None:
        self._source, self._options, self._unit = source, options, unit
        self._layout: dict[str, Any] = {"format": format}
        self._separator, self._decimal = separator, options.decimal
        self._splitter = TagSplitter(source, options, self._layout)
        self._number_names: list[str] | None = None

    def read(self, pieces: Iterable[Cells], has_header: bool = True) -> Iterator[Dataset]:
        source, layout = self._source, self._layout
        for cells in pieces:
            if "columns" in layout:
                self._consider_new_keys(cells)
            else:
                layout |= choose_columns(source, self._options, cells.columns, has_header)
            text = {name: list(map(as_seen, cells.column(name))) for name in layout["text_columns"]}
            numbers, number_names = self._numbers(cells)
            ids = layout["id_column"] and list(map(as_text, cells.column(layout["id_column"])))
            keep_apart = self._options.like.get("separate_texts") and not number_names
            yield Dataset(
                text if keep_apart else features_of(text, numbers, number_names),
                feature_names=[*text, *number_names],
                **self._tags(cells),
                ids=ids,
                notes=source.notes,
                layout=layout,
            )

    def _consider_new_keys(self, cells: Cells) -> None:
        known = set(self._layout["columns"])
        new = {name: column for name, column in cells.columns.items() if name not in known}
        if new and not self._layout["tag_columns"] and self._options.tag_columns is None:
            found = tags_by_name(self._source, self._options, new, list(cells.columns))
            self._layout["tag_columns"] = found[:1]
        for name in new:
            self._layout["columns"].append(name)
            if name in self._layout["tag_columns"]:
                self._source.note(f"Tags: column {excerpt(name)}.")
            elif plain(name) in TEXT_NAMES:
                self._source.note(f"Not used: {excerpt(name)}, which the first records lack.")

    def _error(self, cells: Cells, name: str, row: int, cause: str) -> Exception:
        value = excerpt(cells.column(name)[row])
        return self._source.error(
            f"{excerpt(name)} is {value}, {cause}", cells.lines[row], self._unit
        )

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
            if isinstance(block, int):
                cause = (
                    f"not a finite number (with {decimal!r} as the decimal mark) like the rest of "
                    "its column. Correct it, or see `number_columns=` and `decimal=`"
                )
                raise self._error(cells, name, block, cause)
            blocks.append(block)
            width = block.shape[1]
            names += [name] if width == 1 else [f"{name}[{place}]" for place in range(width)]
        if self._number_names not in (None, names):
            raise self._source.error("its lists of numbers change in length", cells.lines[0])
        self._number_names = names
        return np.hstack(blocks), names

    def _find_decimal(self, cells: Cells, columns: list[str]) -> str:
        self._decimal, doubtful = decimal_mark(chain(*map(cells.column, columns)))
        if self._decimal == ",":
            self._source.note("Numbers have decimal commas; see `decimal=`.")
        # "1.234" is in doubt only where semicolons hint at a country with decimal commas.
        if doubtful and ("," in doubtful or self._separator == ";"):
            name = next(name for name in columns if doubtful in cells.column(name))
            cause = "where the mark could be decimal or part thousands. Pass `decimal=` '.' or ','"
            raise self._error(cells, name, list(cells.column(name)).index(doubtful), cause)
        if doubtful:
            self._decimal = "."
        return self._decimal or "."
