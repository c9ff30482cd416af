"""Estimates of each solver's time and memory, and the automatic choice among them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.memory import fits, require_memory
from scantly._support.validation import Matrix

SOLVERS = ("primal", "dual", "coordinate")

# The time of one step, counted in floating-point operations of a dense product.
_SCATTERED_ADDITION = 50
_STREAMED_LANE = 8
_MATRIX_ENTRY = 150
_ROW_VISIT = 4
# A singular system needs an eigendecomposition, which costs this many factorisations.
_EIGEN = 15


class Cost(NamedTuple):
    operations: float
    n_bytes: float


@dataclass(frozen=True)
class Shape:
    n_rows: int
    n_features: int
    n_tags: int
    n_entries: int

    @classmethod
    def of(cls, X: Matrix, n_tags: int) -> "Shape":
        return cls(X.shape[0], X.shape[1], n_tags, X.size)

    def direct(self, solver: str, *, singular: bool = False) -> Cost:
        side, other = self.n_features, self.n_rows
        if solver == "dual":
            side, other = other, side
        gram = min(other * side**2, _SCATTERED_ADDITION * self.n_entries**2 / max(other, 1))
        factor = side**3 / 3 * (_EIGEN if singular else 1) + _MATRIX_ENTRY * side**2
        solve = 2 * side**2 * self.n_tags
        squares = 6 if singular else 2
        n_bytes = 8 * side * (squares * side + 5 * self.n_tags) + 8 * self.n_features * self.n_tags
        operations = gram + factor + solve
        if solver == "dual":
            operations += _STREAMED_LANE * self.n_entries * self.n_tags
            n_bytes += 12 * self.n_entries
        return Cost(operations, n_bytes)

    def coordinate(self, epochs: float, threads: int) -> Cost:
        lanes = max(self.n_tags, 16)
        steps = (self.n_entries + _ROW_VISIT * self.n_rows) * 2 * lanes
        blocks = 320 * min(threads, math.ceil(lanes / 31)) * (self.n_rows + self.n_features)
        n_bytes = (
            16 * self.n_entries + 48 * self.n_rows + blocks + 8 * self.n_features * self.n_tags
        )
        return Cost(epochs * _STREAMED_LANE * steps, n_bytes)


def expected_epochs(squares: NDArray, variance: NDArray, n_rows: int, tol: float) -> float:
    """Coordinate descent gains a factor e about every 1 + ‖x̃‖² epochs."""
    noisy = variance > 0
    with np.errstate(over="ignore"):
        length = float((squares[noisy] / variance[noisy]).sum()) / n_rows
    return 1 + (1 + length) * 0.5 * math.log(1 / min(max(tol, 1e-16), 0.5))


def choose_solver(
    solver: str, shape: Shape, noisy: NDArray, epochs: float, max_iter: int, threads: int
) -> str:
    """The cheapest solver that applies and fits. `noisy` says which used features have v > 0."""
    none = not noisy.any()
    costs = {"primal": shape.direct("primal", singular=none and shape.n_features >= shape.n_rows)}
    if none or noisy.all():
        costs["dual"] = shape.direct("dual", singular=none)
    if noisy.all():
        costs["coordinate"] = shape.coordinate(epochs, threads)
    if solver != "auto" and solver not in costs:
        raise ValueError(
            f"solver={solver!r} needs noise on every feature, but {np.count_nonzero(~noisy)} have "
            "none. Set alpha above 0, or use solver='primal'."
        )

    def preference(name: str) -> tuple[bool, float]:
        return name == "coordinate" and epochs > max_iter, costs[name].operations

    smallest = min(costs, key=lambda name: costs[name].n_bytes)
    if solver == "auto":
        ranked = sorted(costs, key=preference)
        solver = next((name for name in ranked if fits(costs[name].n_bytes)), smallest)
    if solver != smallest:
        remedy = f"Use solver={smallest!r}, which needs {costs[smallest].n_bytes / 1e9:,.2f} GB."
    elif "coordinate" not in costs:
        remedy = "Set alpha above 0, which allows solver='coordinate'."
    else:
        remedy = "Use fewer features, or Tagger, whose tag tree keeps only the large weights."
    sizes = f"{shape.n_rows:,} rows, {shape.n_features:,} features and {shape.n_tags:,} tags"
    require_memory(costs[solver].n_bytes, f"The {solver} solver, for {sizes},", remedy)
    return solver
