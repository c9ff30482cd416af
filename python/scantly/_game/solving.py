"""Calls the solver: once, or again and again with the last model as the prior."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._core import game
from scantly._game.regularizer import Regularizer, softmax_over
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

REFIT_GRAPH_WEIGHT = 30.0
REFIT_SMOOTHING = 10.0


class Solution(NamedTuple):
    weights: NDArray
    """(classes, features + 1), with the intercepts last."""
    beliefs: NDArray
    """p, (rows, classes)."""
    labels: NDArray
    """q, (rows, classes)."""
    scores: NDArray
    objective: float
    gap: float
    epochs: int

    def divided_by(self, temperature: float) -> "Solution":
        return self._replace(weights=self.weights / temperature, scores=self.scores / temperature)


class Start(NamedTuple):
    beliefs: NDArray
    labels: NDArray


class Solver(NamedTuple):
    C: float
    fit_intercept: bool
    tol: float
    max_iter: int
    seed: int

    def target_gap(self, regularizer: Regularizer) -> float:
        """`tol` times the loss of a blind guess, which scales with the weights as the gap does."""
        return self.tol * math.log(regularizer.prior.shape[1]) * regularizer.row_weights.mean()

    def solve(
        self,
        features: Matrix,
        regularizer: Regularizer,
        job: Job,
        start: Start | Solution | None = None,
    ) -> Solution:
        found = game.solve(
            features,
            regularizer,
            job,
            inverse_penalty=self.C,
            fit_intercept=self.fit_intercept,
            gap=self.target_gap(regularizer),
            max_epochs=self.max_iter,
            seed=self.seed,
            start=start,
        )
        return Solution(**vars(found))

    def refit(
        self, features: Matrix, regularizer: Regularizer, last: Solution, n_refits: int, job: Job
    ) -> Solution:
        """Pull the adversary toward the last model's probabilities, as EM's E-step would."""
        candidates = regularizer.prior > 0
        for done in range(n_refits):
            prior = np.maximum(softmax_over(candidates, last.scores), 1e-12) * candidates
            regularizer = regularizer._replace(
                prior=prior, graph_weight=REFIT_GRAPH_WEIGHT, smoothing=REFIT_SMOOTHING
            )
            part = job.part(done / n_refits, (done + 1) / n_refits)
            solution = self.solve(features, regularizer, part, last)
            last = solution._replace(epochs=last.epochs + solution.epochs)
        return last
