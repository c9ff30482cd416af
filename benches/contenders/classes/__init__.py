"""Classifiers for scant classes. A module adds peers by listing them in `PEERS`."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from data.trials import Trial
from discovery import declared

Predictor = Callable[[Any], NDArray]
Labelling = Literal["random", "unhelpful", "candidates"]


class Peer(NamedTuple):
    label: str
    labelling: Labelling
    """The kind of trial that it takes part in."""
    predict: Callable[[Trial], NDArray]
    """The classes of a trial's test rows."""
    check: Callable[[], None] | None = None
    """For a method written here: asserts that it does what its authors describe."""


def peers() -> list[Peer]:
    return [peer for own in declared(__name__, "PEERS").values() for peer in own]
