"""Kernel ridge regression: minimise Σ wᵢ |yᵢ − f(xᵢ)|² + α ‖f‖², with held-out scores.

Up to some thousands of rows, every row is an anchor of f and the solution is exact. Beyond that,
the anchors are a random sample of landmarks, and time and memory grow linearly with the rows.
Either way, the scores of a fit without some rows come in closed form.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import dense
from scantly._heads.kernel import Kernel
from scantly._heads.kernel_solvers import Exact, Landmarks, Sets
from scantly._modelfile.schema import Array, Record
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

MOST_EXACT = 13_000
MOST_LANDMARKS = 5_000
_MOST_NUMBERS = 50_000_000
# Σw / α bounds the condition number. Up to this, float32 keeps about three digits of a score.
_SINGLE_PRECISION_CONDITION = 3e5
# A row of this weight, as a share of α, changes no other score, yet has held-out scores itself.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True)
class KernelRidge(Record, stored_as="kernel ridge"):
    """A fitted model. Its anchors are the features of training rows."""

    kernel: Kernel
    rows: Annotated[NDArray, Array("i", "anchor rows")]
    """Which training row each anchor is."""
    coefficients: Annotated[NDArray, Array("f", "anchor rows", "labels")]
    intercept: Annotated[NDArray, Array("f", "labels")]

    def scores(self, blocks: Sequence[Matrix], job: Job) -> NDArray:
        """Rows × outputs."""
        scores = self.kernel.times(blocks, self.coefficients, job)
        scores += self.intercept
        return scores

    def _check_state(self) -> None:
        if len(self.kernel) != len(self.rows) or self.coefficients.itemsize not in (4, 8):
            raise ValueError("a kernel model's coefficients do not match its anchors")


class KernelSystem:
    """The rows of a kernel ridge problem, factored once for any number of targets."""

    def __init__(
        self,
        kernel: Kernel,
        job: Job,
        *,
        alpha: float,
        n_outputs: int,
        weights: NDArray | None = None,
        seed: int = 0,
        precise: bool = False,
        most_exact: int = MOST_EXACT,
        most_landmarks: int = MOST_LANDMARKS,
    ) -> None:
        """`kernel` has the training rows as its anchors. `precise` asks for float64."""
        n_rows = len(kernel)
        self.kernel = kernel
        self.weights = np.ones(n_rows) if weights is None else np.asarray(weights, np.float64)
        precise |= bool(self.weights.sum() > _SINGLE_PRECISION_CONDITION * alpha)
        self.dtype = np.dtype(np.float64 if precise else np.float32)
        affordable = max(
            1, int(_MOST_NUMBERS / (n_outputs + sum(X.size for X in kernel.anchors) / n_rows))
        )
        exact = n_rows <= min(most_exact, affordable)
        self.anchors = np.arange(n_rows)
        if not exact:
            usable = np.flatnonzero(self.weights)
            drawn = np.random.default_rng(seed).permutation(usable)
            self.anchors = np.sort(drawn[: min(most_landmarks, affordable)])
        size = len(self.anchors)
        require_memory(
            self.dtype.itemsize * size * ((2 if exact else 7) * size + 5 * n_outputs),
            f"A kernel model of {size:,} rows and {n_outputs:,} labels",
            "Use fewer rows.",
        )
        floored = np.maximum(self.weights, _LEAST_WEIGHT * alpha)
        self.solver: Exact | Landmarks = (
            Exact(kernel, (alpha / floored).astype(self.dtype), job)
            if exact
            else Landmarks(kernel, self.anchors, floored.astype(self.dtype), alpha, job)
        )

    def solve(self, targets: Matrix, job: Job, *, centre: bool = False) -> "KernelFit":
        """With `centre`, the model is the targets' weighted mean plus a fit to the rest."""
        return KernelFit(self, targets, centre, job)


class KernelFit:
    """A solved problem: its `model`, and what fits without some rows would score them."""

    def __init__(self, system: KernelSystem, targets: Matrix, centre: bool, job: Job) -> None:
        self._system, self._centre = system, centre
        weights, n_outputs = system.weights, targets.shape[1]
        # The fit is linear in the targets, so a column of ones shows what any mean would change.
        ones = np.ones((len(weights), int(centre)), system.dtype)
        if sp.issparse(targets):
            self._targets = sp.hstack([targets, sp.csr_matrix(ones)], "csr", system.dtype)
        else:
            self._targets = np.hstack([targets, ones], dtype=system.dtype)
        self._solution = system.solver.solve(self._targets, job)
        used = np.flatnonzero(weights[system.anchors])
        coefficients, mean = self._solution.coefficients[used], np.zeros(n_outputs, system.dtype)
        if centre:
            self._sums = dense(sp.csr_matrix(weights) @ self._targets)[0]
            mean = (self._sums[:-1] / self._sums[-1]).astype(system.dtype)
            coefficients = coefficients[:, :-1] - coefficients[:, -1:] * mean
        rows = system.anchors[used]
        self.model = KernelRidge(system.kernel.take(rows), rows, coefficients, mean)

    def held_out(
        self, job: Job, units: NDArray | None = None, rows: NDArray | None = None
    ) -> NDArray:
        """The scores of `rows`, or of all, each from a fit without every row of its unit.

        `units` has a number for each row, by default its own. Rows past its end always train.
        """
        units = np.arange(len(self._system.weights)) if units is None else units
        rows = np.arange(len(units)) if rows is None else rows
        members = np.flatnonzero(np.isin(units, units[rows]))
        members = members[np.argsort(units[members], kind="stable")]
        offsets = np.append(np.unique(units[members], return_index=True)[1], len(members))
        return self._without(Sets(offsets, members), rows, job)

    def held_out_folds(self, folds: Iterable[tuple[NDArray, NDArray]], job: Job) -> list[NDArray]:
        """For each (mask of the rows that train, other rows to score), those rows' scores.

        Rows past the end of a mask always train.
        """
        left_out = [(np.flatnonzero(~trains), held) for trains, held in folds]
        return [
            self._without(Sets(np.array([0, len(members)]), members), held, job)
            for members, held in left_out
        ]

    def _without(self, sets: Sets, rows: NDArray, job: Job) -> NDArray:
        system, n_outputs = self._system, len(self.model.intercept)
        require_memory(
            2 * system.dtype.itemsize * len(rows) * n_outputs,
            f"Held-out scores for {len(rows):,} rows and {n_outputs:,} labels",
            "Use fewer rows.",
        )
        wanted = np.zeros(len(system.weights), bool)
        wanted[rows] = True
        out = np.empty((int(wanted.sum()), n_outputs), system.dtype)
        places = np.cumsum(wanted) - 1
        for some in sets.batches():
            keep = wanted[some.members]
            scores = self._solution.without(some, keep, job)
            if self._centre:
                means = self._means_without(some)[some.owners[keep]]
                scores = scores[:, :-1] + (1 - scores[:, -1:]) * means
            out[places[some.members[keep]]] = scores
        return out[places[rows]]

    def _means_without(self, sets: Sets) -> NDArray:
        weights = self._system.weights
        shape = (len(sets.offsets) - 1, len(weights))
        by_set = sp.csr_matrix((weights[sets.members], sets.members, sets.offsets), shape)
        sums = self._sums - dense(by_set @ self._targets)
        left = sums[:, -1:]
        return sums[:, :-1] / np.where(left > 1e-9 * self._sums[-1], left, np.inf)
