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

KNOTS: list[float]

def scores(x: Matrix, model: Linear, calibration: Calibration | None, job: Job) -> NDArray: ...
def score_top_k(
    x: Matrix, model: Linear, k: int, calibration: Calibration | None, job: Job
) -> Ranked: ...
def combine(
    scores: Sequence[NDArray], calibrations: Sequence[Calibration], job: Job
) -> NDArray: ...
def top_k(scores: NDArray, k: int, job: Job) -> Ranked: ...
def top_k_of_columns(pieces: Sequence[NDArray], k: int, job: Job) -> Ranked: ...
def fit_enrichment(y: Matrix, weights: NDArray, dropout: float, job: Job) -> Matrix: ...
def enrich(rows: NDArray, b: Matrix, job: Job) -> None: ...
def leave_one_out(
    x: Matrix, model: Linear, leverage: NDArray, left_weights: NDArray, left_tags: Matrix, job: Job
) -> NDArray: ...
def row_hashes(x: Matrix, job: Job) -> NDArray: ...
def fit_logistic(
    terms: Sequence[NDArray],
    tags: NDArray,
    labels: NDArray,
    weights: NDArray,
    n_tags: int,
    job: Job,
    *,
    start: Sequence[float],
    start_penalties: Sequence[float],
    penalties: Sequence[float],
    ceilings: Sequence[float],
    near: NDArray | None = None,
) -> tuple[NDArray, float]: ...
def logits(terms: Sequence[NDArray], tags: NDArray, coefficients: NDArray) -> NDArray: ...
def describe_candidates(
    cooccurrence: _Cooccurrence,
    known: Matrix,
    tags: NDArray,
    scores: NDArray,
    own_chances: NDArray | None,
    n_extra: int,
    job: Job,
) -> tuple[NDArray, NDArray]: ...
