"""CSV and its kin. CleverCSV finds the dialect, unless a label table's own signs settle it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from scantly.io._dataset import Dataset
from scantly.io._decode import blocks, lines_of
from scantly.io._grid import EMPTY_TEXT, read_grid, top_of
from scantly.io._header import Row, named_header
from scantly.io._lines import in_cells
from scantly.io._source import Source

_SEPARATORS = "\t;,|"
# The separator of a table with one column: text never holds it.
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_IN_QUOTES = re.compile(r'(?<![^\t\n])"(?:((?:[^"]|"")*+)" *(?=[\t\n]))?')
_SAMPLE = 2**15


def is_table(source: Source, start: str) -> bool:
    """Prose has commas too, so a table needs a header, tabs, numbers or quoted cells."""
    options = source.options
    asked = (options.separator, options.header, options.text_columns, options.tag_columns)
    if any(option is not None for option in asked) or source.like.get("number_columns"):
        return True
    if mark := _separator_of_training(source, start):
        # A line of prose to predict may happen to hold a comma, or another mark before a space.
        may_be_prose = source.like.get("header", True) or mark == "," or f"{mark} " in start
        if not (source.like.get("skip_tags") and may_be_prose):
            return True
    sample = start[:_SAMPLE].replace("\n", "")
    is_likely = 3 * sum(map(str.isdigit, sample)) > len(sample) or in_cells(start)
    return bool(_evident_separator(source, start) or (is_likely and _sniff(start)))


def read(source: Source) -> Iterator[Dataset]:
    # The csv module has one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(source.limits.max_line, 2**31 - 1)))
    texts = (block for _, block in blocks(source))
    start, separator = next(texts, ""), source.options.separator
    if hint := _EXCEL_HINT.match(start):
        separator, start = separator or hint[1], start[hint.end() - 1 :]
    separator = separator or _evident_separator(source, start)
    separator = separator or _separator_of_training(source, start) or _sniff(start)
    if separator not in ("", _NO_SEPARATOR):
        source.note(f"Columns are split at {separator!r}; see `separator=`.")
    source.layout["separator"] = separator = separator or _NO_SEPARATOR
    rows = _rows(source, chain([start], texts), separator, _quoting(source, start, separator))
    return read_grid(source, rows, separator)


def _lines(texts: Iterable[str]) -> Iterator[str]:
    return (line + "\n" for text in texts for line in lines_of(text))


def _rows(source: Source, texts: Iterable[str], separator: str, quoting: Any) -> Iterator[Row]:
    line, opening = 1, ""
    written: list[str] = []

    def recorded() -> Iterator[str]:
        for text in _lines(texts):
            written.append(text)
            yield text

    source.origin["dialect"] = {"delimiter": separator, "skipinitialspace": True, **quoting}
    reader = csv.reader(recorded(), strict=True, **source.origin["dialect"])
    try:
        for cells in reader:
            is_empty_text = separator == _NO_SEPARATOR and cells == [""] and '"' in written[0]
            opening = opening or written[0] * (len(cells) > 1)
            if len(written) > 1 and _are_rows(written, separator, len(cells), opening):
                source.warn(
                    f"A stray quote may have joined several rows: lines {line} to "
                    f"{reader.line_num} are read as one. Correct it, or turn off `quotes=`.",
                    20,
                )
            written.clear()
            yield line, EMPTY_TEXT if is_empty_text else cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.error(f"a cell is {source.above('max_line')}", line) from None
        unclosed = "end of data" in str(error)
        cause = "is never closed" if unclosed else "is not at the end of its cell"
        raise source.error(
            f'a quote in this row {cause}. Within a quoted cell, write each " twice; or, if '
            "quotes are ordinary characters in this file, turn off `quotes=`",
            line,
        ) from None


def _are_rows(lines: list[str], separator: str, width: int, opening: str) -> bool:
    """Whether most lines have a row's separators. Only prose, or `opening`, has spaces after."""
    if separator + " " in opening and '"' not in opening:
        lines = [line.replace(separator + " ", separator) for line in lines]
    mark = re.compile(re.escape(separator) + (r"(?![ \n])" if width == 2 else "(?! )"))
    return width > 1 and 3 * sum(len(mark.findall(x)) >= width - 1 for x in lines) > 2 * len(lines)


