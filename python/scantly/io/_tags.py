"""Splits cells into tags, at the separator that the caller named or the cells reveal."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from scantly._support.wording import excerpt, listing
from scantly.io._cells import tidy
from scantly.io._lists import unpack
from scantly.io._source import Reading

# A mark early in this list outranks later ones, which may then be part of a tag's name.
SEPARATORS = "|;\n\t,，、#"
_COMMAS = ",，、"
# "C#" and "#rye" are whole, and "C##Java" is two tags.
_PATTERNS = {" ": r"\s", "#": r"(?<=\S)#(?=[^#\s])"}
_OUTSIDE_BRACKETS = r",(?![^()]{0,80}\))"
_LINKS = {"&", "+", "/", "-", ">", "and", "or", "of"}
_QUALIFIERS = {"not", "non", "no", "very", "somewhat", "slightly", "mostly", "strongly", "maybe"}


def _pattern(marks: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(_PATTERNS.get(mark, re.escape(mark)) for mark in marks) or "(?!)")


def cutter(layout: Mapping[str, Any]) -> re.Pattern[str]:
    """Where the cells of a file with this layout are split."""
    marks = layout.get("tag_separators", [])
    if marks == [","] and layout.get("tag_separator") is None:
        return re.compile(_OUTSIDE_BRACKETS)
    return _pattern(marks)


def is_plural(heading: str) -> bool:
    return not re.search(r"([^s\d]|[su]s)$", heading.lower())


def notes_on_twins(names: Iterable[str]) -> list[str]:
    """Tells of tags that differ only in letter case, width or a closing "." or ".0"."""
    first: dict[str, str] = {}
    folded = ((unicodedata.normalize("NFKC", name).casefold(), name) for name in names)
    keys = ((key.removesuffix(".0").rstrip("."), name) for key, name in folded)
    twins = [(first[key], name) for key, name in keys if first.setdefault(key, name) != name]
    more = f", as are {len(twins) - 1:,} more such pairs" if len(twins) > 1 else ""
    return [f"The tags {listing(twins[0])} look alike but are kept apart{more}."] if twins else []


class TagSplitter:
    def __init__(self, source: Reading, of_tool: str | None = None) -> None:
        """`of_tool` is the separator that the tool which wrote the file is known to use."""
        self._source, like, named = source, source.like, source.options.tag_separator
        if named is None and of_tool is None:
            named = like.get("tag_separator")
        self._fix(of_tool if named is None else named)
        source.layout["tag_separator"], self._spaces_settled = named, False

    def _fix(self, mark: str | None) -> None:
        self._source.layout["tag_separator"], self._fixed = mark, mark is not None
        self._use([mark] if mark else [])

    def split(self, columns: Sequence[Sequence[Any]]) -> list[list[str]]:
        """Each row's tags, from all the columns together."""
        cells = [unpack(self._source, column) for column in columns]
        texts = Counter(cell for cell in chain(*cells) if isinstance(cell, str))
        if not self._fixed and (chooser := self._source.options.chooser):
            self._fix(chooser.tag_separator(self._source, texts))
        if not (self._fixed or self._marks):
            self._decide(texts)
        known = {text: tidy(self._pattern.split(text)) for text in texts}
        split = [[[*known[c]] if isinstance(c, str) else c for c in column] for column in cells]
        rows = [list(dict.fromkeys(chain(*row))) for row in zip(*split, strict=True)]
        # Later files must not be split at a mark that stands within these tags.
        names, layout = "\0".join(set(chain(*rows))), self._source.layout
        within = (m for m in SEPARATORS + " " if _pattern(m).search(names))
        layout["marks_in_tags"] = sorted({*layout.get("marks_in_tags", ()), *within})
        return rows

    def _use(self, marks: list[str]) -> None:
        self._marks = self._source.layout["tag_separators"] = marks
        self._pattern = cutter(self._source.layout)

    def _decide(self, cells: Counter[str]) -> None:
        like, together = self._source.like, "\0".join(cells)
        usual, within = like.get("tag_separators", []), like.get("marks_in_tags", ())
        present = [m for m in SEPARATORS if m not in within and _pattern(m).search(together)]
        # After training, even on a file with no separator, a comma must prove that it is one.
        follows = "tag_separators" in like and bool(like.get("tag_columns")) and usual != [" "]
        sure = [mark for mark in present if mark != "#" and not (follows and mark in _COMMAS)]
        self._use(sure[:1] if sure and set(usual).isdisjoint(present) else usual)
        for mark in present:
            self._consider_mark(cells, mark, follows and not self._marks)
        if present and self._marks:
            marks = " and ".join(map(repr, self._marks))
            self._source.note(f"Tags are split at {marks}; see `tag_separator=`.")
        elif not (present or self._marks or self._spaces_settled or " " in within):
            self._consider_spaces(cells)

    def _consider_mark(self, cells: Counter[str], mark: str, is_news: bool) -> None:
        tags, split = set(tidy(chain(*map(self._pattern.split, cells)))), _pattern(mark).split
        holders = sorted(tag for tag in tags if len(split(tag)) > 1)
        if not holders or mark in self._marks:
            return
        pieces = [tidy(split(tag)) for tag in holders]
        # A list's pieces are tags in their own right. Those of "Smith, John" are not.
        known = sum(tags.issuperset(row) for row in pieces)
        if self._is_usual_mark(cells, pieces):
            self._use([mark, *self._marks])
        elif 2 * known >= len(holders) or 2 * len(set(chain(*pieces))) <= len(holders):
            self._use([*self._marks, mark])
        else:
            doubt = mark == "#" or (is_news and not tags.isdisjoint(chain(*pieces)))
            tell = self._source.warn if doubt else self._source.note
            tell(f"Tags such as {excerpt(holders[0])} are kept whole; see `tag_separator=`.")

    def _is_usual_mark(self, cells: Counter[str], lists: list[list[str]]) -> bool:
        """Whether the marks so far are slips, beside many lists whose items change places."""
        n_others = sum(bool(self._pattern.search(cell)) for cell in cells)
        lists = [row for row in lists if len(row) > 1]
        free = {row[0] for row in lists}.intersection(chain(*(row[1:] for row in lists)))
        n_free = sum(not free.isdisjoint(row) for row in lists)
        return 0 < 3 * n_others < len(lists) <= 2 * n_free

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
        whole = f"{example} is taken as one tag. To split at spaces, see `tag_separator=`."
        if (
            any(row[0].lower() in _QUALIFIERS - free for row in phrases) and len(rows) < 30
        ) or 2 * sum(not _LINKS.isdisjoint(row) for row in phrases) >= len(phrases):
            self._source.note(whole)
        elif share >= 0.5 and self._are_classes(cells, phrases, free):
            self._source.warn(whole)
        elif (fewer and share >= 0.5) or (like_codes and (fewer or share >= 0.5)):
            self._use([" "])
            self._source.note(f"Tags are split at spaces, as in {example}; see `tag_separator=`.")
        elif share < 0.5 and not fewer:
            # Capitals or repeated use vouch for these as names.
            doubt = like_codes and all(count == 1 for cell, count in cells.items() if " " in cell)
            (self._source.warn if doubt else self._source.note)(whole)
        else:
            raise self._source.error(
                f"{example} may be one tag or several. Pass `tag_separator=` ' ' to split at "
                "spaces, or ',' to keep such names whole"
            )

    def _are_classes(self, cells: Counter[str], phrases: list[list[str]], free: set[str]) -> bool:
        """Whether "bug report" recurs, and "report" is never alone, or is in no other cell."""
        if is_plural(self._source.layout["tag_columns"][0]):
            # A plural heading promises lists, so it takes more to doubt them.
            uses = Counter(chain(*(set(cell.split()) for cell in cells)))
            free = {word for word in uses if uses[word] > 1 or not word.isalpha()}
        recur = sum(count for cell, count in cells.items() if " " in cell) >= 2 * len(phrases)
        return recur and 2 * sum(not free.issuperset(row) for row in phrases) >= len(phrases)
