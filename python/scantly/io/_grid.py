"""Rows of cells as people lay them out: a title, a header, empty rows, a footer."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from scantly._core import formats
from scantly._support.wording import excerpt
from scantly.io._cells import as_text
from scantly.io._dataset import Dataset
from scantly.io._exports import survey_header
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


class Banner(list[Any]):
    """A sheet's row whose only cell is merged over several columns."""


def is_empty(cells: Sequence[Any]) -> bool:
    return cells is not EMPTY_TEXT and not any(map(as_text, cells))


def top_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows that are not empty."""
    return list(islice((row for row in rows if not is_empty(row[1])), TOP))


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
    whole = {}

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
    names, span = _columns(source, top, find_header(source, top, our_line), ours, separator)
    if span.start:
        source.note(f"The table starts on {unit} {top[span.start][0]}; what is above is skipped.")
    if len(headers := [cells for _, cells in top[span]]) > 1:
        source.note(f"The header has {len(headers)} rows; see `header=`.")
    source.origin["header_lines"] = [line for line, _ in top[span]]
    body = (row for row in chain(top[span.stop :], rows) if row[1] not in headers)
    data = ((line, whole.pop(line, cells)) for line, cells in _data(source, body, len(names)))
    pieces = _pieces(_evened(source, data, len(names), separator), names)
    yield from TableReader(source, unit).read(pieces, has_header=bool(headers))


def _columns(
    source: Source, top: list[Row], position: int | None, ours: dict[int, str], separator: str
) -> tuple[list[str], slice]:
    """The columns' names, and the positions of the header's rows."""
    least_width = max(ours, default=-1) + 1
    if position is None:
        start = title_length(top) if source.options.header is None else 0
        source.note("It has no header, so its columns are called 1, 2, ...; see `header=`.")
        width = max(least_width, *(width_of(cells) for _, cells in top))
        return _numbered(width), slice(start, start)
    header, span = survey_header(top, position) or header_rows(source, top, position)
    if is_subheading(top[span.stop :]):
        span = slice(span.start, span.stop + 1)
    below = [cells for _, cells in top[span.stop :]]
    width = max(width_of(header), least_width)
    # A sheet may hold remarks to the right. In text, such cells betray an unquoted separator.
    if not separator or all(len(cells) == len(header) for cells in below):
        width = max([width, *map(width_of, below)])
    headings = [ours.get(place, cell) for place, cell in enumerate(_padded(header, width))]
    return column_names(headings), span


def _data(source: Source, rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Without empty rows, lines of dashes, and the totals and notes at the end."""
    body = formats.Body(rows, width=width, banner=Banner, as_text=as_text)
    yield from body
    if footer := body.footer():
        more = f" and {len(footer) - 1} more" if footer[1:] else ""
        source.note(f"The footer is skipped: {excerpt(footer[0])}{more}.")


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
