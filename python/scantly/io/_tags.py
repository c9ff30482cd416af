"""Cells to lists of tags."""

import datetime
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from scantly._core import formats
from scantly._support.wording import excerpt, listing
from scantly.io._names import plain
from scantly.io._numbers import to_numbers
from scantly.io._source import Source

# A mark early in this list outranks later ones, which may then be part of a tag's name.
_SEPARATORS = "|;\n\t,，、"
_IN_ANGLES = re.compile(r"(?:<[^<>]+>[\s,;|]*)+")
_HASHTAGS = re.compile(r"#[^\s,;|]+(?:\s+#[^\s,;|]+)+")
_NAME_KEYS = ("uri", "name", "label", "tag", "title", "term", "value", "id")
_PRESENT = {"1", "true", "yes", "y", "x", "✓", "✔", "wahr", "ja"}
_ABSENT = {"0", "false", "no", "n", "", "falsch", "nein"}


def as_text(cell: Any) -> str:
    """A cell as the text that its author saw."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if isinstance(cell, list | tuple):
        return "\n".join(filter(None, map(as_text, cell)))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def as_seen(cell: Any) -> str:
    """A cell's text without the differences that cannot be seen."""
    text = as_text(cell)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\u200b ")


def tidy(tags: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(as_seen, tags))))


