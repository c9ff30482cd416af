"""The kernel head: kernel ridge, which gives a row the tags of the training rows near it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from scantly._heads.dense import DenseHead, from_matrix
from scantly._heads.head import HeldOut, Holding, Learner, Noise, Problem
from scantly._heads.kernel import Kernel, Measure
from scantly._heads.kernel_ridge import KernelFit, KernelRidge, KernelSystem
from scantly._heads.splits import Fold
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_SHARPNESS = 2.0


@dataclass(frozen=True)
class KernelHead(DenseHead, Record, stored_as="kernel head"):
    ridge: KernelRidge
    base_rates: Annotated[NDArray, Array(np.float32, "tags")]
    """What a row far from all others gets."""

    def own_scores(self, X: Matrix, job: Job) -> NDArray:
        return self.ridge.scores([X], job)

    def takes(self, n_features: int) -> bool:
        return self.ridge.kernel.widths == [n_features]

    def learner(self, problem: Problem, job: Job) -> Learner:
        return KernelLearner(problem, self.ridge.kernel.blocks[0].measure, job)

    def _check_state(self) -> None:
        if len(self.ridge.intercept) != len(self.base_rates):
            raise ValueError("the kernel head does not match the tags")


class KernelLearner:
    """`Noise.gaussian` is the ridge's α: the variance of noise in the kernel's own space."""

    def __init__(self, problem: Problem, measure: Measure, job: Job) -> None:
        self.problem, self._measure, self._job = problem, measure, job
        self._fits: dict[Noise, KernelFit] = {}

    @cached_property
    def _kernel(self) -> Kernel:
        return Kernel.of([self.problem.X], sharpness=[_SHARPNESS], measures=[self._measure])

    def _fit(self, noise: Noise) -> KernelFit:
        problem, job = self.problem, self._job
        if noise not in self._fits:
            size = {"n_outputs": problem.Y.shape[1], "seed": problem.seed}
            system = KernelSystem(
                self._kernel, job, alpha=noise.gaussian, weights=problem.weights, **size
            )
            self._fits = {noise: system.solve(problem.targets, job, centre=True)}
        return self._fits[noise]

    def leaves_one_out(self, noise: Noise) -> bool:
        return self.problem.splits.independent

    def held_out(self, noise: Noise, folds: list[Fold], width: int, holding: Holding) -> HeldOut:
        fit, rows = self._fit(noise), np.concatenate([fold.held for fold in folds])
        if self.leaves_one_out(noise) and not holding.by_folds:
            scores = fit.held_out(self._job, self.problem.splits.copies, rows)
        else:
            scores = np.concatenate(fit.held_out_folds(folds, self._job))
        return from_matrix(rows, scores, width, self._job)

    def final(self, noise: Noise) -> KernelHead:
        ridge, self._fits = self._fit(noise).model, {}
        return KernelHead(ridge, ridge.intercept.astype(np.float32))
