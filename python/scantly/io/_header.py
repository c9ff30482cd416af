"""Finds the header among a grid's first rows, and names the columns."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

from scantly._core.formats import holds_numbers, read_numbers
from scantly._support.wording import excerpt
from scantly.io._cells import as_text, presence
from scantly.io._names import USUAL_NAMES, plain
from scantly.io._source import Source

Row = tuple[int, Sequence[Any]]
"""A row's line in the file, and its cells."""

_DEEPEST_HEADER = 30
_NUMBER = re.compile(r"[-\d.,]*")


def known_names(source: Source) -> frozenset[str]:
    return USUAL_NAMES.union(map(plain, source.options.named_columns()))


def _n_filled(cells: Sequence[Any]) -> int:
    return sum(map(bool, map(as_text, cells)))


def width_of(cells: Sequence[Any]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if as_text(cell)), default=0)


def named_header(source: Source, top: Sequence[Row]) -> tuple[int, int]:
    """The position of the row with the most column names that we know, and how many it has."""
    known = known_names(source)
    best, widest_above = (0, 0), 0
    for position, (line, cells) in enumerate(top[:_DEEPEST_HEADER]):
        short = (cell for cell in cells if isinstance(cell, str) and len(cell) < 200)
        words = {plain(cell) for cell in short if not _NUMBER.fullmatch(cell)}
        # A row with one of Annif's tags is data, even if its text is "Summary".
        count = 0 if any(word.startswith("<http") for word in words) else len(words & known)
        n_filled = _n_filled(cells)
        # One familiar word is a mere cell of data if the rows above are as full.
        is_better = count > best[1] and (count > 1 or n_filled > widest_above)
        # A bank may put a narrower table of totals first.
        if is_better or (count and n_filled > widest_above and line > top[position - 1][0] + 1):
            best = position, count
        widest_above = max(widest_above, n_filled)
    return best


def find_header(source: Source, top: list[Row], line_of_ours: int) -> int | None:
    """The header's position among the first rows. A copy shows it, by the names that it added."""
    header, lines = source.options.header, [line for line, _ in top]
    if header == 0:
        return None
    if header is not None and header is not True:
        if header not in lines:
            raise source.error(f"`header=` is {header}, but no row starts there")
        return lines.index(header)
    position, n_names = named_header(source, top)
    # Our names stand in the first of two rows, though the second may have the usual ones.
    if line_of_ours in lines and not (n_names and lines.index(line_of_ours) == position - 1):
        return lines.index(line_of_ours)
    usual = Counter(width_of(cells) for _, cells in top).most_common(1)[0][0]
    had_none = not source.like.get("header", True)
    fits = usual == len(source.like.get("columns", ())) or not source.like.get("number_columns")
    if not header and had_none and fits and n_names < max(1, _n_filled(top[position][1])):
        return None
    if n_names:
        return position
    full = (p for p, (_, cells) in enumerate(top) if 2 * _n_filled(cells) > min(usual, 4))
    position = next(full, 0)
    # In a list to predict, a short first text is no sign of a header.
    is_list = source.like.get("skip_tags") and (usual == 1 or not source.options.had_columns())
    if not (header or _looks_like_header([cells for _, cells in top[position:]], bool(is_list))):
        return None
    source.note(f"The row that begins {excerpt(top[position][1][0])} is the header; see `header=`.")
    return position


