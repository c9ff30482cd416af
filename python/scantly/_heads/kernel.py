"""How alike two rows are, over several blocks of features: K = exp(−Σ sharpness · distance)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import kernel, neighbors
from scantly._game.neighbors import nearest_others
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

Measure = Literal["cosine", "euclidean", "manhattan"]
"""The distance is 1 − a·b once longer rows are shortened to length 1; |a − b|²/2; or |a − b|₁."""
Form = Literal["full", "upper", "lower"]


class _Part(NamedTuple):
    rows: Matrix
    anchors: Matrix
    measure: str
    sharpness: float


def _in_form(X: Matrix, sparse: bool) -> Matrix:
    if not sparse:
        return np.ascontiguousarray(X.toarray() if sp.issparse(X) else X, np.float32)
    X = sp.csr_matrix(X, dtype=np.float32)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


@dataclass(frozen=True)
class KernelBlock(Record, stored_as="kernel block"):
    anchors: Annotated[Matrix, Array(np.float32, "anchors", "width", sparse=None)]
    sharpness: float
    measure: Measure

    def _check_state(self) -> None:
        if not 0 <= self.sharpness < 1e30:
            raise ValueError("a kernel's sharpness is out of range")


@dataclass(frozen=True)
class Kernel(Record, stored_as="kernel"):
    """Compares rows with its anchors, which are training rows. Rows come as a matrix a block."""

    blocks: list[KernelBlock]

    @classmethod
    def of(
        cls,
        blocks: Sequence[Matrix],
        sharpness: Sequence[float],
        measures: Sequence[Measure] | None = None,
    ) -> "Kernel":
        measures = measures or ["cosine" for _ in blocks]
        kept = []
        for X, amount, how in zip(blocks, sharpness, measures, strict=True):
            anchors = _in_form(X, sp.issparse(X) and how != "manhattan")
            kept.append(KernelBlock(anchors, float(amount), how))
        return cls(kept)

    def __len__(self) -> int:
        return int(self.blocks[0].anchors.shape[0])

    @property
    def anchors(self) -> list[Matrix]:
        return [block.anchors for block in self.blocks]

    @property
    def widths(self) -> list[int]:
        return [X.shape[1] for X in self.anchors]

    def take(self, rows: NDArray | slice) -> "Kernel":
        return Kernel([KernelBlock(b.anchors[rows], b.sharpness, b.measure) for b in self.blocks])

    def times(
        self, blocks: Sequence[Matrix], coefficients: NDArray, job: Job, form: Form = "full"
    ) -> NDArray:
        """K(rows, anchors) @ coefficients, in batches and in the precision of the coefficients."""
        return kernel.times(self.parts(blocks), coefficients, job, coefficient_form=form)

    def inverse_root(self, ridge: NDArray, job: Job) -> NDArray:
        """The upper triangular R with R Rᵀ = (K(anchors, anchors) + diag(ridge))⁻¹."""
        return kernel.gram_root(self.parts(), ridge, job)

    def nearest(self, blocks: Sequence[Matrix] | None, k: int, job: Job) -> tuple[NDArray, NDArray]:
        """Each row's `k` nearest anchors and −log K. With None, each anchor's nearest others."""
        if blocks is None:
            rows, distances = nearest_others(self.parts(), k, job)
            return rows.astype(np.intp), distances
        found = neighbors.nearest_anchors(self.parts(blocks), k, job)
        return found.rows.astype(np.intp), found.distances

    def parts(self, blocks: Sequence[Matrix] | None = None) -> list[_Part]:
        """What the Rust core takes to compare some rows, or else the anchors, with the anchors."""
        return [
            _Part(_in_form(X, sp.issparse(b.anchors)), b.anchors, b.measure, b.sharpness)
            for X, b in zip(self.anchors if blocks is None else blocks, self.blocks, strict=True)
        ]

    def _check_state(self) -> None:
        if len({X.shape[0] for X in self.anchors}) != 1 or not len(self):
            raise ValueError("a kernel's blocks are inconsistent")


def product(a: NDArray, b: NDArray, job: Job) -> NDArray:
    """a @ b in the precision of `a`. Unlike NumPy's, it keeps to the job and sees Ctrl-C."""
    return kernel.product(a, b.astype(a.dtype, copy=False), job)


def times(X: Matrix, weights: NDArray, job: Job) -> NDArray:
    return X @ weights if sp.issparse(X) else product(X, weights, job)
