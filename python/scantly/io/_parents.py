"""Turns a vocabulary's column of parents into paths."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from scantly._support.wording import excerpt, listing

PARENT_HEADINGS = re.compile(r"(parent|broader)( ?\w+)?")


class Entry(NamedTuple):
    label: str
    parent: str
    code: str
    """Its id, by which a child may name it."""


def paths_by_parents(entries: Sequence[Entry], separator: str) -> list[str]:
    """Each entry's path. A name with two parents is two nodes, and an unlisted parent is a root."""
    called: dict[str, dict[tuple[str, str], int]] = {}
    for at, entry in enumerate(entries):
        for name in filter(None, (entry.label, entry.code)):
            called.setdefault(name.casefold(), {}).setdefault((entry.label, entry.parent), at)
    above: dict[int, list[int]] = {}
    for at, entry in enumerate(entries):
        found = called.get(entry.parent.casefold(), {})
        # As in "Clothing > Clothing", a name may stand under its namesake.
        others = {own: place for own, place in found.items() if own != entry[:2]} or found
        if len(others) > 1:
            raise ValueError(
                f"the parent of {excerpt(entry.label)} is {excerpt(entry.parent)}, which is listed "
                f"under each of {listing([parent or '(none)' for _, parent in others])}. Write "
                f"the parent's whole path, with {separator!r} between its names"
            )
        above[at] = list(others.values())
    try:
        order = list(TopologicalSorter(above).static_order())
    except CycleError as error:
        cycle = listing([entries[at].label for at in error.args[1]])
        raise ValueError(f"its parents form a cycle: {cycle}. Empty one parent's cell") from None
    paths = [""] * len(entries)
    for at in order:
        parent = paths[above[at][0]] if above[at] else entries[at].parent
        paths[at] = separator.join(filter(None, (parent, entries[at].label)))
    return paths
