"""Classifiers for scant classes. A module adds peers by listing them in `PEERS`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from discovery import declared

Predictor = Callable[[Any], NDArray]
Labelling = Literal["random", "unhelpful", "candidates"]


class Peer(NamedTuple):
    label: str
    labelling: Labelling
    """The kind of trial that it takes part in."""
    predict: Callable[..., NDArray]
    """The classes of a trial's test rows, given the trial and a value for each setting."""
    grid: Mapping[str, Sequence[Any]]
    """The values to try for each setting, with the usual one first."""
    check: Callable[[], None] | None = None
    """For a method written here: asserts that it does what its authors describe."""
    exhaustive: bool = False
    """Whether it is quick enough to try every combination of settings."""


def peers() -> list[Peer]:
    return [peer for own in declared(__name__, "PEERS").values() for peer in own]