def _separator_of_training(source: Source, start: str) -> str | None:
    """If it gives most rows the cells of the training file, with or without its tags."""
    separator, width = source.like.get("separator"), len(source.like.get("columns", ()))
    if not separator or width < 2:
        return None
    widths = [len(cells) for _, cells in _top(start, separator)]
    n_fitting = sum(max(2, width - 1) <= n_cells <= width for n_cells in widths)
    return separator if 2 * n_fitting > len(widths) else None


def _top(start: str, separator: str) -> list[Row]:
    # The sample is shorter than the csv module's least limit on a cell.
    lines = _lines([start[: 2**17 - 2] + "\n"])
    return top_of(enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)))


def _sniff(start: str) -> str:
    """CleverCSV's choice among the separators that most lines have, or "" for a single column."""
    import clevercsv

    lines = [line for line in _lines([start[:_SAMPLE] + "\n"]) if line.strip()][:100]
    common = [mark for mark in _SEPARATORS if 2 * sum(mark in x for x in lines) >= len(lines)]
    # A mark that always has a space after it belongs to prose or to a list of tags.
    tight = [mark for mark in common if re.search(rf"[{mark}](?! )", "".join(lines))] or common
    dialect = clevercsv.Sniffer().sniff("".join(lines), tight)
    return (dialect and dialect.delimiter) or ""


def _evident_separator(source: Source, start: str) -> str | None:
    """The one that brings out the most known names of columns, or a tab in most rows."""
    scores, tabbed = {}, False
    marks = dict.fromkeys(source.like.get("separator", "") + _SEPARATORS)
    for separator in [_NO_SEPARATOR, *filter(start.__contains__, marks)]:
        top = _top(start, separator)
        tabbed |= separator == "\t" and sum(len(row) > 1 for _, row in top) > 0.75 * len(top)
        position, n_names = named_header(source, top)
        widths = [len(row) for _, row in top[position:]]
        # A header that is one cell says nothing in favour of a separator that it lacks.
        if n_names and (widths[0] > 1 or separator == _NO_SEPARATOR):
            scores[separator] = n_names, widths[0] > 1, widths.count(widths[0]) / len(widths)
    return max(scores, key=scores.__getitem__, default="\t" if tabbed else None)


def _quoting(source: Source, start: str, separator: str) -> dict[str, Any]:
    """Arguments for the csv module. Text that is sound with doubled quotes needs none."""
    quotes, unquoted = source.options.quotes, {"quoting": csv.QUOTE_NONE}
    if quotes is None and source.like.get("separator") == separator:
        quotes = source.like.get("quotes")
    if quotes is False or '"' not in start:
        return unquoted if quotes is False else {}
    if separator == "\t" and quotes is None:
        # Annif's tabs have no quoting, so a cell may open a quote and not close it.
        rows = [line.split("\t") for line in lines_of(start) if line.strip()]
        opened = (found[1] for found in _IN_QUOTES.finditer(start))
        closed = all(cell is not None and not {"\t", "\n"} <= {*cell} for cell in opened)
        if not closed and (len(set(map(len, rows))) == 1 or "\t<" in start):
            return unquoted
    try:
        list(csv.reader(_lines([start]), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        # These lines are only the file's start, which may end within a cell.
        if "expected after" not in str(error):
            return {}
        if '\\"' in start:
            return {"escapechar": "\\"}
        if separator in ("\t", _NO_SEPARATOR) and quotes is None:
            return unquoted
    return {}
