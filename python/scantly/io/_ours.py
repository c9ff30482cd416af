"""Knows the columns that an earlier copy of a sheet added to it."""

import re
from collections.abc import Iterable


def our_columns(table: Iterable[str]) -> set[str]:
    """A model must not learn from the suggestions that an earlier one added to the file."""
    names = list(table)
    ours: set[str] = set()
    for place, name in enumerate(names):
        if found := re.fullmatch(r"suggested(_\d+)?", name):
            added = [word + (found[1] or "") for word in ("confidence", "flag", "reviewed")]
            if list(names[place + 1 : place + 2]) == added[:1]:
                ours |= {name, *set(added).intersection(names[place : place + 4])}
    return ours
