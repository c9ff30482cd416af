"""The ways in which the tagger may rescale numeric features."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import rmcv, text
from scantly._features.words import inverse_frequency
from scantly._modelfile.model import check_stored
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Decided by the values and not by their container, so that both containers give one model.
_SPARSE_BELOW = 1 / 3
# Rescaled values are cut off here, far outside the training data, to keep float32 sums finite.
_LARGEST = 1e6
_BATCH_VALUES = 2**22


def is_sparse(X: Matrix) -> bool:
    stored = X.data if sp.issparse(X) else X
    sparse = np.count_nonzero(stored) < _SPARSE_BELOW * X.shape[0] * X.shape[1]
    return bool(sparse and not np.isnan(stored.max(initial=0)))


def _as_sparse(X: Matrix) -> Matrix:
    if not sp.issparse(X):
        return sp.csr_matrix(X)
    if not X.data.all():
        X = X.copy()
        X.eliminate_zeros()
    return X


def _row_lengths(X: Matrix) -> NDArray:
    if sp.issparse(X):
        return np.sqrt(np.asarray(X.power(2).sum(axis=1), dtype=np.float64).ravel())
    return np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))


def scalings_for(X: Matrix) -> list[str]:
    """The scalings worth trying, the likeliest first."""
    sparse, sample = is_sparse(X), X[:: max(1, X.shape[0] // 2000)]
    lengths = _row_lengths(sample)
    lengths = lengths[lengths > 0]
    if len(lengths) > 1 and np.ptp(lengths) < 1e-3 * lengths.mean():
        counts = sparse and ((sample.data if sp.issparse(X) else sample) % 1 == 0).all()
        if not counts:
            return ["as given"] if sparse else ["as given", "standardised"]
    if not sparse:
        return ["standardised", "as given", "unit rows"]
    if (X.data if sp.issparse(X) else X).min(initial=0) >= 0:
        return ["tf-idf", "tf-idf, half normalised", "as given"]
    return ["as given", "standardised", "unit rows"]


def _inverse(sizes: Any) -> NDArray:
    return np.divide(1, sizes, out=np.zeros(np.shape(sizes)), where=sizes > 1e-30)


def fit_scaling(X: Matrix, scaling: str, job: Job) -> tuple[dict[str, Any], Matrix]:
    """The state for `rescale`, and X rescaled to a mean squared row length of 1."""
    n_rows, width = X.shape
    require_memory(64 * width, f"Rescaling {width:,} features", "Use fewer features.")
    powers = {"tf-idf": 1.0, "tf-idf, half normalised": 0.5, "unit rows": 1.0}
    state: dict[str, Any] = {
        "damp": scaling.startswith("tf-idf"),
        "length_power": powers.get(scaling, 0.0),
        "centre": None,
        "gain": 1.0,
    }
    if is_sparse(X):
        X = _as_sparse(X)
        scales = np.ones(width)
        if state["damp"]:
            scales = inverse_frequency(np.bincount(X.indices, minlength=width), n_rows)
        elif scaling == "standardised":
            squares = rmcv.column_sums(X, np.ones(n_rows), job)[1]
            scales = _inverse(np.sqrt(squares / np.maximum(X.getnnz(axis=0), 1)))
        elif X.nnz:
            scales *= _inverse(float(max(X.data.max(), -X.data.min())))
    else:
        state["centre"], spreads = _centre_and_spreads(X, state["length_power"])
        varying = spreads > 1e-12 * np.abs(state["centre"])
        scales = varying * _inverse(spreads if scaling == "standardised" else spreads.max())
    state["scales"] = scales.astype(np.float32)
    scaled = rescale(state, X, job)
    values = scaled.data if sp.issparse(scaled) else scaled
    squares = rmcv.column_sums(scaled, np.ones(n_rows), job)[1].sum()
    state["gain"] = float(_inverse(np.sqrt(squares / n_rows))) or 1.0
    values *= np.float32(state["gain"])
    return state, scaled


def _dense_batches(X: Matrix, length_power: float) -> Any:
    """Copies in float64, which centring needs when values are far from zero."""
    step = max(1, _BATCH_VALUES // X.shape[1])
    for start in range(0, X.shape[0], step):
        batch = X[start : start + step]
        batch = np.array(batch.toarray() if sp.issparse(batch) else batch, dtype=np.float64)
        if length_power:
            batch *= _inverse(np.sqrt(np.nansum(batch**2, axis=1, keepdims=True)))
        yield slice(start, start + step), batch


def _centre_and_spreads(X: Matrix, length_power: float) -> tuple[NDArray, NDArray]:
    counts, sums, squares = np.zeros((3, X.shape[1]))
    for _, batch in _dense_batches(X, length_power):
        counts += (~np.isnan(batch)).sum(axis=0)
        sums += np.nansum(batch, axis=0)
    centre = sums * _inverse(counts)
    for _, batch in _dense_batches(X, length_power):
        squares += np.nansum((batch - centre) ** 2, axis=0)
    return centre, np.sqrt(squares * _inverse(counts))


def rescale(state: dict[str, Any], X: Matrix, job: Job) -> Matrix:
    """X in float32, sparse if the training rows were. A missing value becomes the mean, or 0."""
    if state["centre"] is None:
        X = _as_sparse(X if sp.issparse(X) else np.nan_to_num(X))
        values = text.reweigh(X, state["damp"], state["scales"], state["length_power"], job)
        scaled = sp.csr_matrix((values, X.indices, X.indptr), shape=X.shape)
        values = scaled.data
    else:
        scaled = values = np.empty(X.shape, np.float32)
        for rows, batch in _dense_batches(X, state["length_power"]):
            batch -= state["centre"]
            batch *= state["scales"]
            batch[np.isnan(batch)] = 0
            values[rows] = batch.clip(-_LARGEST, _LARGEST, out=batch)
    values.clip(-_LARGEST, _LARGEST, out=values)
    values *= np.float32(state["gain"])
    return scaled


def check_scaling(state: dict[str, Any], width: int) -> None:
    check_stored("the feature scales", state["scales"], np.float32, (width,))
    if state["centre"] is not None:
        check_stored("the feature means", state["centre"], "f", (width,))
    if not (
        isinstance(state["damp"], bool)
        and np.isfinite([state["gain"], state["length_power"]]).all()
    ):
        raise ValueError("the feature scaling is inconsistent")
