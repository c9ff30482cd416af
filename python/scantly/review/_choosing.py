"""Mixes the kinds of question: random rows, split or doubtful labels, and rows that teach."""

from collections import deque

import numpy as np

from scantly.review._answers import Answers
from scantly.review._quality import RandomSample, random_rows_due
from scantly.review._space import Space
from scantly.review._teaching import most_teaching

# Doubts are asked less often once most of them have proved groundless.
_ANSWERS_A_DOUBT, _ANSWERS_A_GROUNDLESS_DOUBT, _BENEFIT = 4, 20, 3


def choose(
    n: int,
    answers: Answers,
    space: Space,
    sample: RandomSample,
    doubts: list[int],
    again: list[int],
    seed: int,
) -> dict[int, str]:
    """Up to `n` rows in the order to ask them, each with its reason."""
    n, n_answers = min(n, len(answers.given)), answers.n_answers
    open_rows = np.flatnonzero([answers.is_open(row) for row in range(len(answers.given))])
    rng = np.random.default_rng([seed, len(answers.moves)])
    teaching = "unsure" if answers.n_labelled else "typical"
    queues = {
        "split": deque(again),
        teaching: deque(most_teaching(n, open_rows, answers, space, rng)),
        "doubtful": deque(doubts),
        "random": deque(sample.coming(answers, n)),
    }
    n_random = len(sample.answered(answers))
    changed = [
        set(answers.of(row).labels) != set(answers.given[row])
        for row in answers.read
        if answers.given[row]
    ]
    n_doubts, earned = len(changed), _BENEFIT + 3 * sum(changed)
    chosen: dict[int, str] = {}
    while len(chosen) < n and any(queues.values()):
        turn = n_answers + len(chosen) + 1
        due = ["random"] * (n_random < random_rows_due(turn))
        most = min(turn // _ANSWERS_A_DOUBT, earned + turn // _ANSWERS_A_GROUNDLESS_DOUBT)
        due += ["doubtful"] * (n_doubts < most)
        reason = next(reason for reason in [*due, *queues] if queues[reason])
        if (row := queues[reason].popleft()) not in chosen:
            chosen[row] = reason
            n_random += reason == "random"
            n_doubts += reason == "doubtful"
    return chosen
