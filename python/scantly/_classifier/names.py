"""What the classes' names say of the rows."""

from numpy.typing import NDArray

from scantly._encoder.texts import unit_rows
from scantly._heads.kernel import Kernel
from scantly._support.runtime import Job

_MOST_NEAREST = 30
# A name is moved toward no more than one in so many of an average class's rows.
_ONE_IN = 4
_PULL = 2.0


def among_rows(names: NDArray, rows: NDArray, job: Job) -> NDArray:
    """A name is worded unlike any row, so its vector is moved toward those of the nearest rows."""
    k = min(_MOST_NEAREST, len(rows) // (_ONE_IN * len(names))) if len(names) else 0
    if k < 2:
        return names
    nearest = Kernel.of([rows], [1.0]).nearest([names], k, job)[0]
    return unit_rows(names + _PULL * rows[nearest].mean(axis=1))
