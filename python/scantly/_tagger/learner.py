"""What the flat and the tree learner have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._support.validation import Matrix
from scantly._tagger.recipe import Recipe
from scantly._tagger.splits import Fold, Splits


@dataclass(frozen=True)
class Problem:
    """Features and tags. Rows past those of `splits` are tag names, which always train."""

    X: Matrix
    Y: Matrix
    weights: NDArray
    splits: Splits
    seed: int

    def with_rows(self, X: Matrix, Y: Matrix) -> "Problem":
        stacked = (sp.vstack(pair, format="csr") for pair in [(self.X, X), (self.Y, Y)])
        weights = np.concatenate([self.weights, np.ones(X.shape[0])])
        return Problem(next(stacked), next(stacked), weights, self.splits, self.seed)

    def weights_in(self, fold: Fold | None) -> NDArray:
        """Zero for the rows that a fold may not train on. None is the final fit."""
        weights = self.weights.copy()
        if fold is not None:
            weights[: len(fold.trains)] *= fold.trains
        return weights


@dataclass(frozen=True)
class HeldOut:
    """Each held-out row's best tags and their scores, from a model that did not see the row."""

    rows: NDArray
    tags: NDArray
    scores: NDArray
    every_score: Sequence[NDArray] = ()
    """Each fold's whole matrix of scores, if the model gives one."""


class Learner(Protocol):
    problem: Problem

    def held_out(
        self, recipe: Recipe, folds: list[Fold], width: int, *, by_folds: bool = False
    ) -> HeldOut:
        """`by_folds` rules out leave-one-out."""

    def leaves_one_out(self, recipe: Recipe) -> bool: ...

    def final(self, recipe: Recipe) -> dict[str, Any]:
        """The weights from all the rows, as plain arrays."""
