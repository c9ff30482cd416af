"""Rows of cells as people lay them out: a title, a header, empty rows, a footer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from scantly.io._cells import as_text
from scantly.io._dataset import Dataset
from scantly.io._footer import without_footer
from scantly.io._header import (
    Row,
    column_names,
    find_header,
    header_rows,
    is_units,
    title_length,
    width_of,
)
from scantly.io._source import Source
from scantly.io._table import Cells, TableReader, rows_at_a_time

TOP = 200
EMPTY_TEXT = ("",)
"""The row that a one-column file writes as "": a row of data, unlike an empty line."""
_RULE = re.compile(r":?[-=]{3,}[-=+:]*")


def is_empty(cells: Sequence[Any]) -> bool:
    return cells is not EMPTY_TEXT and not any(map(as_text, cells))


def top_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows that are not empty."""
    return list(islice((row for row in rows if not is_empty(row[1])), TOP))


def _is_rule(cells: Sequence[Any]) -> bool:
    """A line drawn with dashes, as under the header of a table from Markdown or psql."""
    is_wide = len(cells) > 1 or "-+-" in as_text(cells[0])
    return is_wide and all(map(_RULE.fullmatch, filter(None, map(as_text, cells))))


def read_grid(source: Source, rows: Iterator[Row], separator: str = "") -> Iterator[Dataset]:
    top = top_of(rows)
    if not top:
        return
    unit = "line" if separator else "row"
    position, source.origin["header_lines"] = find_header(source, top), []
    if position is None:
        headers, body = [], top[title_length(top) if source.options.header is None else 0 :]
        if len(body) < len(top):
            source.note(f"The data starts on {unit} {body[0][0]}; what is above is skipped.")
        names = [str(place + 1) for place in range(max(width_of(cells) for _, cells in top))]
        source.note("It has no header, so its columns are called 1, 2, ...; see `header=`.")
    else:
        header, span = header_rows(source, top, position)
        headers, body = [cells for _, cells in top[span]], top[span.stop :]
        source.origin["header_lines"] = [line for line, _ in top[span]]
        # A sheet may hold remarks to the right. In text, such cells betray an unquoted separator.
        is_even = all(len(cells) == len(header) for _, cells in body)
        others = [width_of(cells) for _, cells in body if is_even or not separator]
        width = max([width_of(header), *others])
        names = column_names([*header, *[None] * width][:width])
        if span.start:
            source.note(f"The header is on {unit} {top[span][0][0]}; what is above is skipped.")
        if is_units(body):
            source.note(f"The units on {unit} {body.pop(0)[0]} are skipped.")
    filled = (row for row in chain(body, rows) if not (is_empty(row[1]) or _is_rule(row[1])))
    data = without_footer(source, (row for row in filled if row[1] not in headers), len(names))
    pieces = _pieces(_evened(source, data, len(names), separator), names)
    yield from TableReader(source, unit).read(pieces, has_header=bool(headers))


def _evened(source: Source, rows: Iterator[Row], width: int, separator: str) -> Iterator[Row]:
    """Rows of exactly `width` cells."""
    for line, cells in rows:
        if len(cells) > width and separator and not is_empty(cells[width:]):
            raise source.error(
                f"the row has {width_of(cells)} cells, but the table has {width} columns. Put "
                f"quotes around a cell that holds {separator!r}, or see `separator=` and `header=`",
                line,
            )
        if len(cells) < width and separator:
            source.note(f"Rows that end early are filled with empty cells, as on line {line}.", 20)
        yield line, cells if len(cells) == width else [*cells, *[None] * width][:width]


def _pieces(rows: Iterator[Row], names: list[str]) -> Iterator[Cells]:
    while piece := list(islice(rows, rows_at_a_time(len(names)))):
        lines, cells = zip(*piece, strict=True)
        yield Cells(dict(zip(names, zip(*cells, strict=True), strict=True)), lines)
