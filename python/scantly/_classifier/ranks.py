"""Numbers as their ranks, so that neither skew nor a wild value decides a distance."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import Names, Rows
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_LEVELS = np.linspace(0, 1, 65)


def _dense(X: Matrix) -> NDArray:
    return np.asarray(X.toarray() if sp.issparse(X) else X, np.float64)


@dataclass(frozen=True)
class Ranks(Record, stored_as="ranks"):
    """A missing value becomes the median."""

    source: int
    quantiles: Annotated[NDArray, Array(np.float64, "width", len(_LEVELS))]

    @classmethod
    def fit(cls, rows: Rows, source: int, job: Job) -> tuple["Ranks", Matrix]:
        # NaN sorts last.
        ordered = np.sort(_dense(rows.numbers[source]), axis=0).T
        last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
        places = np.rint(last[:, None] * _LEVELS).astype(int)
        quantiles = np.nan_to_num(np.take_along_axis(ordered, places, axis=1))
        self = cls(source, np.ascontiguousarray(quantiles))
        return self, self.transform(rows, job)

    @property
    def width(self) -> int:
        return len(self.quantiles)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        X = _dense(rows.numbers[self.source])
        ranks = np.empty(X.shape, np.float32)
        for at, quantiles in enumerate(self.quantiles):
            values, places = np.unique(quantiles, return_inverse=True)
            middles = np.bincount(places, _LEVELS - 0.5) / np.bincount(places)
            ranks[:, at] = np.interp(X[:, at], values, middles)
        return np.nan_to_num(ranks, copy=False) * np.float32((12 / self.width) ** 0.5)

    def describe(self, names: Names) -> tuple[str, list[str]]:
        columns = names.numbers[self.source]
        if len(columns) != self.width:
            raise ValueError("the ranks do not match the columns of numbers")
        return "ranks", list(dict.fromkeys(columns))

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        return [[str(names.numbers[self.source][feature])] for feature in features]
