"""The two ways to solve a kernel ridge problem, each with its closed form for rows left out."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import kernel as core
from scantly._features.block import dense
from scantly._heads.kernel import Kernel, product
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_BATCH_ROWS = 3072
JITTER = 0.01
"""Added to the landmarks' own kernel matrix, which is singular if two of them are alike."""


class Sets(NamedTuple):
    """Set s is the rows members[offsets[s] : offsets[s + 1]]."""

    offsets: NDArray
    members: NDArray

    @property
    def owners(self) -> NDArray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def batches(self) -> Iterator["Sets"]:
        """Runs of whole sets, with each large set on its own."""
        large = np.flatnonzero(np.diff(self.offsets) > _BATCH_ROWS)
        cuts = np.searchsorted(self.offsets, np.arange(0, len(self.members), _BATCH_ROWS))
        for first, last in pairwise(np.unique([*cuts, *large, *large + 1, len(self.offsets) - 1])):
            offsets = self.offsets[first : last + 1]
            yield Sets(offsets - offsets[0], self.members[offsets[0] : offsets[-1]])

    def solve(self, z: NDArray, sides: NDArray, shift: float, sign: float, job: Job) -> NDArray:
        """(shift·I + sign·Z_S Z_Sᵀ)⁻¹ sides for each set S, written over `sides`."""
        offsets, members = self.offsets.tolist(), self.members.tolist()
        core.solve_within(z, sides, job, offsets=offsets, members=members, shift=shift, sign=sign)
        return sides


def _solve(root: NDArray, sides: NDArray, job: Job) -> NDArray:
    return product(root, product(root.T, sides, job, "lower"), job, "upper")


def _others(n_rows: int, sets: Sets) -> NDArray:
    return np.setdiff1d(np.arange(n_rows), sets.members)


class Exact:
    """C = A Y, where A = (K + αW⁻¹)⁻¹. Without a set S, its scores are Y_S − (A_SS)⁻¹ C_S."""

    def __init__(self, kernel: Kernel, ridge: NDArray, job: Job) -> None:
        self.kernel, self.ridge, self.root = kernel, ridge, kernel.inverse_root(ridge, job)

    def solve(self, targets: Matrix, job: Job) -> "ExactSolution":
        targets = dense(targets)
        return ExactSolution(self, targets, _solve(self.root, targets, job))


class ExactSolution(NamedTuple):
    system: Exact
    targets: NDArray
    coefficients: NDArray

    def without(self, sets: Sets, keep: NDArray, job: Job) -> NDArray:
        """The scores of the members that `keep` marks."""
        kernel, rows = self.system.kernel, sets.members[keep]
        if len(sets.offsets) > 2 or len(sets.members) <= len(kernel) / 2:
            errors = sets.solve(self.system.root, self.coefficients[sets.members], 0, 1, job)
            return self.targets[rows] - errors[keep]
        # So few rows are left that a new fit is cheaper.
        left = _others(len(kernel), sets)
        if not len(left):
            return np.zeros_like(self.targets[rows])
        smaller = Exact(kernel.take(left), self.system.ridge[left], job)
        coefficients = smaller.solve(self.targets[left], job).coefficients
        return smaller.kernel.times(kernel.take(rows).anchors, coefficients, job)


class Landmarks:
    """Ridge on the features Φ = K(rows, landmarks) R, where R Rᵀ = K(landmarks, landmarks)⁻¹."""

    def __init__(
        self, kernel: Kernel, anchors: NDArray, weights: NDArray, alpha: float, job: Job
    ) -> None:
        self.rows, self.kernel = kernel, kernel.take(anchors)
        self.roots, self.alpha = np.sqrt(weights)[:, None], alpha
        self.whitening = self.kernel.inverse_root(
            np.full(len(anchors), JITTER, weights.dtype), job.part(0, 0)
        )

    def times(self, rows: NDArray, by: NDArray, job: Job, *, upper: bool = False) -> NDArray:
        blocks = self.rows.take(rows).anchors
        return self.kernel.times(blocks, by, job.part(0, 0), "upper" if upper else "full")

    def moments(self, rows: NDArray, targets: Matrix, job: Job) -> tuple[NDArray, NDArray]:
        """The upper triangle of ΦᵀWΦ, and ΦᵀWY, over these rows."""
        size, dtype = len(self.kernel), self.whitening.dtype
        gram, sides = np.zeros((size, size), dtype), np.zeros((size, targets.shape[1]), dtype)
        for start in range(0, len(rows), _BATCH_ROWS):
            some, step = rows[start : start + _BATCH_ROWS], job.part(*[start / len(rows)] * 2)
            features = self.times(some, self.whitening, step, upper=True)
            features *= self.roots[some]
            core.add_product(gram, features.T, features, step, out_form="upper")
            features *= self.roots[some]
            if sp.issparse(targets):
                sides += (targets[some].T @ features).T
            else:
                core.add_product(sides, features.T, targets[some], step)
        return gram, sides

    def coefficients(self, gram: NDArray, sides: NDArray, job: Job) -> tuple[NDArray, NDArray]:
        """The root of (ΦᵀWΦ + αI)⁻¹, and the coefficients of the kernel's values."""
        root = gram.copy()
        root.flat[:: len(root) + 1] += self.alpha
        core.inverse_root(root, job)
        return root, product(self.whitening, _solve(root, sides, job), job, "upper")

    def solve(self, targets: Matrix, job: Job) -> "LandmarkSolution":
        gram, sides = self.moments(np.arange(len(self.rows)), targets, job.part(0, 0.9))
        root, coefficients = self.coefficients(gram, sides, job.part(0.9, 1))
        to_hat = product(self.whitening, root, job, "upper", "upper")
        return LandmarkSolution(self, targets, gram, sides, to_hat, coefficients)


class LandmarkSolution(NamedTuple):
    system: Landmarks
    targets: Matrix
    gram: NDArray
    sides: NDArray
    to_hat: NDArray
    """Z = √W K(rows, landmarks) @ to_hat, and Z Zᵀ is the hat matrix."""
    coefficients: NDArray

    def without(self, sets: Sets, keep: NDArray, job: Job) -> NDArray:
        """The scores of the members that `keep` marks."""
        system, members = self.system, sets.members
        if len(sets.offsets) > 2 or len(members) <= len(system.kernel):
            targets, roots = dense(self.targets[members]), system.roots[members]
            errors = (targets - system.times(members, self.coefficients, job)) * roots
            z = system.times(members, self.to_hat, job, upper=True)
            z *= roots
            errors = Sets(sets.offsets, np.arange(len(members))).solve(z, errors, 1, -1, job)
            return (targets - errors / roots)[keep]
        # The set has more rows than there are landmarks, so its moments are the smaller system.
        if len(members) > len(system.rows) / 2:
            gram, sides = system.moments(_others(len(system.rows), sets), self.targets, job)
        else:
            gram, sides = system.moments(members, self.targets, job)
            gram, sides = self.gram - gram, self.sides - sides
        return system.times(members[keep], system.coefficients(gram, sides, job)[1], job)
