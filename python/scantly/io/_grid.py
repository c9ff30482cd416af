"""Rows of cells as people lay them out: a title, a header, empty rows, a footer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from scantly.io._cells import as_text
from scantly.io._dataset import Dataset
from scantly.io._exports import survey_header
from scantly.io._footer import Banner, without_footer
from scantly.io._header import (
    Row,
    column_names,
    columns_of,
    find_header,
    header_rows,
    is_subheading,
    title_length,
    width_of,
)
from scantly.io._ours import our_columns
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


class _Ours:
    """Keeps the columns that an earlier copy added out of sight, while the rest is laid out."""

    def __init__(self, top: list[Row]) -> None:
        width = max((len(cells) for _, cells in top), default=0)
        headers = [(line, column_names(c)) for line, c in top[:30] if "suggested" in str(c)]
        for line, names in [*headers, (0, _numbered(width))]:
            below = columns_of([cells for at, cells in top if at > line], width)
            found = our_columns(dict(zip(names, below, strict=False)))
            self.line, self.names = line, {names.index(name): name for name in found}
            if found:
                break
        self.width = max(self.names, default=-1) + 1
        self._hidden: dict[int, dict[int, Any]] = {}

    def hide(self, row: Row) -> Row:
        line, cells = row
        if self.names:
            self._hidden[line] = {p: cells[p] for p in self.names if p < len(cells)}
            shown = ["" if p in self.names else cell for p, cell in enumerate(cells)]
            cells = Banner(shown) if isinstance(cells, Banner) else shown
        return line, cells

    def show(self, row: Row) -> Row:
        hidden = self._hidden.pop(row[0], None)
        return (row[0], [hidden.get(*pair) for pair in enumerate(row[1])]) if hidden else row


def read_grid(source: Source, rows: Iterator[Row], separator: str = "") -> Iterator[Dataset]:
    ours = _Ours(top := top_of(rows))
    top, rows = top_of(map(ours.hide, top)), map(ours.hide, rows)
    if not top:
        return
    unit = "line" if separator else "row"
    if (position := find_header(source, top, ours.line)) is None:
        span = slice(start := title_length(top) if source.options.header is None else 0, start)
        names = _numbered(max(ours.width, *(width_of(cells) for _, cells in top)))
        source.note("It has no header, so its columns are called 1, 2, ...; see `header=`.")
    else:
        header, span = survey_header(top, position) or header_rows(source, top, position)
        span = slice(span.start, span.stop + is_subheading(top[span.stop :]))
        # A sheet may hold remarks to the right. In text, such cells betray an unquoted separator.
        is_even = all(len(cells) == len(header) for _, cells in top[span.stop :])
        others = [width_of(cells) for _, cells in top[span.stop :] if is_even or not separator]
        width = max([width_of(header), ours.width, *others])
        names = column_names([ours.names.get(*pair) for pair in enumerate(_padded(header, width))])
    if span.start:
        source.note(f"The table starts on {unit} {top[span.start][0]}; what is above is skipped.")
    if len(headers := [cells for _, cells in top[span]]) > 1:
        source.note(f"The header has {len(headers)} rows; see `header=`.")
    source.origin["header_lines"] = [line for line, _ in top[span]]
    body = (row for row in chain(top[span.stop :], rows) if row[1] not in headers)
    filled = (row for row in body if not (is_empty(row[1]) or _is_rule(row[1])))
    data = _evened(source, without_footer(source, filled, len(names)), len(names), separator)
    yield from TableReader(source, unit).read(_pieces(map(ours.show, data), names), bool(headers))


def _numbered(width: int) -> list[str]:
    return [str(place + 1) for place in range(width)]


def _padded(cells: Sequence[Any], width: int) -> Sequence[Any]:
    return cells if len(cells) == width else [*cells, *[None] * width][:width]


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
        yield line, _padded(cells, width)


def _pieces(rows: Iterator[Row], names: list[str]) -> Iterator[Cells]:
    while piece := list(islice(rows, rows_at_a_time(len(names)))):
        lines, cells = zip(*piece, strict=True)
        yield Cells(dict(zip(names, zip(*cells, strict=True), strict=True)), lines)
