"""Rows of cells as people lay them out: a title, a header, empty rows, a footer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from scantly._support.wording import excerpt
from scantly.io._dataset import Dataset
from scantly.io._names import USUAL_NAMES, plain
from scantly.io._numbers import holds_numbers, to_numbers
from scantly.io._source import Source
from scantly.io._table import Cells, TableReader, rows_at_a_time
from scantly.io._tags import as_text

Row = tuple[int, Sequence[Any]]
"""A row's line in the file, and its cells."""

TOP = 200
EMPTY_TEXT = ("",)
"""The row that a one-column file writes as "": a row of data, unlike an empty line."""
_DEEPEST_HEADER = 30
_NUMBER = re.compile(r"[-\d.,]*")
_RULE = re.compile(r":?[-=]{3,}[-=+:]*")
_FOOTER = re.compile(
    r"(grand |sub)?totals?:?|sum(me)?:?|(exported|generated|printed)( by| on| at|:).*|source:.*"
    r"|\(?\d+ (rows|records)( affected)?\)?",
    re.IGNORECASE,
)


def is_empty(cells: Sequence[Any]) -> bool:
    return cells is not EMPTY_TEXT and not any(map(as_text, cells))


def top_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows that are not empty."""
    return list(islice((row for row in rows if not is_empty(row[1])), TOP))


def _is_rule(cells: Sequence[Any]) -> bool:
    """A line drawn with dashes, as under the header of a Markdown table."""
    return len(cells) > 1 and all(map(_RULE.fullmatch, filter(None, map(as_text, cells))))


def _n_filled(cells: Sequence[Any]) -> int:
    return sum(map(bool, map(as_text, cells)))


def _width(cells: Sequence[Any]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if as_text(cell)), default=0)


def named_header(source: Source, top: Sequence[Row]) -> tuple[int, int]:
    """The position of the row with the most column names that we know, and how many it has."""
    known = USUAL_NAMES.union(map(plain, source.options.named_columns()))
    best, widest_above = (0, 0), 0
    for position, (_, cells) in enumerate(top[:_DEEPEST_HEADER]):
        short = (cell for cell in cells if isinstance(cell, str) and len(cell) < 200)
        count = sum(plain(cell) in known for cell in short if not _NUMBER.fullmatch(cell))
        n_filled = _n_filled(cells)
        # One familiar word is a mere cell of data if the rows above are as full.
        if count > best[1] and (count > 1 or n_filled > widest_above):
            best = position, count
        widest_above = max(widest_above, n_filled)
    return best


def _find_header(source: Source, top: list[Row]) -> int | None:
    """The header's position among the first rows that are not empty."""
    header, lines = source.options.header, [line for line, _ in top]
    if header == 0:
        return None
    if header is not None and header is not True:
        if header not in lines:
            raise source.error(f"`header=` is {header}, but no row starts there")
        return lines.index(header)
    position, n_names = named_header(source, top)
    if n_names:
        return position
    usual = Counter(_width(cells) for _, cells in top).most_common(1)[0][0]
    had_none = not source.like.get("header", True)
    if not header and had_none and usual == len(source.like.get("columns", ())):
        return None
    full = (p for p, (_, cells) in enumerate(top) if 2 * _n_filled(cells) > min(usual, 4))
    position = next(full, 0)
    if not (header or _looks_like_header([cells for _, cells in top[position:]])):
        return None
    source.note(f"The row that begins {excerpt(top[position][1][0])} is the header; see `header=`.")
    return position


def _looks_like_header(rows: list[Sequence[Any]]) -> bool:
    first = [as_text(cell) for cell in rows[0]]
    counted = [str(place) for place in range(len(first) - 1)]
    if len(first) > 3 and counted in (first[:-1], first[1:]):
        return True
    below = _columns_of(rows[1:], len(first))
    pairs = [(name, cells) for name, cells in zip(first, below, strict=True) if name]
    if above_numbers := [name for name, cells in pairs if holds_numbers(cells)]:
        return not holds_numbers(above_numbers) and any(map(str.isalpha, "".join(above_numbers)))
    return len(rows) > 1 and not any(_could_be_data(name, cells) for name, cells in pairs)


def _could_be_data(name: str, below: list[Any]) -> bool:
    if len(name) > 40 or len(name.split()) > 3 or re.search(r"://|[|;,\[]|^<|__label__", name):
        return True
    return any(name in re.split(r"\s*[|;,]\s*|\s+", as_text(cell)) for cell in below)


