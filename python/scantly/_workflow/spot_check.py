"""The random rows that a person checks, so that a figure holds however the labels were chosen."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from scantly._workflow.labelling.record import Labelling
from scantly.io._ours import Origin

N_ROWS = 50
# A check outlives the loss of a few of its rows, and a few new ones in the sheet.
_FEWEST_LEFT, _MOST_NEW = 0.9, 0.05


class SpotCheck(NamedTuple):
    rows: list[int]
    todo: list[int]

    def column(self, n_rows: int) -> list[str | None]:
        marks = dict.fromkeys(self.rows, "done") | dict.fromkeys(self.todo, "todo")
        return list(map(marks.get, range(n_rows)))

    def checked(self, found: Labelling, is_shared: bool) -> list[int]:
        """Nothing until it is complete, since people correct the wrong rows first.

        Of a check that several columns share, some rows had this column's label all along.
        """
        given = {row for row in self.rows if is_shared and found.origins[row] == Origin.GIVEN}
        return [] if self.todo else sorted(set(self.rows) - (given - found.typed_in))


def draw(columns: Sequence[Labelling], blank: Collection[int], seed: int) -> SpotCheck:
    """The rows that are marked already, as far as they still stand for the unlabelled ones."""
    first, n_rows = columns[0], len(columns[0].labels)

    def is_open(row: int) -> bool:
        return any(
            len(own.labels[row]) != 1 if own.is_exclusive else not own.origins[row]
            for own in columns
        )

    marked, new = set(first.spot), first.new
    # A column that had a label for a random row was not asked about it.
    asked = {row for own in columns for row in own.random}
    is_unfinished = not marked or any(map(is_open, marked))
    if is_unfinished and len(asked) >= (N_ROWS if marked else 1):
        marked, new = asked, set()
    order = np.random.default_rng([seed, N_ROWS]).permutation(n_rows).tolist()
    waiting = [
        row for row in order if row not in blank and not all(own.origins[row] for own in columns)
    ]
    old = [row for row in waiting if row not in new and row not in marked]
    fresh = [row for row in waiting if row in new and row not in marked]
    size = min(N_ROWS, len(old) + len(marked))
    kept = [row for row in order if row in marked]
    if marked == asked:
        kept += old[: max(0, size - len(kept))]
    elif len(kept) < _FEWEST_LEFT * size:
        # Marks that were deleted may have been those of the right rows, so the rest are no sample.
        among = marked.union(old)
        kept = [row for row in order if row in among][:size]
    n_before = len(old) + len(marked)
    if len(fresh) > _MOST_NEW * n_before:
        n_fresh = min(len(fresh), round(N_ROWS * len(fresh) / (n_before + len(fresh))))
        kept = kept[: N_ROWS - n_fresh] + fresh[:n_fresh]
    return SpotCheck(sorted(kept), sorted(filter(is_open, kept)))
