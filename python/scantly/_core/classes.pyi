from typing import Protocol

from numpy.typing import NDArray

from ._shared import Job, Linear, Matrix

class _Discriminant(Linear, Protocol):
    scores: NDArray

def mean_lead(scores: NDArray) -> float: ...
def posterior(scores: NDArray, candidates: NDArray, sharpness: float) -> NDArray: ...
def discriminant(
    x: Matrix, masses: NDArray, job: Job, *, squares: NDArray | None, shrinkage: float, share: float
) -> _Discriminant: ...
def word_scores(
    x: Matrix,
    itself: NDArray,
    job: Job,
    *,
    counts: Matrix,
    believed: NDArray,
    masses: NDArray,
    extra_rows: float,
    extra_share: float,
) -> NDArray: ...
def fit_mixture(
    scores: NDArray,
    candidates: NDArray,
    row_weights: list[float],
    job: Job,
    *,
    usual: list[float],
    spreads: list[float],
    start: list[float],
) -> list[float]:
    """The heads' weights and then the logarithm of the noise, as in the last three arguments."""

def clustering_score(
    graph: Matrix, labelled: NDArray, strata: NDArray, seed: int, job: Job
) -> float: ...
def suspected_share(logits: NDArray, candidates: NDArray, noise: float) -> float: ...
def wrong_labels(
    logits: NDArray, candidates: NDArray, suspected: float, limit: int
) -> list[tuple[int, int, float]]:
    """(row, better class, chance that the label is wrong), the most doubtful first."""
