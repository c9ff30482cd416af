"""Whether the labelled rows stand for the others.

Two tests compare a sample of each, in features that do not know which rows have labels. One asks
whether kernel ridge is surer of labelled rows that it has not seen than of the others. The other
asks whether it can tell the two groups apart at all, beside shuffles of the groups.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from scantly._heads.kernel import Kernel, product
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._trust import constants

_SHUFFLES = 100
_MOST_LABELS = 200
# Rows that are nearer than this are as good as copies.
_SAME = 0.05


class Standing(NamedTuple):
    """For each kind of bias, the chance of so strong a sign of it from random labels."""

    easier: float = 1.0
    harder: float = 1.0
    apart: float = 1.0

    @property
    def bias(self) -> str | None:
        levels = {"apart": constants.APART, "easier": constants.EASIER, "harder": constants.HARDER}
        return next((kind for kind, level in levels.items() if getattr(self, kind) < level), None)

    @property
    def is_plain(self) -> bool:
        return min(self) < constants.PLAIN


def compare(kernel: Kernel, truth: Matrix, exclusive: bool, seed: int, job: Job) -> Standing:
    """The kernel's first anchors are the labelled rows, with this `truth`."""
    n_labelled = truth.shape[0]
    surer = _surer(kernel, truth, exclusive, job)
    is_labelled = np.arange(len(kernel)) < n_labelled
    centred = (is_labelled - is_labelled.mean()).astype(np.float32)
    shuffles = np.random.default_rng(seed).permuted(np.tile(centred, (_SHUFFLES, 1)), axis=1)
    groups = np.ascontiguousarray(np.vstack([centred, shuffles]).T)
    found = (groups * Ridge(kernel, constants.SEPARATING_RIDGE, job).left_out(groups)).sum(axis=0)
    apart = (found[0] - found[1:].mean()) / max(found[1:].std(), 1e-9)
    nearest = kernel.take(slice(n_labelled)).nearest(None, 1, job)[1]
    surer /= constants.SPREAD + constants.SPREAD_OF_REPEATS * (nearest < _SAME).mean()
    return Standing(*ndtr([-surer, surer, -apart / constants.SPREAD]).tolist())


def _surer(kernel: Kernel, truth: Matrix, exclusive: bool, job: Job) -> float:
    """By how many standard errors the labelled rows' margins are wider than the others'."""
    n, n_others = truth.shape[0], len(kernel) - truth.shape[0]
    common = np.argsort(-truth.getnnz(axis=0), kind="stable")[:_MOST_LABELS]
    # A spare column gives a lone label a rival.
    targets = np.pad(truth[:, common].toarray().astype(np.float32), ((0, 0), (0, 1)))
    ridge = Ridge(kernel.take(slice(n)), constants.MARGIN_RIDGE, job)
    others = ridge.scores(kernel.take(slice(n, None)).anchors, targets)
    second, best = np.sort(np.vstack([ridge.left_out(targets), others]), axis=1)[:, -2:].T
    margins = best - second if exclusive else best
    # Not by ranks, in which the many copies of one text would all move past one another.
    error = max(margins.std(), 1e-3) * np.sqrt(1 / n + 1 / n_others)
    return float((margins[:n].mean() - margins[n:].mean()) / error)


def uncovered(kernel: Kernel, labelled: NDArray, others: NDArray, job: Job) -> NDArray:
    """A mask over the kernel's anchors: those that look less labelled than labelled rows do."""
    sample = np.append(labelled, others)
    is_labelled = np.arange(len(sample)) < len(labelled)
    groups = (is_labelled - is_labelled.mean()).astype(np.float32)[:, None]
    ridge = Ridge(kernel.take(sample), constants.SEPARATING_RIDGE, job)
    scores = ridge.scores(kernel.anchors, groups)[:, 0]
    scores[sample] = ridge.left_out(groups)[:, 0]
    return scores < np.quantile(scores[labelled], constants.COVERED, method="lower")


class Ridge:
    """Kernel ridge regression on the kernel's anchors."""

    def __init__(self, kernel: Kernel, ridge: float, job: Job) -> None:
        self._kernel, self._job = kernel, job
        self.root = kernel.inverse_root(np.full(len(kernel), ridge, np.float32), job)

    def _coefficients(self, targets: NDArray) -> NDArray:
        return product(self.root, product(self.root.T, targets, self._job), self._job)

    def scores(self, blocks: list[Matrix], targets: NDArray) -> NDArray:
        return self._kernel.times(blocks, self._coefficients(targets), self._job)

    def left_out(self, targets: NDArray) -> NDArray:
        """Each anchor's score by a fit without it."""
        return targets - self._coefficients(targets) / np.square(self.root).sum(axis=1)[:, None]
