"""Python twins of the kernels that find a tree among several columns of labels."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

Cells = Sequence[str | None]
"""A column with one label a row, or an empty cell."""

# Of the rows that repeat a value, this share may give it a second parent, as slips do.
_MOST_STRAYS = 0.1
# With fewer such rows, any two columns may fit by chance.
_FEWEST_REPEATS = 4


def _parents(upper: Cells, lower: Cells) -> dict[str, Counter[str]]:
    parents: dict[str, Counter[str]] = defaultdict(Counter)
    for above, below in zip(upper, lower, strict=True):
        if above and below:
            parents[below][above] += 1
    return parents


def _determines(upper: Cells, lower: Cells) -> bool:
    """Whether `lower` is the finer column, and its values have one parent far beyond chance."""
    parents = _parents(upper, lower)
    totals = sum(parents.values(), Counter[str]())
    if not 1 < len(totals) <= len(parents):
        return False
    repeats = totals.total() - len(parents)
    # A name such as "Other" may be meant under every parent, and is then one exception.
    strays = sorted(own.total() - max(own.values()) for own in parents.values())
    n_strays = sum(strays[:-1]) + min(strays[-1], 1) if len(parents) > 4 else sum(strays)
    by_chance = repeats * (1 - max(totals.values()) / totals.total())
    is_shown = repeats >= _FEWEST_REPEATS and by_chance >= _FEWEST_REPEATS / 2
    return is_shown and n_strays <= min(_MOST_STRAYS * repeats, by_chance / 4)


def find_tree(columns: Mapping[str, Cells]) -> list[list[str]]:
    """The chains of columns in which each determines the one before it, from the top down.

    Two columns that determine each other keep their order. A column is in one chain at most, so
    of two that divide the same column in different ways, only the first stands under it.
    """
    names = sorted(columns, key=lambda name: len(set(filter(None, columns[name]))))
    under = {
        (upper, lower)
        for upper, lower in permutations(names, 2)
        if _determines(columns[upper], columns[lower])
    }
    chains: list[list[str]] = []
    for name in names:
        if chain := next((chain for chain in chains if (chain[-1], name) in under), None):
            chain.append(name)
        else:
            chains.append([name])
    return [chain for chain in chains if chain[1:]]


def paths_of(columns: Sequence[Cells], separator: str) -> list[str | None]:
    """Each row's path, from the columns of a chain.

    An empty cell above a filled one takes the parent that the other rows give. Where they give
    none or several, the path ends above it. A name with two parents is two nodes.
    """
    filled = [list(column) for column in columns]
    for upper, lower in zip(filled[-2::-1], filled[:0:-1], strict=True):
        parents = _parents(upper, lower)
        for row, below in enumerate(lower):
            if below and not upper[row] and len(parents[below]) == 1:
                [upper[row]] = parents[below]
    rows = ([*(cell or None for cell in row), None] for row in zip(*filled, strict=True))
    return [separator.join(map(str, row[: row.index(None)])) or None for row in rows]
