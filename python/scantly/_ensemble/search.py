"""Walks from the usual settings to better ones, a change at a time, by held-out rows' marks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.intervals import gains_clearly


class Marks(NamedTuple):
    """Each held-out row's mark under the standing settings and under their rival."""

    before: NDArray
    after: NDArray
    votes: NDArray
    """How much each row counts."""
    voters: NDArray
    """A number for each row, by which it can be silenced."""


class Trial(NamedTuple):
    standing: Any
    change: dict[str, Any]
    marks: Marks
    kept: bool

    def summary(self) -> dict[str, Any]:
        [(setting, value)] = self.change.items()
        shares = self.marks.votes / (self.marks.votes.sum() or 1.0)
        return {
            "setting": setting,
            "from": getattr(self.standing, setting),
            "to": value,
            "before": float((shares * self.marks.before).sum()),
            "after": float((shares * self.marks.after).sum()),
            "kept": self.kept,
        }


class Search:
    """`settings` is a frozen dataclass. A change is kept if it gains `margin` standard errors."""

    compare: Callable[[Any, Any], Marks]

    def __init__(self, settings: Any, margin: float) -> None:
        self.settings, self._margin = settings, margin
        self.trials: list[Trial] = []

    def gains(self, marks: Marks, silent: NDArray | Sequence[int] = ()) -> bool:
        votes = marks.votes * ~np.isin(marks.voters, silent)
        return gains_clearly(marks.after - marks.before, votes, self._margin)

    def attempt(self, change: dict[str, Any]) -> bool:
        if (rival := replace(self.settings, **change)) == self.settings:
            return False
        marks = self.compare(self.settings, rival)
        self.trials.append(Trial(self.settings, change, marks, kept := self.gains(marks)))
        if kept:
            self.settings = rival
        return kept

    def choose(self, setting: str, values: Sequence[Any]) -> None:
        start = getattr(self.settings, setting)
        for value in values:
            if value != start:
                self.attempt({setting: value})

    def walk(self, setting: str, ladder: Sequence[Any]) -> None:
        """Climb while that helps; if the first step does not, descend."""
        start = ladder.index(getattr(self.settings, setting))
        for steps in (ladder[start + 1 :], ladder[:start][::-1]):
            for value in steps:
                if not self.attempt({setting: value}):
                    break
            if getattr(self.settings, setting) != ladder[start]:
                return

    def without(self, silent: NDArray) -> Any:
        """What it would have chosen if these voters had had no say.

        It ends at the first trial that would have gone the other way, and so misses later gains.
        """
        for standing, change, marks, kept in self.trials:
            if self.gains(marks, silent) != kept:
                return standing if kept else replace(standing, **change)
        return self.settings
