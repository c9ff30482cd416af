"""The head that learns from the labels alone: kernel ridge, with a row for each class's name."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.examples import Examples
from scantly._classifier.features import with_blank_rows
from scantly._game.regularizer import softmax_over, uniform_over
from scantly._heads.kernel import Kernel
from scantly._heads.kernel_ridge import KernelRidge, KernelSystem
from scantly._support.runtime import Job

SHARPNESS = 10.0
"""The softmax of so many times this head's scores is roughly a probability."""
_ROUNDS = 12
_BLANK_WEIGHT = 100.0
# Each round with landmarks is a whole new fit.
_ROUNDS_WITH_LANDMARKS = 2
# A fit is repeated for each fold, so the exact solution is given up sooner than it must be.
_MOST_EXACT, _MOST_LANDMARKS = 10_000, 4_000


class LabelledFit(NamedTuple):
    model: KernelRidge
    held_out: NDArray
    """The scores of the examples that it learnt from, each by a fit without its unit."""


def _with_blank(kernel: Kernel) -> Kernel:
    return Kernel([replace(b, anchors=with_blank_rows(b.anchors, 1)) for b in kernel.blocks])


def fit_labelled(
    kernel: Kernel,
    examples: Examples,
    rows: NDArray,
    named: NDArray,
    units: NDArray,
    alpha: float,
    job: Job,
    rounds: int = _ROUNDS,
) -> LabelledFit:
    """Learn from the labelled examples `rows`, and from the names of the classes `named`.

    The anchors of `kernel` are all the examples, and then those names.
    """
    candidates, n_classes = examples.labels[rows], examples.n_classes
    kernel = kernel.take(np.append(rows, len(examples) + np.arange(len(named))))
    names, weights = named[:, None] == np.arange(n_classes), np.ones(len(named))
    if all(block.measure == "cosine" for block in kernel.blocks):
        # A blank row of no class. Without it, one class would win every text that is like no other.
        kernel = _with_blank(kernel)
        names, weights = np.vstack([names, np.zeros(n_classes)]), np.append(weights, _BLANK_WEIGHT)
    system = KernelSystem(
        kernel,
        job,
        alpha=alpha,
        n_outputs=n_classes,
        weights=np.append(examples.weights[rows], weights),
        most_exact=_MOST_EXACT,
        most_landmarks=_MOST_LANDMARKS,
    )
    beliefs = uniform_over(candidates)
    if len(system.anchors) < len(system.kernel):
        rounds = min(rounds, _ROUNDS_WITH_LANDMARKS)
    for _ in range(1 + rounds * (candidates.sum() > len(rows))):
        fit = system.solve(np.vstack([beliefs, names]), job)
        held_out = fit.held_out(job, units[rows])
        # Only the other rows decide among a row's candidates, or it would vote for itself.
        beliefs = (beliefs + softmax_over(candidates, SHARPNESS * held_out)) / 2
    return LabelledFit(fit.model, held_out)
