"""The columns that a finished copy adds to a sheet, and how to know them again."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

from scantly.io._cells import as_text

SPOT_CHECK = "spot_check"
CHOICE = re.compile(r"(.*?) ?\((\d+%|\?|rejected|overruled|renamed)\)(?: \| |$)", re.DOTALL)
"""One entry of `choices`: labels, then their chance or what a person said of them."""

Added = dict[str, str]
"""The names that one set of our columns has in a file, by their usual names."""
_Table = Mapping[str, Sequence[Any]]


class Flag(StrEnum):
    UNSURE = "unsure"
    PARENT = "unsure, but its parent is sure"
    NO_CLASS = "fits no class"
    NO_TAG = "fits no tag"
    UNLIKE = "unlike the labelled rows"
    WRONG = "label looks wrong"
    DISAGREE = "labels disagree"
    NO_TEXT = "no text"


class Origin(StrEnum):
    """The values of `source`."""

    GIVEN = "given"
    ANSWERED = "answered"
    CORRECTED = "corrected"
    RULE = "rule"
    MODEL = "model"


def _one_of(*words: str) -> Callable[[str], object]:
    return lambda text: text.casefold() in words


_FITS: dict[str, Callable[[str], object]] = {
    "confidence": re.compile(r"[01]([.,]\d+)?|\d+([.,]\d+)? ?%").fullmatch,
    "flag": _one_of(*Flag),
    "source": _one_of(*Origin),
    "choices": CHOICE.match,
    "reviewed": _one_of("yes"),
    SPOT_CHECK: _one_of("todo", "done", "ok"),
}
_WHOLE_SET = ["suggested", "confidence", "flag", "source", "choices"]
_NAME = re.compile(rf"(.+ )?(suggested|{'|'.join(_FITS)})(_\d+)?")
_SAMPLE = 200


def our_columns(table: _Table | Sequence[str]) -> set[str]:
    """A model must not learn from these. Given only names, it goes by names alone."""
    table = table if isinstance(table, Mapping) else dict.fromkeys(table, ())
    return {name for _, added in added_sets(table) for name in added.values()}


def added_sets(table: _Table) -> Iterator[tuple[str, Added]]:
    """Each set from left to right, after the label column's name if its own names begin so."""
    names = list(table)
    for place, name in enumerate(names):
        found = _NAME.fullmatch(name)
        if found and found[2] == "suggested":
            if added := _set_from(names[place:], found[1], table):
                yield (found[1] or "").strip(), added
        elif name == str(place + 1) and place >= len(_WHOLE_SET):
            # With no header, only the content can tell.
            added = dict(zip(_WHOLE_SET, names[place + 1 - len(_WHOLE_SET) :], strict=False))
            if _holds(table[name], "choices") and _holds(table[added["source"]], "source"):
                after = dict(zip([SPOT_CHECK], names[place + 1 :], strict=False))
                yield "", added | after


def _set_from(names: list[str], prefix: str | None, table: _Table) -> Added:
    """A user's own column may have one of our names, so its place or its content must vouch."""
    roles = [
        found[2] if found and found[1] == (None if found[2] == SPOT_CHECK else prefix) else ""
        for found in map(_NAME.fullmatch, names)
    ]
    is_whole = roles[: len(_WHOLE_SET)] == _WHOLE_SET
    added = dict(zip(_WHOLE_SET if is_whole else ["suggested"], names, strict=False))
    side_by_side = dict(added)
    for place, (role, name) in enumerate(zip(roles, names, strict=True)):
        if place and role == "suggested":
            break
        if role and role not in added:
            fits = _holds(table[name], role)
            if role == SPOT_CHECK and "choices" in added:
                # People replace its marks with whatever they like.
                fits = fits or "choices" in names[place - 1]
            if fits or (fits is None and names[place - 1] in added.values()):
                added[role] = name
                if names[place - 1] in side_by_side.values():
                    side_by_side[role] = name
    if "choices" in added:
        return added
    # A release wrote no `source`, so one that follows its columns is the user's.
    side_by_side.pop("source", None)
    return side_by_side if "confidence" in side_by_side and not prefix else {}


def _holds(cells: Sequence[Any], role: str) -> bool | None:
    """Whether most of the column's cells are such as we write, or None if it is empty."""
    filled = [cell for cell in cells if cell is not None and cell != ""]
    sample = [as_text(cell) for cell in filled[:: 1 + len(filled) // _SAMPLE]]
    return 2 * sum(bool(_FITS[role](text)) for text in sample) > len(sample) if sample else None
