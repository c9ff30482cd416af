from collections.abc import Sequence
from typing import Protocol

from numpy.typing import NDArray

from ._shared import Calibration, Job, Linear, Matrix, Ranked

class _Cooccurrence(Protocol):
    @property
    def together(self) -> Matrix: ...
    @property
    def observed(self) -> Matrix: ...
    @property
    def expected(self) -> Matrix: ...
    @property
    def counts(self) -> NDArray: ...
    @property
    def n_rows(self) -> float: ...

class _Pairs(Protocol):
    @property
    def tags(self) -> NDArray: ...
    @property
    def frequency(self) -> NDArray: ...
    @property
    def scores(self) -> Sequence[NDArray]: ...
    @property
    def largest(self) -> Sequence[NDArray]: ...
    @property
    def extra(self) -> Sequence[NDArray]: ...

class _Sample(Protocol):
    @property
    def pairs(self) -> _Pairs: ...
    @property
    def labels(self) -> NDArray: ...
    @property
    def weights(self) -> NDArray: ...

class _Prior(Protocol):
    @property
    def linear(self) -> float: ...
    @property
    def root(self) -> float: ...
    @property
    def largest(self) -> float: ...

class _Calibrated(Protocol):
    tables: list[NDArray]
    link: NDArray
    shares: list[float]
    ceiling: float
    chances: NDArray
    """Of the first sample's pairs, each from a model of the other side."""

KNOTS: list[float]

def scores(x: Matrix, model: Linear, calibration: Calibration | None, job: Job) -> NDArray: ...
def score_top_k(
    x: Matrix, model: Linear, k: int, calibration: Calibration | None, job: Job
) -> Ranked: ...
def combine(
    scores: Sequence[NDArray], calibrations: Sequence[Calibration], job: Job
) -> NDArray: ...
def top_k(scores: NDArray, k: int, job: Job) -> Ranked: ...
def weighted_sum(heads: Sequence[NDArray], weights: list[float]) -> NDArray: ...
def fit_enrichment(y: Matrix, weights: NDArray, dropout: float, job: Job) -> Matrix: ...
def enrich(rows: NDArray, b: Matrix, job: Job) -> None: ...
def leave_one_out(
    x: Matrix,
    model: Linear,
    rows: list[int],
    leverage: NDArray,
    job: Job,
    *,
    y: Matrix,
    weights: NDArray,
    copies: NDArray,
    rates: NDArray | None,
) -> NDArray: ...
def row_hashes(x: Matrix, job: Job) -> NDArray: ...
def fit_logistic(
    sample: _Sample,
    prior: _Prior,
    pooled: NDArray,
    job: Job,
    *,
    deviation: float,
    ceiling: float | None = None,
    near: NDArray | None = None,
) -> tuple[NDArray, float]:
    """Each tag's weights for one head, and the ceiling on a chance, which is sought if None."""

def logits(pairs: _Pairs, weights: NDArray) -> NDArray: ...
def calibrate(
    samples: Sequence[_Sample],
    sides: Sequence[NDArray],
    job: Job,
    *,
    priors: Sequence[_Prior],
    scales: list[float],
    greatest: list[float],
    counts: list[float],
    frequency: NDArray,
    predictable: NDArray,
    pooled: NDArray,
    deviation: float,
) -> _Calibrated: ...
def sample_tail(
    scores: NDArray, truth: Matrix, last: list[int], offsets: list[int], job: Job
) -> tuple[NDArray, NDArray, NDArray]: ...
def describe_candidates(
    cooccurrence: _Cooccurrence,
    known: Matrix,
    tags: NDArray,
    scores: NDArray,
    own_chances: NDArray | None,
    n_extra: int,
    job: Job,
) -> tuple[NDArray, NDArray]: ...
