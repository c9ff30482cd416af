"""What stays of a cell that a spreadsheet opens and saves again."""

import re
from collections.abc import Iterable
from typing import Any

from scantly._workflow.records import visible
from scantly.io._cells import Shown, as_seen

_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:e[+-]?\d{1,3})?")
_DATE = re.compile(r"\d{1,4}([/.-])\d\d?\1\d{1,4}(?:[t ]\d\d?:\d\d(?::\d\d)?)?")
_BETWEEN_LABELS = re.compile(r"""[,;|\n\t，、\[\]"']""")


def gist(cell: Any) -> str:
    """007 becomes 7, true becomes TRUE, and the parts of a date change their places."""
    value = float(cell) if isinstance(cell, Shown) else cell
    text = visible(" ".join(as_seen(value).split())).lstrip("' ").casefold()
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.15g}"
    if _DATE.fullmatch(text):
        parts = [int(part) % 100 for part in re.findall(r"\d+", text)]
        return str([*sorted(parts[:3]), *filter(None, parts[3:5])])
    return text


def same_labels(one: Any, other: Any) -> bool:
    """Whether two cells hold the same labels, in any order and with any separator."""
    return one == other or gist(one) == gist(other) or _pieces(one) == _pieces(other)


def unguarded(typed: str) -> str:
    """Without an apostrophe that kept it from being a formula."""
    return re.sub("^'(?=[=+@-])", "", typed)


def _pieces(cell: Any) -> set[str]:
    return set(map(gist, _BETWEEN_LABELS.split(as_seen(cell)))) - {""}


class Spellings:
    """The labels in use. A typed name that only looks different is one of those."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_gist = {gist(name): name for name in reversed(self._names)}

    def known(self, typed: str) -> str | None:
        for name in (typed, typed.removeprefix("'")):
            if name in self._names:
                return name
        return self._by_gist.get(gist(typed))

    def usual(self, typed: str) -> str:
        """A new name is in use from now on."""
        name = self.known(typed) or unguarded(typed)
        self._names[name] = None
        self._by_gist.setdefault(gist(name), name)
        return name

    def prefer(self, name: str) -> None:
        self._names[name] = None
        self._by_gist[gist(name)] = name

    def split(self, typed: str) -> list[str]:
        """People list labels with whichever mark comes to hand."""
        pieces = [piece.strip() for piece in re.split("[,;|\n]", typed) if piece.strip()]
        is_list = not self.known(typed) and pieces and all(map(self.known, pieces))
        return list(map(self.usual, pieces if is_list else [typed]))
