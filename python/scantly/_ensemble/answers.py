"""What the front doors' methods return."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Explanation(NamedTuple):
    raised: list[tuple[str, float]]
    lowered: list[tuple[str, float]]

    @classmethod
    def of(cls, amounts: Iterable[tuple[str, float]], k: int, least: float = 0) -> "Explanation":
        ranked = sorted(amounts, key=lambda item: (-abs(item[1]), item[0]))
        return cls(*([item for item in ranked if sign * item[1] > least][:k] for sign in (1, -1)))


class WrongLabel(NamedTuple):
    row: int
    given: Any
    suggested: Any
    score: float


class Shortlist(NamedTuple):
    rows: NDArray
    """Rising numbers in X."""
    labels: NDArray
    """Rows × k positions in ``classes_``, best first."""
    chances: NDArray


class Assessment(NamedTuple):
    labels: NDArray
    """Rows × k positions in ``classes_``, best first."""
    chances: NDArray
    counts: NDArray
    """How many of its first labels each row is given."""
    novelty: NDArray