def header_rows(source: Source, top: list[Row], position: int) -> tuple[list[str], slice]:
    """The header's cells and its positions. It may have a second row, above or below."""
    rows, known = [[as_text(cell) for cell in cells] for _, cells in top], known_names(source)
    firsts = range(max(0, position - 1), min(position + 1, len(top) - 2))
    for first in firsts if source.options.header is None else ():
        pairs = list(zip_longest(*rows[first : first + 2], fillvalue=""))
        # A heading spans the columns to its right that have a name in the second row alone.
        spanned = [False]
        for place in range(1, len(pairs)):
            (group, _), (upper, lower) = pairs[place - 1], pairs[place]
            spanned.append(bool(group and lower) and upper in ("", group))
            pairs[place] = group if spanned[-1] else upper, lower
        grouped = [here or right for here, right in pairwise([*spanned, False])]
        # Under a heading of one column, the second row has nothing new.
        single = (pair for pair, in_group in zip(pairs, grouped, strict=True) if not in_group)
        echoes = all(low in ("", up) or plain(low) in known for up, low in single)
        if first < position:
            is_pair = _n_filled(rows[first]) > 1 and top[first][0] + 1 == top[position][0]
        else:
            is_pair = echoes and _looks_like_header([*rows[first + 1 :]])
        # A heading that is merged downwards stands in both rows.
        is_merged = any(up == low and plain(up) in known for up, low in pairs)
        if (is_pair and any(grouped)) or (is_merged and first == position):
            below = columns_of([*rows[first + 2 :]], len(pairs))
            names = [_name(p[0], p[1], cells, known) for p, cells in zip(pairs, below, strict=True)]
            return names, slice(first, first + 2)
    return rows[position], slice(position, position + 1)


def _name(upper: str, lower: str, cells: list[str], known: frozenset[str]) -> str:
    """The lower of two headings, unless only the upper tells what the column holds."""
    is_flag = None not in map(presence, cells)
    upper_tells = plain(upper) in known and plain(lower) not in known and not is_flag
    return upper if upper_tells or not lower else lower


def _looks_like_header(rows: list[Sequence[Any]], needs_proof: bool = False) -> bool:
    first = [as_text(cell) for cell in rows[0]]
    counted = [str(place) for place in range(len(first) - 1)]
    if len(first) > 3 and counted in (first[:-1], first[1:]):
        return True
    below = columns_of(rows[1:], len(first))
    pairs = [(name, cells) for name, cells in zip(first, below, strict=True) if name]
    if above_numbers := [name for name, cells in pairs if holds_numbers(cells)]:
        return not holds_numbers(above_numbers) and any(map(str.isalpha, "".join(above_numbers)))
    is_short = len(rows) > 1 and not any(_could_be_data(name, cells) for name, cells in pairs)
    return (is_short and not needs_proof) or any(_heads_classes(*pair) for pair in pairs)


def _heads_classes(name: str, below: list[Any]) -> bool:
    """Whether the cells below are a few values, of which `name` is not made."""
    values = [text for text in map(as_text, below) if text]
    is_closed = len(values) > 5 and 10 * list(Counter(values).values()).count(1) < len(values)
    return is_closed and not any(value in name or name in value.split() for value in values)


def _could_be_data(name: str, below: list[Any]) -> bool:
    if len(name) > 40 or len(name.split()) > 3 or re.search(r"://|[|;,\[]|^<|__label__", name):
        return True
    return any(name in re.split(r"\s*[|;,]\s*|\s+", as_text(cell)) for cell in below)


def title_length(top: list[Row]) -> int:
    """Without a header, a title is known by a # before it or an empty row after it."""
    length = 0
    if any(_n_filled(cells) > 1 for _, cells in top):
        for count, ((line, cells), (next_line, _)) in enumerate(pairwise(top), 1):
            if _n_filled(cells) > 1:
                break
            if next_line > line + 1 or as_text(cells[0]).startswith("#"):
                length = count
    return length


def is_subheading(body: list[Row]) -> bool:
    """Whether the first row has only hints in brackets, or words above the columns of numbers."""
    if len(body) < 3:
        return False
    first = [as_text(cell) for cell in body[0][1]]
    if _n_filled(first) > 1 and all(re.fullmatch(r"(\(.*\))?", text) for text in first):
        return not any(as_text(cell).startswith("(") for cell in body[1][1])
    below = columns_of([cells for _, cells in body[1:20]], len(first))
    words = [text for text, cells in zip(first, below, strict=True) if holds_numbers(cells)]
    n_words = sum(word == "-" or math.isinf(read_numbers([word])[0]) for word in words)
    # Beside other text, one word among the numbers is a slip in a row of data.
    is_alone = set(first) <= {"", "-", *words}
    return n_words > (not is_alone) and not any(holds_numbers([word]) for word in words)


def columns_of(rows: list[Sequence[Any]], width: int) -> list[list[Any]]:
    return [[row[place] for row in rows if place < len(row)] for place in range(width)]


def column_names(header: Sequence[Any]) -> list[str]:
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
