"""The rows that a classifier needs: all the labelled ones, and a fair sample of the others.

Each unlabelled row draws a key, and those with the smallest keys stay. So partitions can be thinned
where they lie and merged in any grouping, in one pass and with the same result.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.task import CLASSIFYING
from scantly.distributed._partitions import joined, taken

MOST_UNLABELLED = 50_000
"""More than a classifier's graph has room for."""


@dataclass(frozen=True)
class Sample:
    columns: dict[str, Any]
    """X, and whatever else has an entry for each row."""
    keys: NDArray
    """Negative for a row that must stay."""
    numbers: NDArray
    """Each row's place among the `n_rows` that there were."""
    n_rows: int

    @classmethod
    def of(cls, columns: dict[str, Any], needed: NDArray, seed: list[int]) -> "Sample":
        keys = np.where(needed, -1, np.random.default_rng(seed).random(len(needed)))
        return cls(columns, keys, np.arange(len(keys)), len(keys))._thinned()

    @classmethod
    def merged(cls, *parts: "Sample") -> "Sample":
        if not (filled := [part for part in parts if part.n_rows]):
            return parts[0]
        columns = {n: joined([part.columns[n] for part in filled], n) for n in filled[0].columns}
        starts = np.cumsum([0, *(part.n_rows for part in filled)]).tolist()
        numbers = [part.numbers + start for part, start in zip(filled, starts, strict=False)]
        keys = np.concatenate([part.keys for part in filled])
        return cls(columns, keys, np.concatenate(numbers), starts[-1])._thinned()

    def _thinned(self) -> "Sample":
        n_kept = int((self.keys < 0).sum()) + MOST_UNLABELLED
        if len(self.keys) <= n_kept:
            return self
        rows = np.sort(np.argpartition(self.keys, n_kept)[:n_kept])
        columns = {name: taken(column, rows) for name, column in self.columns.items()}
        return Sample(columns, self.keys[rows], self.numbers[rows], self.n_rows)

    def renumber(self, model: Any) -> None:
        """Make a classifier that was fitted on these rows speak of rows by their true numbers."""
        if len(self.keys) < self.n_rows:
            CLASSIFYING.renumber(model, self.numbers, self.n_rows)
