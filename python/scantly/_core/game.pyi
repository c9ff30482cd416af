from typing import Protocol

from numpy.typing import NDArray

from ._shared import Job, Matrix

class _Regularizer(Protocol):
    @property
    def prior(self) -> NDArray: ...
    @property
    def row_weights(self) -> NDArray: ...
    @property
    def graph(self) -> Matrix: ...
    @property
    def graph_weight(self) -> float: ...
    @property
    def expectation_features(self) -> NDArray: ...
    @property
    def expectation_targets(self) -> NDArray: ...
    @property
    def expectation_weight(self) -> float: ...
    @property
    def smoothing(self) -> float: ...

class _Start(Protocol):
    @property
    def beliefs(self) -> NDArray: ...
    @property
    def labels(self) -> NDArray: ...

class _Solution(Protocol):
    weights: NDArray
    beliefs: NDArray
    labels: NDArray
    scores: NDArray
    objective: float
    gap: float
    epochs: int

class _WorstCase(Protocol):
    labels: NDArray
    value: float
    gap: float

class _FeatureMap(Protocol):
    mean: NDArray
    whitening: NDArray
    bandwidth: float

def solve(
    features: Matrix,
    regularizer: _Regularizer,
    job: Job,
    *,
    inverse_penalty: float,
    fit_intercept: bool,
    gap: float,
    max_epochs: int,
    seed: int,
    start: _Start | None,
) -> _Solution: ...
def worst_case(
    scores: NDArray, regularizer: _Regularizer, job: Job, *, gap: float, max_epochs: int
) -> _WorstCase: ...
def nystrom(
    features: Matrix,
    row_weights: NDArray,
    landmarks: list[int],
    bandwidth: float | None,
    out: NDArray,
    job: Job,
) -> _FeatureMap: ...
def kernel_scores(
    features: Matrix, landmarks: Matrix, bandwidth: float, coefficients: NDArray, job: Job
) -> NDArray: ...
