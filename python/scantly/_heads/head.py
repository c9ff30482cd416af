"""The protocol of both tasks: a `Learner` fits a `Head` on the visible labels."""

from copy import copy
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.vectoriser import Vectoriser
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import Problem
from scantly._heads.splits import Fold
from scantly._heads.tag_constants import Prior
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Noise(Record, stored_as="noise"):
    """How a head is regularised."""

    gaussian: float = 3.0
    """The variance added to each feature, in mean squared row lengths."""
    blankout: float = 0.0
    """q / (1 − q), for a blankout rate q."""
    per_feature_noise: bool = False
    enrichment: float = 0.0
    """The tag dropout p of the enrichment; 0 means none."""


@dataclass(frozen=True)
class Calibration(Record, stored_as="calibration"):
    """Turns one head's scores into logits, and the sum of all heads' logits into tags' chances."""

    table: Annotated[NDArray, Array(np.float32, 7, "labels")]
    """Each tag's curve, as rust/core/src/calibration.rs describes. The last row is a factor."""
    link: Annotated[NDArray, Array(np.float32, len(tagger.KNOTS))]
    least: float
    greatest: float
    """The range of the held-out rows' largest scores."""

    def lift(self, tag: int, score: float) -> float:
        """What a score adds to the tag's logit, beside a score of 0."""
        a, b, _, _, e, limit, _ = self.table[:, tag].tolist()
        root = min(abs(score) ** 0.5, limit)
        return float((a * root + b) * root * np.sign(score) + e * score)


class Head(Record):
    """A fitted model. Only `scores` must be written."""

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        """Rows × labels, on any scale, with 0 for a label that it did not look at."""
        raise NotImplementedError

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        """Whether a loaded head suits blocks of these widths."""
        return True

    def weights_of(self, label: int, features: NDArray) -> NDArray | None:
        """None if its score does not split into shares that a person could read."""
        return None

    def refitted(self, problem: Problem, noise: Noise, job: Job) -> "Head":
        """A head like this from other rows, by which the tags of its own rows can be doubted."""
        return self


class FusedHead(Head):
    """A head that calibrates and ranks as it scores, and so needs no matrix of rows by tags."""

    def chances(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        raise NotImplementedError

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        """Each row's best tags and their scores; fewer than `k` if it looked at fewer."""
        raise NotImplementedError

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        return self.chances(inputs.X, None, job)


@dataclass(frozen=True)
class Member(Record, stored_as="member"):
    """A head of a fitted model."""

    name: str
    features: Vectoriser | None
    """None if it reads the blocks of the model's pool."""
    head: Head
    noise: Noise | None = None
    """With which it can be trained again. Format 1 did not keep it."""


class Holding(NamedTuple):
    """How rows are held out."""

    width: int = 0
    """How many of each row's best labels are wanted."""
    by_folds: bool = False
    """Rules out leave-one-out."""
    full_rates: bool = True
    """Whether a linear head keeps the base rates of all the rows, as the tags' counts then do."""
    leader: Noise | None = None
    """During a search, the best noise so far. Later trials build on its fits."""


class HeldOut(NamedTuple):
    """Each held-out row's best labels and their scores, from a head that did not see its own."""

    labels: NDArray
    scores: NDArray
    matrix: NDArray | None = None
    """Every score, if the head gives them."""

    @classmethod
    def of(cls, matrix: NDArray, width: int, job: Job) -> "HeldOut":
        matrix = np.ascontiguousarray(matrix, np.float32)
        return cls(*tagger.top_k(matrix, width, job), matrix)


class Fit(NamedTuple):
    head: Head
    scores: NDArray | None = None
    """Of the training rows, if the learner can take each row's own pull out of them."""
    scale: float | None = None
    """Among classes, what the scores are multiplied by. By default the best then leads by 1."""


class Learner:
    """Fits one kind of head, as often as folds need it. Only `name` and `fit` must be written."""

    name: str
    prior: Prior | None = None
    """Among tags. None is an equal share of what the heads that learn from tags are worth."""
    noise: Noise | None = None
    share: float = 0.0
    """If it learns from rules and hints, their share of all that the heads learn from."""

    def __init__(self, problem: Problem, job: Job) -> None:
        self.problem, self.job = problem, job

    def fit(self, visible: Any, job: Job) -> Fit:
        """`visible` is what `problem.reveal` gives."""
        raise NotImplementedError

    def held_out(self, folds: list[Fold], holding: Holding) -> HeldOut | None:
        """The folds' scores, if it has a quicker way to them than a `fit` for each."""
        return None

    def leaves_one_out(self) -> bool:
        return False

    def but(self, **changes: object) -> Self:
        """The same with another name, prior or noise. The two share what they have worked out."""
        other = copy(self)
        vars(other).update(changes)
        return other

    def final(self) -> Head:
        return self.fit(self.problem.reveal(None), self.job).head