def _title_length(top: list[Row]) -> int:
    """Without a header, a title is known by a # before it or an empty row after it."""
    length = 0
    if any(_n_filled(cells) > 1 for _, cells in top):
        for count, ((line, cells), (next_line, _)) in enumerate(pairwise(top), 1):
            if _n_filled(cells) > 1:
                break
            if next_line > line + 1 or as_text(cells[0]).startswith("#"):
                length = count
    return length


def _is_units(body: list[Row]) -> bool:
    """Whether the first row has a word above each column of numbers, and nothing else."""
    if len(body) < 3:
        return False
    first = [as_text(cell) for cell in body[0][1]]
    below = _columns_of([cells for _, cells in body[1:20]], len(first))
    words = [text for text, cells in zip(first, below, strict=True) if holds_numbers(cells)]
    is_unit = (word == "-" or (len(word) < 12 and np.isinf(to_numbers([word]))) for word in words)
    has_value = any(holds_numbers([word]) for word in words)
    return any(is_unit) and not has_value and set(first) <= {"", "-", *words}


def _columns_of(rows: list[Sequence[Any]], width: int) -> list[list[Any]]:
    return [[row[place] for row in rows if place < len(row)] for place in range(width)]


def _column_names(header: Sequence[Any]) -> list[str]:
    names: list[str] = []
    seen: Counter[str] = Counter()
    for place, cell in enumerate(header, 1):
        name = base = " ".join(as_text(cell).split()) or f"(column {place})"
        while seen[name]:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] += 1
        names.append(name)
    return names


def read_grid(source: Source, rows: Iterator[Row], separator: str = "") -> Iterator[Dataset]:
    top = top_of(rows)
    if not top:
        return
    unit = "line" if separator else "row"
    position = _find_header(source, top)
    if position is None:
        header, body = None, top[_title_length(top) if source.options.header is None else 0 :]
        if len(body) < len(top):
            source.note(f"The data starts on {unit} {body[0][0]}; what is above is skipped.")
        names = [str(place + 1) for place in range(max(_width(cells) for _, cells in top))]
        source.note("It has no header, so its columns are called 1, 2, ...; see `header=`.")
    else:
        header, body = top[position][1], top[position + 1 :]
        # A sheet may hold remarks to the right. In text, such cells betray an unquoted separator.
        others = [] if separator else [_width(cells) for _, cells in body]
        width = max([_width(header), *others])
        names = _column_names([*header, *[None] * width][:width])
        if position:
            source.note(f"The header is on {unit} {top[position][0]}; what is above is skipped.")
        if _is_units(body):
            source.note(f"The units on {unit} {body.pop(0)[0]} are skipped.")
    data = _data_rows(source, chain(body, rows), header, len(names), separator)
    yield from TableReader(source, unit).read(_pieces(data, names), has_header=header is not None)


def _data_rows(
    source: Source, rows: Iterator[Row], header: Sequence[Any] | None, width: int, separator: str
) -> Iterator[Row]:
    """Rows of exactly `width` cells, without empty rows, repeated headers or a footer."""
    held = None
    for line, cells in rows:
        if cells == header or is_empty(cells) or _is_rule(cells):
            continue
        if len(cells) > width and separator and not is_empty(cells[width:]):
            raise source.error(
                f"the row has {_width(cells)} cells, but the table has {width} columns. Put quotes "
                f"around a cell that holds {separator!r}, or see `separator=` and `header=`",
                line,
            )
        if len(cells) < width and separator and not source.notes[-1].startswith("Rows that end"):
            source.note(f"Rows that end early, as on line {line}, are filled with empty cells.")
        if held:
            yield held
        held = line, cells if len(cells) == width else [*cells, *[None] * width][:width]
    if held:
        first = next(filter(None, map(as_text, held[1])), "")
        rest = [cell for cell in held[1] if as_text(cell) not in ("", first)]
        if width > 1 and _FOOTER.fullmatch(first) and (not rest or holds_numbers(rest)):
            source.note(f"The last row, {excerpt(first)}, is skipped.")
        else:
            yield held


def _pieces(rows: Iterator[Row], names: list[str]) -> Iterator[Cells]:
    while piece := list(islice(rows, rows_at_a_time(len(names)))):
        lines, cells = zip(*piece, strict=True)
        yield Cells(dict(zip(names, zip(*cells, strict=True), strict=True)), lines)
