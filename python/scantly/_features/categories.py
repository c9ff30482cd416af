"""A feature for each value of a column that has few, such as a country or a queue."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from scantly._features.block import Block, Fitted, Names, Rows
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_LONGEST, _MOST_WORDS, _ROWS_A_VALUE = 40, 3, 5


def look_like_categories(cells: list[str]) -> bool:
    values = set(cells)
    short = all(len(value) <= _LONGEST and len(value.split()) <= _MOST_WORDS for value in values)
    return short and _ROWS_A_VALUE * len(values) <= len(cells)


def _folded(cell: str) -> str:
    # A gap in a column of whole numbers makes pandas write the others as floats.
    return " ".join(cell.casefold().split()).removesuffix(".0")


@dataclass(frozen=True)
class Categories(Block, stored_as="categories"):
    """Case and spacing do not count, and a value that training lacked gives no feature."""

    column: int
    values: list[str]

    @property
    def width(self) -> int:
        return len(self.values)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        places = {value: place for place, value in enumerate(self.values)}
        cells = rows.columns["categories"][self.column]
        found = np.array([places.get(_folded(c), -1) for c in cells], int)
        known = np.flatnonzero(found >= 0)
        ones = np.ones(len(known), np.float32)
        return sp.csr_matrix((ones, (known, found[known])), shape=(len(found), self.width))

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "categories", list(names["categories"][self.column])

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        [name] = names["categories"][self.column]
        return [[f"{name}={self.values[at]}"] for at in features]


def fit_categories(rows: Rows, column: int, scaling: str | None, job: Job) -> Fitted:
    cells = list(map(_folded, rows.columns["categories"][column]))
    shared = {value for value, count in Counter(cells).items() if count > 1}
    block = Categories(column, sorted(shared.union(rows.of_labelled(cells))) or [""])
    return Fitted(block, block.transform(rows, job))
