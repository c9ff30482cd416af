"""CSV and its kin, with the separator and the quoting found from the first rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from scantly.io._dataset import Dataset
from scantly.io._decode import blocks, lines_of
from scantly.io._grid import EMPTY_TEXT, TOP, Row, is_empty, named_header, read_grid
from scantly.io._limits import above
from scantly.io._options import Options
from scantly.io._source import Source

_SEPARATORS = "\t;,|"
# The separator of a table with one column: text never holds it.
NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_QUOTINGS: dict[str, dict[str, Any]] = {
    "doubled": {},
    "escaped": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}


def read_delimited(source: Source, options: Options) -> Iterator[Dataset]:
    # The csv module has one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(source.limits.max_line, 2**31 - 1)))
    stream = blocks(source, options.encoding)
    _, start = next(stream, (1, ""))
    separator = options.separator
    if hint := _EXCEL_HINT.match(start):
        separator, start = separator or hint[1], start[hint.end() - 1 :]
    separator = separator or find_separator(start, options)[0]
    quoting = _find_quoting(start, separator, options)
    if separator != NO_SEPARATOR:
        source.note(f"Columns are split at {separator!r}; see `separator=`.")
    lines = chain.from_iterable(map(_with_ends, chain([start], (block for _, block in stream))))
    rows = _checked_rows(source, _rows(lines, separator, quoting))
    yield from read_grid(source, options, rows, "csv", separator)


def _with_ends(block: str) -> list[str]:
    return [line + "\n" for line in lines_of(block)]


class _BadQuotes(Exception):
    """Its arguments are the row's first line and the csv module's message."""


def _rows(lines: Iterable[str], separator: str, quoting: str) -> Iterator[Row]:
    dialect = {"delimiter": separator, "skipinitialspace": True, **_QUOTINGS[quoting]}
    latest = ""
    reader = csv.reader((latest := text for text in lines), strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            is_empty_text = separator == NO_SEPARATOR and cells == [""] and '"' in latest
            yield line, EMPTY_TEXT if is_empty_text else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadQuotes(line, str(error)) from None


def _checked_rows(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    try:
        yield from rows
    except _BadQuotes as error:
        line, message = error.args
        if "field limit" in message:
            raise source.error(f"a cell is {above(source.limits, 'max_line')}", line) from None
        cause = "is never closed" if "end of data" in message else "is not at the end of its cell"
        raise source.error(
            f'a quote in this row {cause}. Within a quoted cell, write each " twice; or, if '
            "quotes are ordinary characters in this file, turn off `quotes=`",
            line,
        ) from None


def _top_rows(start: str, separator: str, options: Options) -> list[Row]:
    lines = _with_ends(start[: start.find("\n", 2**18) + 1 or None])
    rows = _rows(lines, separator, _find_quoting("".join(lines), separator, options))
    top: list[Row] = []
    with suppress(_BadQuotes):
        top.extend(islice((row for row in rows if not is_empty(row[1])), TOP))
    return top


def find_separator(start: str, options: Options) -> tuple[str, bool]:
    """The likeliest separator, and whether the text is beyond doubt a table."""
    scores = {}
    for rank, separator in enumerate([NO_SEPARATOR, *_SEPARATORS]):
        if rank and separator not in start:
            continue
        top = _top_rows(start, separator, options)
        position, n_names = named_header(top, options) or (0, 0)
        widths = [len(cells) for _, cells in top[position:]] or [1]
        width = widths[0] if n_names else Counter(widths).most_common(1)[0][0]
        evenness = widths.count(width) / len(widths) if width > 1 else 0
        # A header that is one cell says nothing in favour of a separator that it lacks.
        n_names *= width > 1 or not rank
        scores[separator] = (n_names, bool(n_names and rank), round(evenness, 1), -rank)
    best = max(scores, key=scores.__getitem__)
    n_names, _, evenness, _ = scores[best]
    if not n_names and evenness < 0.5:
        return ("\t" if "\t" in scores else NO_SEPARATOR), False
    return best, bool(n_names) or (best == "\t" and evenness >= 0.9)


def _find_quoting(start: str, separator: str, options: Options) -> str:
    if options.quotes is False:
        return "none"
    if '"' not in start:
        return "doubled"
    lines = _with_ends(start)
    if separator in ("\t", NO_SEPARATOR) and options.quotes is None:
        # Many programs write tabs with no quoting. Then a cell may open a quote and not close it.
        rows = [line.rstrip("\n").split(separator) for line in lines if line.strip()]
        opened = (cell.strip() for row in rows for cell in row if cell.startswith('"'))
        even = separator == "\t" and len({len(row) for row in rows}) == 1
        if even and any(not re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in opened):
            return "none"
        if not _parses(lines, separator, "doubled") and '\\"' not in start:
            return "none"
    if '\\"' in start and not _parses(lines, separator, "doubled"):
        return "escaped" if _parses(lines, separator, "escaped") else "doubled"
    return "doubled"


def _parses(lines: list[str], separator: str, quoting: str) -> bool:
    try:
        for _ in _rows(lines, separator, quoting):
            pass
    except _BadQuotes as error:
        # These lines are only the file's start, which may end within a cell.
        return "end of data" in error.args[1] or "field limit" in error.args[1]
    return True
