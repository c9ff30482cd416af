"""Random rows, and the estimate that they give.

Chosen rows are the hard ones, so a figure on them would be too low. The sample is the start of
one shuffle of the unlabelled rows, which stays fair whatever else has been asked.
"""

from collections.abc import Sequence
from itertools import islice, takewhile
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
        unlabelled = [row for row, labels in enumerate(answers.given) if not labels]
        # By content, so that the sample outlives a sorting of the file.
        self._order = sorted(unlabelled, key=lambda row: digest(seed, keys[row]))
        self.is_enough = len(self._order) >= FIRST_ESTIMATE

    def answered(self, answers: Answers) -> list[int]:
        """The sample so far. It ends at the first row of the shuffle that has not been seen."""
        rows = (row for row in takewhile(answers.is_done, self._order) if row in answers.verdicts)
        return list(islice(rows, random_rows_due(len(answers.verdicts))))

    def is_due(self, answers: Answers) -> bool:
        """Whether the next answer should be to a random row."""
        return len(self.answered(answers)) < random_rows_due(len(answers.verdicts) + 1)

    def coming(self, answers: Answers, n: int) -> list[int]:
        return list(islice((row for row in self._order if not answers.is_done(row)), n))
