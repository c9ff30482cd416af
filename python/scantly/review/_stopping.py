"""When more answers have stopped paying.

The few random rows are too noisy to show whether quality still rises. But answers cannot gain more
than the share of suggestions that they change, and that can be counted on many unlabelled rows.
"""

from collections.abc import Mapping
from typing import NamedTuple

from scantly.review._changes import Label

N_WATCHED, _FEWEST_WATCHED = 500, 50
_WINDOW, _FEWEST_ANSWERS = 25, 50
_SETTLED, _SLOWING = 0.04, 0.1


class Advice(NamedTuple):
    answers: int
    """The latest answers that it is about."""
    changed: float
    """The share of unlabelled rows whose best label they changed."""
    verdict: str
    """Whether they are "paying", "slowing" or have "stopped"."""


class Watch:
    """Remembers the best labels of the same unlabelled rows after each fit."""

    def __init__(self) -> None:
        self._seen: dict[int, Mapping[int, Label]] = {}

    def advise(self, n_answers: int, best: Mapping[int, Label]) -> Advice | None:
        self._seen = {count: own for count, own in self._seen.items() if count < n_answers}
        earlier = [count for count in self._seen if count <= n_answers - _WINDOW]
        self._seen[n_answers] = best
        if not earlier:
            return None
        self._seen = {count: own for count, own in self._seen.items() if count >= max(earlier)}
        before = self._seen[max(earlier)]
        if len(rows := best.keys() & before.keys()) < _FEWEST_WATCHED:
            return None
        changed = sum(best[row] != before[row] for row in rows) / len(rows)
        verdict = "slowing" if changed <= _SLOWING else "paying"
        # At first, a model can stand still only because a class has not been met yet.
        if changed <= _SETTLED and n_answers >= _FEWEST_ANSWERS:
            verdict = "stopped"
        return Advice(n_answers - max(earlier), changed, verdict)
