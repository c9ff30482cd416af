"""Random rows, and the estimate that they give.

Chosen rows are the hard ones, so a figure on them would be too low. The sample is the start of
one shuffle of the unlabelled rows, which stays fair whatever else has been asked.
"""

from collections.abc import Sequence
from itertools import filterfalse, islice, takewhile
from typing import NamedTuple

import numpy as np

from scantly._support.intervals import mean_interval
from scantly._workflow.labelling.finding import digest
from scantly.review._answers import Answers

FEWEST_ROWS = 5
FIRST_ESTIMATE = 25
"""The number of answers by which that many random rows are due."""
# One answer in five is random at first, so that an estimate comes soon, and later one in ten.
_EARLY_ANSWERS = 50


class Estimate(NamedTuple):
    """Accuracy, or for tags the mean of each row's F1, on fresh rows, with its 95% interval."""

    answers: int
    """How many rows had been answered."""
    rows: int
    """The random rows that it rests on."""
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, answers: int, marks: Sequence[float]) -> "Estimate":
        shares = np.round([np.mean(marks), *mean_interval(marks)], 4).tolist()
        return cls(answers, len(marks), *shares)


def random_rows_due(n_answers: int) -> int:
    return (n_answers + min(n_answers, _EARLY_ANSWERS)) // 10


class RandomSample:
    def __init__(self, answers: Answers, keys: list[str], seed: int) -> None:
        self._keys, self._seed = keys, seed
        unlabelled = [row for row, labels in enumerate(answers.given) if not labels]
        self.order = sorted(unlabelled, key=self.place_of)
        self.is_enough = len(self.order) >= FIRST_ESTIMATE
        self.begin_with((), answers)

    def place_of(self, row: int) -> str:
        """By content, so that the sample outlives a sorting of the file."""
        return digest(self._seed, self._keys[row])

    def begin_with(self, rows: Sequence[int], answers: Answers) -> None:
        """Rows that were drawn at random elsewhere, as for a spot check, follow those so far."""
        asked = {move.steps[0].row for move in answers.moves if move.random}
        ranks = dict.fromkeys(rows, 1) | dict.fromkeys(asked, 0)
        self.order = sorted(self.order, key=lambda row: ranks.get(row, 2))

    def answered(self, answers: Answers) -> list[int]:
        """The sample so far. It ends at the first row of the shuffle that has not been seen."""
        seen = takewhile(answers.is_done, self.order)
        # A row that only followed another's answer was never judged, and needs no model either.
        rows = (row for row in seen if row in answers.read)
        n_asked = len({row for move in answers.moves if move.random for row in move.read})
        return list(islice(rows, max(random_rows_due(answers.n_answers), n_asked)))

    def is_due(self, answers: Answers) -> bool:
        """Whether the next answer should be to a random row."""
        return len(self.answered(answers)) < random_rows_due(answers.n_answers + 1)

    def coming(self, answers: Answers, n: int) -> list[int]:
        return list(islice(filterfalse(answers.is_done, self.order), n))
