"""The Head protocol: a learner fits a head, and gives held-out scores for its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Protocol, runtime_checkable

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.splits import Fold, Splits
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

REJECTED = -0.5
"""The target for a tag that is known to be wrong. One that is merely not given has 0."""


class Belief(NamedTuple):
    """What a head's scores add to a logit before any evidence: weights on `score_terms`."""

    linear: float = 0.0
    root: float = 5.0
    largest: float = 0.0
    scale: float | None = None
    """The unit of its scores. None means a typical row's largest."""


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
class Problem:
    """Features and tags. Rows past those of `splits` are tag names, which always train."""

    X: Matrix
    Y: Matrix
    weights: NDArray
    splits: Splits
    seed: int
    rejected: Matrix | None = None
    """The tags that are known to be wrong, like Y."""

    @property
    def targets(self) -> Matrix:
        return self.Y if self.rejected is None else self.Y + REJECTED * self.rejected

    @cached_property
    def counts(self) -> NDArray:
        """How many rows have each tag, its name aside."""
        return np.bincount(
            self.Y.indices[: self.Y.indptr[len(self.splits.copies)]], minlength=self.Y.shape[1]
        )

    def with_rows(self, X: Matrix, Y: Matrix) -> "Problem":
        weights = np.concatenate([self.weights, np.ones(X.shape[0])])
        rejected = self.rejected
        if rejected is not None:
            rejected = sp.vstack([rejected, sp.csr_matrix(Y.shape)], format="csr")
        X, Y = (sp.vstack(pair, format="csr") for pair in [(self.X, X), (self.Y, Y)])
        return replace(self, X=X, Y=Y, weights=weights, rejected=rejected)

    def weights_in(self, fold: Fold | None) -> NDArray:
        """Zero for the rows that a fold may not train on. None is the final fit."""
        weights = self.weights.copy()
        if fold is not None:
            weights[: len(fold.trains)] *= fold.trains
        return weights


class Holding(NamedTuple):
    """How rows are held out."""

    by_folds: bool = False
    """Rules out leave-one-out."""
    full_rates: bool = True
    """Whether a linear head keeps the base rates of all the rows, as the tags' counts then do."""
    leader: Noise | None = None
    """During a search, the best noise so far. Later trials build on its fits."""


@dataclass(frozen=True)
class HeldOut:
    """Each held-out row's best tags and their scores, from a model that did not see the row."""

    rows: NDArray
    tags: NDArray
    scores: NDArray
    every_score: Sequence[NDArray] = ()
    """Each fold's whole matrix of scores, if the model gives one."""

    def filled(self, n_tags: int) -> "HeldOut":
        """With every score, and 0 where the head gave none."""
        if self.every_score:
            return self
        scores = np.zeros((len(self.rows), n_tags), np.float32)
        np.put_along_axis(scores, self.tags, self.scores, axis=1)
        return replace(self, every_score=[scores])

    def add_to(self, total: NDArray, weight: float) -> None:
        """Add `every_score`, a few rows at a time, so that no copy of it is made."""
        start = 0
        for piece in self.every_score:
            for rows in np.array_split(piece, 1 + piece.size // 2**17):
                total[start : start + len(rows)] += rows * np.float32(weight)
                start += len(rows)

    def at(self, rows: NDArray, tags: NDArray) -> NDArray:
        """Some of `every_score`, which it would take longer to join than to search."""
        found, start = np.zeros(tags.shape, np.float32), 0
        for piece in self.every_score:
            own = np.flatnonzero((start <= rows) & (rows < start + len(piece)))
            found[own] = piece.take((rows[own] - start) * piece.shape[1] + tags[own])
            start += len(piece)
        return found


@dataclass(frozen=True)
class Calibration(Record, stored_as="calibration"):
    """Turns one head's scores into logits, and the sum of all heads' logits into chances."""

    table: Annotated[NDArray, Array(np.float32, 7, "tags")]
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


@runtime_checkable
class Head(Protocol):
    """A fitted model of one feature matrix. With a calibration, its scores are chances."""

    def scores(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        """Rows × tags, with 0 for a tag that the head did not look at."""

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        """Each row's best tags and their scores; fewer than `k` if it looked at fewer."""

    def weights_of(self, tag: int, features: NDArray) -> NDArray | None:
        """None if its score does not split into shares that a person could read."""

    def takes(self, n_features: int) -> bool: ...

    def learner(self, problem: Problem, job: Job) -> "Learner":
        """For a head of this kind on other rows."""


class Learner(Protocol):
    problem: Problem

    def held_out(self, noise: Noise, folds: list[Fold], width: int, holding: Holding) -> HeldOut:
        """Each held-out row's `width` best tags."""

    def leaves_one_out(self, noise: Noise) -> bool: ...

    def final(self, noise: Noise) -> Head:
        """The head from all the rows."""
