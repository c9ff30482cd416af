"""Tells the totals and notes under a table from its last rows."""

import re
from collections.abc import Iterator
from typing import Any

from scantly._support.wording import excerpt
from scantly.io._cells import as_text
from scantly.io._header import Row
from scantly.io._numbers import holds_numbers
from scantly.io._source import Source

_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum(me)?:?|\(?\d+ (rows?|records?)( affected)?\)?")
_SOURCE = re.compile(r"(?i)((data )?sources?|quellen?|fuente) ?:")
_NOTE = re.compile(
    r"(?i)(exported|generated|printed|(last )?updated|retrieved)( by| on| at| from|:)"
    r"|©|copyright \d|((foot)?notes?|n\.?b\.?|hinweis|nota)( \d)? ?:"
)
# These could open a row's text too, so they count only after an empty row.
_REMARK = re.compile(
    r"(?i)[*†‡]+ ?\w|# |\(c\) |(sources?|notes?|legend|key|remarks?|disclaimer)( ?:| [-–]|$)"
    r"|(prepared|compiled|created|downloaded|data) (by|on|from|as of) |page \d+ of|total \w+:"
)
_LONGEST = 20


class Banner(list[Any]):
    """A sheet's row whose only cell is merged over several columns."""


def without_footer(source: Source, rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Holds back what may be totals or notes, until more data shows that they are not."""
    held: list[Row] = []
    above, last_data, apart = None, "", False
    for row in rows:
        first, gap = _first(row), bool(above and _has_gap(above, row))
        # Rows may well all begin with "Source:".
        if above and first[:5] != last_data[:5] and _is_footer(above, row, width, gap, apart):
            apart = apart or gap
            held.append(row)
            if len(held) > _LONGEST:
                yield held.pop(0)
        else:
            yield from [*held, row]
            held, last_data, apart = [], first, False
        above = row
    if held:
        more = f" and {len(held) - 1} more" if len(held) > 1 else ""
        source.note(f"The footer is skipped: {excerpt(_first(held[0]))}{more}.")


def _first(row: Row) -> str:
    return next(filter(None, map(as_text, row[1])), "")


def _has_gap(above: Row, row: Row) -> bool:
    return row[0] > above[0] + 1 and row[0] > above[0] + 1 + str(above[1]).count("\\n")


def _is_footer(above: Row, row: Row, width: int, gap: bool, apart: bool) -> bool:
    """`gap` says that an empty row is just above, and `apart` that a footer began below one."""
    first = _first(row)
    is_total, is_note = _TOTAL.fullmatch(first), _NOTE.match(first)
    if isinstance(row[1], Banner) or (_SOURCE.match(first) and (width > 1 or gap)):
        return True
    if not (is_total or is_note or apart or gap):
        return False
    rest = [cell for cell in row[1] if as_text(cell) not in ("", first)]
    if is_total:
        # A program that writes a workbook leaves its formulas without results.
        rest = [cell for cell in rest if not as_text(cell).startswith("=")]
        return (width > 1 or gap) and (not rest or holds_numbers(rest))
    # A comma in a note spills into the next column. Next to the data, it would be a tag.
    if is_note or _REMARK.match(first):
        return apart or gap or (width > 1 and not rest)
    # Words under a column of numbers or ids cannot be one of them.
    is_misplaced = " " in first and as_text(row[1][0]) == first and holds_numbers(above[1][:1])
    lacks_separators = isinstance(row[1][0], str) and len(row[1]) == 1 < len(above[1])
    is_other = lacks_separators or (is_misplaced and not holds_numbers([first]))
    return width > 1 and not rest and (apart or is_other)
