"""Kernel ridge regression: minimise Σ wᵢ |yᵢ − f(xᵢ)|² + α ‖f‖², with held-out scores.

Up to some thousands of rows, every row is an anchor of f and the solution is exact. Beyond that,
the anchors are a random sample of landmarks, and time and memory grow linearly with the rows.
Either way, the scores of a fit without some rows come in closed form.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import kernel as core
from scantly._heads.kernel import Kernel
from scantly._modelfile.schema import Array, Record
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

MOST_EXACT = 13_000
MOST_LANDMARKS = 5_000
_MOST_NUMBERS = 50_000_000
# Σw / α bounds the condition number. Up to this, float32 keeps about three digits of a score.
_SINGLE_PRECISION_CONDITION = 3e5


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
        most_exact: int = MOST_EXACT,
        most_landmarks: int = MOST_LANDMARKS,
    ) -> None:
        """`kernel` has the training rows as its anchors."""
        n_rows = len(kernel)
        self.kernel = kernel
        self.weights = np.ones(n_rows) if weights is None else np.array(weights, np.float64)
        precise = bool(self.weights.sum() > _SINGLE_PRECISION_CONDITION * alpha)
        self.dtype = np.dtype(np.float64 if precise else np.float32)
        per_anchor = n_outputs + sum(X.size for X in kernel.anchors) / n_rows
        affordable = max(1, int(_MOST_NUMBERS / per_anchor))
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
        landmarks = None if exact else self.anchors.tolist()
        self._ridge = core.Ridge(
            kernel.parts(), self.weights, job, alpha=alpha, landmarks=landmarks, precise=precise
        )

    def solve(self, targets: Matrix, job: Job, *, centre: bool = False) -> "KernelFit":
        """With `centre`, the model is the targets' weighted mean plus a fit to the rest."""
        targets = sp.csr_matrix(targets, dtype=np.float64).sorted_indices()
        solution = self._ridge.solve(self.kernel.parts(), targets, centre, job)
        used = np.flatnonzero(self.weights[self.anchors])
        coefficients = solution.coefficients()[used]
        mean = np.zeros(targets.shape[1], self.dtype)
        if centre:
            mean[:] = targets.T @ self.weights / self.weights.sum()
            coefficients = coefficients[:, :-1] - coefficients[:, -1:] * mean
        rows = self.anchors[used]
        model = KernelRidge(self.kernel.take(rows), rows, coefficients, mean)
        return KernelFit(model, self.kernel, solution)


class KernelFit(NamedTuple):
    """A solved problem: its `model`, and what fits without some rows would score them."""

    model: KernelRidge
    kernel: Kernel
    solution: Any

    def held_out(
        self, job: Job, units: NDArray | None = None, rows: NDArray | None = None
    ) -> NDArray:
        """The scores of `rows`, or of all, each from a fit without every row of its unit.

        `units` has a number for each row, by default its own. Rows past its end always train.
        A mask of the rows that train thus gives the scores of a fold.
        """
        units = np.arange(len(self.kernel)) if units is None else units
        rows = np.arange(len(units)) if rows is None else rows
        require_memory(
            2 * len(rows) * self.model.intercept.nbytes,
            f"Held-out scores for {len(rows):,} rows and {len(self.model.intercept):,} labels",
            "Use fewer rows.",
        )
        distinct, places = np.unique(rows, return_inverse=True)
        units = units.astype(np.int64)
        return self.solution.held_out(self.kernel.parts(), units, distinct.tolist(), job)[places]
