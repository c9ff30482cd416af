"""The one fit: choose the settings, score held-out rows, combine the heads, and fit them all."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._encoder import TextEncoder
from scantly._evidence.told import Told
from scantly._features.block import Rows
from scantly._features.sentences import Encoders
from scantly._heads.head import HeldOut, Holding, Learner, Member
from scantly._heads.problem import Problem, Visible
from scantly._heads.registry import HEADS
from scantly._heads.splits import Fold
from scantly._heads.tree import ChunkFitter
from scantly._support.runtime import Job, side_by_side
from scantly._support.validation import Matrix, draw_seed

# Larger fits have enough work for all the threads, and would need much memory side by side.
_MOST_SIDE_BY_SIDE = 3000


class Workers(NamedTuple):
    """The parts of a fit that can run elsewhere."""

    encoder: Callable[[TextEncoder], TextEncoder] = lambda encoder: encoder
    fit_chunks: ChunkFitter | None = None


class Given(NamedTuple):
    """The arguments of `fit` after X."""

    y: Any
    sample_weight: Any = None
    groups: Any = None
    rejected: Any = None
    workers: Workers = Workers()


class Known(NamedTuple):
    """What people said of the rows of a fit."""

    truth: Matrix
    """Rows × labels."""
    settled: NDArray
    """A mask of the rows with one class, or with all their tags."""
    waiting: NDArray
    """A mask of those that the model is to fill."""
    exclusive: bool
    seed: int
    optimism: float = 0.0
    candidates: Matrix | None = None
    """In a tree of classes, as `truth` but also for the rows that are labelled at a parent."""


class Training:
    """What a task does at each step of one fit. Its constructor reads the labels."""

    task: str
    progress: tuple[float, float]
    """About how much of the time is spent by the end of the search, and of the combining."""
    used: NDArray
    """The rows of X that are learnt from."""
    labels: Matrix
    """Theirs, as `Problem.Y` has them."""
    known: Known

    def __init__(self, model: Any, rows: Rows, given: Given, told: Told) -> None:
        """`rows` are all those of X."""
        self.model, self.rows, self.given, self.told = model, rows, given, told
        self.seed = draw_seed(model.random_state)

    def search(self, rows: Rows, encoders: Encoders, job: Job) -> Problem:
        """Choose the features and settings for the rows `used`."""
        raise NotImplementedError

    def combine(self, learners: list[Learner], job: Job) -> list[Learner]:
        """Learn from held-out scores how to combine the heads. The result is those to fit."""
        raise NotImplementedError

    def finish(self, members: list[Member], visible: Any, job: Job) -> None:
        """Leave the fitted state on the model."""
        raise NotImplementedError

    def run(self, rows: Rows, encoders: Encoders, job: Job) -> None:
        searched, combined = self.progress
        quiet = Job(job.threads)
        problem = self.search(rows, encoders, job.part(0, searched))
        learners = [learner for offer in HEADS[self.task] for learner in offer(problem, quiet)]
        learners = self.combine(learners, job.part(searched, combined))
        visible = problem.reveal(None)
        job.part(combined, 1)
        self.finish(fit_heads(learners, visible, quiet), visible, quiet)


def fit_heads(learners: Sequence[Learner], visible: Visible, job: Job) -> list[Member]:
    """In turn, so that each can read the scores of those before it."""
    members = []
    for at, learner in enumerate(learners):
        step = job.part(at / len(learners), at / len(learners))
        head, scores, scale = learner.fit(visible, step)
        if visible.scored:
            scores = head.scores(learner.problem.inputs, step) if scores is None else scores
            visible.keep(learner.name, scores, scale)
        members.append(Member(learner.name, learner.problem.features, head, learner.noise))
    return members


def out_of_fold(
    learners: Sequence[Learner], problem: Problem, folds: list[Fold], holding: Holding, job: Job
) -> list[HeldOut]:
    """Each head's scores of the folds' rows: by its own shortcut, or else by a fit for each."""
    quick = [learner.held_out(folds, holding) for learner in learners]
    slow = [learner for learner, held in zip(learners, quick, strict=True) if held is None]

    def scores_in(fold: Fold, job: Job) -> list[NDArray]:
        visible = problem.reveal(fold)
        fit_heads(slow, visible, job)
        return [visible.scores[learner.name][fold.held] for learner in slow]

    at_once = 0 if len(problem.splits.copies) <= _MOST_SIDE_BY_SIDE else 1
    by_head = zip(*side_by_side(scores_in, folds if slow else [], job, at_once), strict=True)
    return [held or HeldOut.of(np.vstack(next(by_head)), holding.width, job) for held in quick]
