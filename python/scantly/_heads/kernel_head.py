"""The kernel head: kernel ridge, which gives a row the labels of the training rows near it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import with_blank_rows
from scantly._features.vectoriser import Vectoriser
from scantly._game.regularizer import softmax_over, uniform_over
from scantly._heads import class_constants, tag_constants
from scantly._heads.class_constants import SHARPNESS
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Fit, Head, HeldOut, Holding, Learner, Noise
from scantly._heads.kernel import Kernel, Measure
from scantly._heads.kernel_ridge import KernelFit, KernelRidge, KernelSystem
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible, Problem, TagProblem, Visible
from scantly._heads.splits import Fold, rows_of
from scantly._support.runtime import Job

_BLANK_WEIGHT = 100.0
# Each round with landmarks is a whole new fit.
_ROUNDS, _ROUNDS_WITH_LANDMARKS = 12, 2
# Among classes a fit is repeated for each fold, so the exact solution is given up sooner.
_MOST_EXACT, _MOST_LANDMARKS = 10_000, 4_000
# Up to this many anchors, scoring in float64 costs little, and a row scores alike in any batch.
_MOST_PRECISE = 3000


@dataclass(frozen=True)
class KernelHead(Head, stored_as="kernel head"):
    ridge: KernelRidge

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        return self.ridge.scores(inputs.blocks, job)

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        return self.ridge.kernel.widths == widths

    def refitted(self, problem: Problem, noise: Noise, job: Job) -> Head:
        measure = self.ridge.kernel.blocks[0].measure
        return KernelLearner(problem, job).but(measure=measure, noise=noise).final()


class KernelLearner(Learner):
    """For tags. `Noise.gaussian` is the ridge's α: the variance of noise in the kernel's space."""

    noise: Noise
    measure: Measure = "cosine"

    @cached_property
    def _solved(self) -> KernelFit:
        problem = self.problem
        system = KernelSystem(
            Kernel.of([problem.X], [tag_constants.KERNEL_SHARPNESS], [self.measure]),
            self.job,
            alpha=self.noise.gaussian,
            n_outputs=problem.Y.shape[1],
            weights=problem.weights,
            seed=problem.seed,
        )
        rejected = 0 if problem.rejected is None else tag_constants.REJECTED * problem.rejected
        return system.solve(problem.Y + rejected, self.job, centre=True)

    def leaves_one_out(self) -> bool:
        return self.problem.splits.independent

    def held_out(self, folds: list[Fold], holding: Holding) -> HeldOut:
        fit, job = self._solved, self.job
        if self.leaves_one_out() and not holding.by_folds:
            scores = fit.held_out(job, self.problem.splits.copies, rows_of(folds))
        else:
            scores = np.concatenate([fit.held_out(job, trains, held) for trains, held in folds])
        return HeldOut.of(scores, holding.width, job)

    def fit(self, visible: Visible, job: Job) -> Fit:
        ridge = self._solved.model
        del self._solved
        return Fit(KernelHead(ridge))


def offer_for_tags(problem: TagProblem, job: Job) -> list[Learner]:
    """A head on each encoder's vectors; without any, a kernel on the first head's columns."""
    blocks, builder = problem.blocks, problem.builder
    if not problem.Y.nnz or (not blocks.encoders and problem.kernel in ("auto", False)):
        return []
    if not blocks.encoders:
        learner = KernelLearner(problem.on(*builder.build(builder.usual())), job)
        measure = "euclidean" if builder.others else "cosine"
        noise = Noise(tag_constants.KERNEL_NOISE)
        return [learner.but(name="kernel", measure=measure, noise=noise)]
    kind = KernelLearner if problem.kernel else FlatLearner
    features = (Vectoriser.of([blocks.sentences(encoder)], [1.0]) for encoder in blocks.encoders)
    noise = Noise(tag_constants.MEANING_NOISE)
    return [kind(problem.on(*own), job).but(name="meaning", noise=noise) for own in features]


class LabelledLearner(Learner):
    """For classes. It has a row for each class's name, and shares a row among its candidates."""

    name = class_constants.LABELS
    problem: ClassProblem

    def solve(self, rows: NDArray, job: Job, rounds: int = _ROUNDS) -> tuple[KernelRidge, NDArray]:
        """The model from these rows, and their scores, each by a fit without the row's unit."""
        problem, named = self.problem, self.problem.named
        candidates, n_classes = problem.candidates[rows], problem.Y.shape[1]
        kernel = problem.kernel.take(np.append(rows, len(problem.weights) + np.arange(len(named))))
        names = named[:, None] == np.arange(n_classes)
        # A row with only rejected classes has no weight or unit of its own.
        weights = np.append(problem.weights[rows] + (rows >= problem.n_labelled), [1] * len(named))
        unlabelled = np.arange(problem.n_labelled, len(problem.weights))
        units = np.append(problem.splits.copies, unlabelled)
        if not len(kernel) or all(block.measure == "cosine" for block in kernel.blocks):
            # A blank row of no class. Without it, one class would win every text like no other.
            blocks = [replace(b, anchors=with_blank_rows(b.anchors, 1)) for b in kernel.blocks]
            kernel = Kernel(blocks)
            names = np.vstack([names, np.zeros(n_classes)])
            weights = np.append(weights, _BLANK_WEIGHT)
        system = KernelSystem(
            kernel,
            job,
            alpha=problem.alpha,
            n_outputs=n_classes,
            weights=weights,
            most_exact=_MOST_EXACT,
            most_landmarks=_MOST_LANDMARKS,
        )
        if len(system.anchors) < len(kernel):
            rounds = min(rounds, _ROUNDS_WITH_LANDMARKS)
        beliefs = uniform_over(candidates)
        for _ in range(1 + rounds if candidates.sum() > len(rows) else 1):
            fit = system.solve(np.vstack([beliefs, names]), job)
            held_out = fit.held_out(job, units[rows])
            # Only the other rows decide among a row's candidates, or it would vote for itself.
            beliefs = (beliefs + softmax_over(candidates, SHARPNESS * held_out)) / 2
        return fit.model, held_out

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        known = ~visible.candidates.all(axis=1)
        rows, rest = np.flatnonzero(known), np.flatnonzero(~known)
        scores = np.empty(visible.candidates.shape, np.float32)
        ridge, scores[rows] = self.solve(rows, job)
        scores[rest] = ridge.scores([X[rest] for X in self.problem.inputs.blocks], job)
        labelled = visible.weights > 0
        chances = softmax_over(visible.candidates[labelled], SHARPNESS * scores[labelled])
        counts = chances.sum(axis=0, dtype=float)
        # A class that is known by its name alone is taken to be as common as the rarest other.
        visible.counts = 1 + np.maximum(counts, min(counts[counts > 0], default=0))
        visible.first = visible.evidence = scores
        if len(ridge.rows) <= _MOST_PRECISE:
            ridge = replace(ridge, coefficients=ridge.coefficients.astype(np.float64))
        return Fit(KernelHead(ridge), scores, class_constants.LABEL_SCALE)


def offer_for_classes(problem: ClassProblem, job: Job) -> list[Learner]:
    return [LabelledLearner(problem, job)]
