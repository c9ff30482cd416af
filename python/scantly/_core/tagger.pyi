from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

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

class _Prior(Protocol):
    @property
    def linear(self) -> float: ...
    @property
    def root(self) -> float: ...
    @property
    def largest(self) -> float: ...

class _Calibrated(Protocol):
    calibrations: list[tuple[NDArray, NDArray, float, float]]
    """For each head, the fields of a `Calibration`."""
    shares: list[float]
    ceiling: float
    tags: NDArray
    """Each held-out row's best."""
    chances: NDArray
    """Theirs, each from a model of the other side."""
    predictable: NDArray
    """Whether a model without the row could have given them."""

# Rust reads the attributes of these records, which are in `scantly._tagger`.
_HeldOutRows: TypeAlias = Any
_HeldOutScores: TypeAlias = Any
_Finder: TypeAlias = Any
_Candidates: TypeAlias = tuple[NDArray, NDArray]

FINDER_WEIGHTS: list[float]
KNOTS: list[float]

def scores(x: Matrix, model: Linear, calibration: Calibration | None, job: Job) -> NDArray: ...
def score_top_k(
    x: Matrix, model: Linear, k: int, calibration: Calibration | None, job: Job
) -> Ranked: ...
def combine(
    scores: Sequence[NDArray], calibrations: Sequence[Calibration], job: Job
) -> NDArray: ...
def top_k(scores: NDArray, k: int, job: Job) -> Ranked: ...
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
def fitted_logits(
    scored: _HeldOutScores, job: Job, *, deviation: float, ceiling: float | None
) -> tuple[NDArray, float]:
    """Those of the first head's best tags, and the ceiling on a chance, which is sought if None."""

def calibrate(
    scored: _HeldOutScores, sides: NDArray, offsets: list[int], job: Job
) -> _Calibrated: ...
def uninformed(
    priors: Sequence[_Prior], scales: list[float], counts: list[float], by_name: bool
) -> _Calibrated: ...
def fit_finder(
    candidates: _Candidates,
    scale: float,
    rows: _HeldOutRows,
    chances: NDArray,
    ceiling: float,
    job: Job,
) -> NDArray: ...
def missing_chances(finder: _Finder, candidates: _Candidates, known: Matrix) -> NDArray: ...
def describe_candidates(
    cooccurrence: _Cooccurrence,
    known: Matrix,
    tags: NDArray,
    scores: NDArray,
    own_chances: NDArray | None,
    n_extra: int,
    job: Job,
) -> _Candidates: ...