def near_twins(names: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of tags that differ only in letter case, width or a closing "." or ".0"."""
    first: dict[str, str] = {}
    folded = ((unicodedata.normalize("NFKC", name).casefold(), name) for name in names)
    keys = ((key.removesuffix(".0").rstrip("."), name) for key, name in folded)
    return [(first[key], name) for key, name in keys if first.setdefault(key, name) != name]


def presence(cell: Any) -> bool | None:
    """What a cell of a 0/1 column says, or None if it is not such a cell."""
    text = as_text(cell).lower()
    if text in _PRESENT or text in _ABSENT:
        return text in _PRESENT
    number = to_numbers([text.replace(",", ".")]).item() if len(text) < 30 else None
    return bool(number) if number in (0, 1) else None


class TagSplitter:
    """Splits cells of tags at the separator that the caller named or the cells reveal."""

    def __init__(self, source: Source) -> None:
        self._source, named = source, source.options.tag_separator
        named = source.like.get("tag_separator") if named is None else named
        source.layout["tag_separator"] = named
        self._fixed = named is not None
        self._usual: list[str] = source.like.get("tag_separators", [])
        self._use([named] if named else [])
        self._spaces_settled = False

    def split(self, columns: Sequence[Sequence[Any]]) -> list[list[str]]:
        """Each row's tags, from all the columns together."""
        cells = [self._unpack(column) for column in columns]
        if not (self._fixed or self._marks):
            self._decide(Counter(cell for cell in chain(*cells) if isinstance(cell, str)))
        known: dict[str, list[str]] = {}

        def tags(cell: str | list[str]) -> list[str]:
            if isinstance(cell, list):
                return cell
            if cell not in known:
                known[cell] = tidy(self._pattern.split(cell))
            return list(known[cell])

        if len(cells) == 1:
            return [tags(cell) for cell in cells[0]]
        return [tidy(chain(*map(tags, row))) for row in zip(*cells, strict=True)]

    def _use(self, marks: list[str]) -> None:
        self._marks = self._source.layout["tag_separators"] = marks
        patterns = [r"\s" if mark == " " else re.escape(mark) for mark in marks]
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def _unpack(self, column: Sequence[Any]) -> list[str | list[str]]:
        """The tags of each cell that is a list in some notation, and the text of the others."""
        cells = [_parse_cell(cell.strip()) if isinstance(cell, str) else cell for cell in column]
        lists = [cell for cell in cells if isinstance(cell, list | tuple)]
        if _are_one_hot(lists):
            self._source.note("The lists of 0 and 1 mark tags by position, from 0.")
            return [
                [str(p) for p, flag in enumerate(cell or ()) if presence(flag)] for cell in cells
            ]
        if any(lists):
            # Among lists, "[draft]" is a list too.
            cells = [_parse_cell(cell, True) if isinstance(cell, str) else cell for cell in cells]
        return [cell if isinstance(cell, str) else tidy(self._item(cell)) for cell in cells]

    def _item(self, item: Any) -> list[str]:
        if isinstance(item, list | tuple):
            return [tag for inner in item for tag in self._item(inner)]
        if not isinstance(item, dict):
            return [as_text(item)]
        values = {plain(str(key)): value for key, value in item.items() if value is not None}
        if key := next((key for key in _NAME_KEYS if key in values), None):
            return [as_text(values[key])]
        if None in map(presence, item.values()):
            raise self._source.error(
                f"the tag {excerpt(item)} has none of the keys {listing(_NAME_KEYS)}"
            )
        return [str(key) for key, value in item.items() if presence(value)]

    def _decide(self, cells: Counter[str]) -> None:
        together = "\0".join(cells)
        present = [mark for mark in _SEPARATORS if mark in together]
        if self._usual and set(present) <= set(self._usual):
            self._use(self._usual)
        elif present:
            self._choose_marks(cells, present)
        elif not self._spaces_settled:
            self._consider_spaces(cells)

    def _choose_marks(self, cells: Counter[str], present: list[str]) -> None:
        self._use([mark for mark in present if mark in self._usual] or present[:1])
        for mark in present:
            tags = set(tidy(chain.from_iterable(map(self._pattern.split, cells))))
            holders = sorted(tag for tag in tags if mark in tag)
            if not holders:
                continue
            pieces = [tidy(tag.split(mark)) for tag in holders]
            # A list's pieces are tags in their own right. Those of "Smith, John" are not.
            known = sum(all(piece in tags for piece in row) for row in pieces)
            if 2 * known >= len(holders) or 2 * len(set(chain(*pieces))) <= len(holders):
                self._use([*self._marks, mark])
            else:
                self._source.note(f"Tags such as {excerpt(holders[0])} are kept whole.")
        marks = " and ".join(map(repr, self._marks))
        self._source.note(f"Tags are split at {marks}; see `tag_separator=`.")

    def _consider_spaces(self, cells: Counter[str]) -> None:
        """Tell lists such as "sauce cheese" from names such as "Science Fiction"."""
        rows = [cell.split() for cell in sorted(cells) if cell]
        phrases = [row for row in rows if len(row) > 1]
        if not phrases:
            return
        self._spaces_settled = True
        example = excerpt(" ".join(phrases[0]))
        # In lists, words stand alone or change places, and there are fewer words than lists.
        free = {row[0] for row in rows} & {row[-1] for row in rows}
        share = sum(not free.isdisjoint(row) for row in phrases) / len(phrases)
        fewer = len(set(chain(*rows))) <= len(rows)
        like_codes = not any(word.istitle() and word.isalpha() for word in chain(*phrases))
        if (fewer and share >= 0.5) or (like_codes and (fewer or share >= 0.5)):
            self._use([" "])
            self._source.note(f"Tags are split at spaces, as in {example}; see `tag_separator=`.")
        elif share < 0.5 and not fewer:
            # Capitals or repeated use vouch for these as names.
            doubt = like_codes and all(count == 1 for cell, count in cells.items() if " " in cell)
            tell = self._source.warn if doubt else self._source.note
            tell(f"{example} is taken as one tag. To split at spaces, see `tag_separator=`.")
        else:
            raise self._source.error(
                f"{example} may be one tag or several. Pass `tag_separator=` ' ' to split at "
                "spaces, or ',' to keep such names whole"
            )


def _are_one_hot(lists: list[Any]) -> bool:
    """Lists of tags would differ in length, and none would repeat an item."""
    if len({len(items) for items in lists}) != 1:
        return False
    if not all(as_text(item) in ("0", "1", "0.0", "1.0") for item in chain(*lists)):
        return False
    return any(len(set(items)) < len(items) for items in lists) or (
        len(lists) > 2 and len(lists[0]) == 2
    )


def _parse_cell(text: str, among_lists: bool = False) -> str | list[Any]:
    if text[:1] == "<" and _IN_ANGLES.fullmatch(text):
        return re.findall(r"<([^<>]+)>", text)
    if text.startswith("__label__"):
        return [tag.strip(" ,;|") for tag in text.split("__label__")]
    if _HASHTAGS.fullmatch(text):
        return text.split()
    if (found := formats.read_list(text)) and (found.is_sure or among_lists):
        return found.items
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(text, parse_int=str, parse_float=str))
    return text
