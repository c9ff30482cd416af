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


def _find_ours(top: list[Row]) -> tuple[int, dict[int, str]]:
    """The line that names the columns of an earlier copy, or else 0; and those by their places."""
    width = max((len(cells) for _, cells in top), default=0)
    headers = [(line, column_names(cells)) for line, cells in top[:30] if "suggested" in str(cells)]
    for line, names in [*headers, (0, _numbered(width))]:
        below = columns_of([cells for at, cells in top if at > line], width)
        if found := our_columns(dict(zip(names, below, strict=False))):
            return line, {names.index(name): name for name in found}
    return 0, {}


def read_grid(source: Source, rows: Iterator[Row], separator: str = "") -> Iterator[Dataset]:
    our_line, ours = _find_ours(top := top_of(rows))
    least_width, whole = max(ours, default=-1) + 1, {}

    def without_ours(row: Row) -> Row:
        """They must not sway what is taken for a header, an empty row or a footer."""
        whole[row[0]] = row[1]
        shown = ["" if place in ours else cell for place, cell in enumerate(row[1])]
        return row[0], Banner(shown) if isinstance(row[1], Banner) else shown

    if ours:
        top, rows = top_of(map(without_ours, top)), map(without_ours, rows)
    if not top:
        return
    unit = "line" if separator else "row"
    if (position := find_header(source, top, our_line)) is None:
        span = slice(start := title_length(top) if source.options.header is None else 0, start)
        names = _numbered(max(least_width, *(width_of(cells) for _, cells in top)))
        source.note("It has no header, so its columns are called 1, 2, ...; see `header=`.")
    else:
        header, span = survey_header(top, position) or header_rows(source, top, position)
        span = slice(span.start, span.stop + is_subheading(top[span.stop :]))
        # A sheet may hold remarks to the right. In text, such cells betray an unquoted separator.
        is_even = all(len(cells) == len(header) for _, cells in top[span.stop :])
        others = [width_of(cells) for _, cells in top[span.stop :] if is_even or not separator]
        width = max([width_of(header), least_width, *others])
        names = column_names([ours.get(*pair) for pair in enumerate(_padded(header, width))])
    if span.start:
        source.note(f"The table starts on {unit} {top[span.start][0]}; what is above is skipped.")
    if len(headers := [cells for _, cells in top[span]]) > 1:
        source.note(f"The header has {len(headers)} rows; see `header=`.")
    source.origin["header_lines"] = [line for line, _ in top[span]]
    body = (row for row in chain(top[span.stop :], rows) if row[1] not in headers)
    filled = (row for row in body if not (is_empty(row[1]) or _is_rule(row[1])))
    data = ((at, whole.pop(at, cells)) for at, cells in without_footer(source, filled, len(names)))
    pieces = _pieces(_evened(source, data, len(names), separator), names)
    yield from TableReader(source, unit).read(pieces, has_header=bool(headers))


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
