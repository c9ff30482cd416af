"""Checks of features, weights and arguments, shared by every estimator."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, check_random_state, validate_data

from scantly._core import check_compressed

Matrix: TypeAlias = Any
"""What the kernels take: a C-ordered array or a canonical CSR matrix, in float32 or float64."""

# Sums of squares of values up to this size stay finite in float32 too.
LARGEST_VALUE = 1e15
_WIDEST = 2**31 - 1


def as_csr(matrix: Any, name: str) -> Any:
    """Any SciPy sparse matrix as CSR with sorted, distinct indices. The input is not changed."""
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, but its shape is {matrix.shape}.")
    if max(matrix.shape) > _WIDEST:
        raise ValueError(f"{name} has shape {matrix.shape}, but the limit is {_WIDEST:,} a side.")
    # SciPy trusts indices when it converts, so they are checked first.
    try:
        if matrix.format == "coo":
            matrix = sp.coo_matrix((matrix.data, (matrix.row, matrix.col)), shape=matrix.shape)
        elif matrix.format == "csc":
            _is_canonical(matrix, *matrix.shape[::-1])
        elif matrix.format == "bsr":
            matrix.copy().check_format(full_check=True)
        matrix = matrix.tocsr()
        canonical = _is_canonical(matrix, *matrix.shape)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    parts = (matrix.data, matrix.indices, matrix.indptr)
    if canonical and all(part.flags.c_contiguous and part.flags.aligned for part in parts):
        return matrix
    # A new matrix, because a copy would inherit a wrong "already sorted" flag.
    matrix = sp.csr_matrix(tuple(part.copy() for part in parts), shape=matrix.shape)
    matrix.sum_duplicates()
    return matrix


def _is_canonical(matrix: Any, n_lines: int, width: int) -> bool:
    parts = [np.asarray(matrix.indptr), np.asarray(matrix.indices)]
    if parts[0].shape != (n_lines + 1,) or parts[1].shape != matrix.data.shape:
        raise ValueError("the sparse matrix is damaged: its arrays do not match its shape")
    native = all(part.dtype in (np.int32, np.int64) for part in parts)
    indptr, indices = (np.require(part, None if native else np.int64, ["C", "A"]) for part in parts)
    return check_compressed(width, indptr, indices) and native and indptr[-1] == len(indices)


def as_matrix(X: Any, name: str = "X", dtype: Any = None, gaps: bool = False) -> Matrix:
    """Finite numbers in a form that the kernels take; float32 stays so unless `dtype` is given.

    With `gaps`, NaN may stand for a missing value.
    """
    if sp.issparse(X):
        X = as_csr(X, name)
        if X.dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold real numbers, not {X.dtype}.")
        if 0 in X.shape:
            check_array(X, accept_sparse=True, input_name=name)
        values = X.data
    else:
        ready = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f"
        if not ready:
            kinds = [np.float64, np.float32]
            X = check_array(X, dtype=kinds, ensure_all_finite=False, input_name=name)
        values = X
    _check_range(values, name, gaps)
    dtype = dtype or (np.float32 if X.dtype == np.float32 else np.float64)
    if not sp.issparse(X):
        return np.require(X, dtype, ["C", "A"])
    if X.dtype == dtype:
        return X
    return sp.csr_matrix((X.data.astype(dtype), X.indices, X.indptr), shape=X.shape)


def _check_range(values: NDArray, name: str, gaps: bool = False) -> None:
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if gaps and math.isnan(largest):
        largest = max(abs(float(end.reduce(values, None, initial=0))) for end in (np.fmax, np.fmin))
    if math.isnan(largest):
        raise ValueError(f"{name} contains NaN. Fill in or drop the missing values first.")
    if math.isinf(largest):
        raise ValueError(f"{name} contains infinity. Replace or drop those values first.")
    if largest > LARGEST_VALUE:
        raise ValueError(
            f"{name} contains a value of size {largest:.3g}, above the limit of "
            f"{LARGEST_VALUE:g}. Rescale it first."
        )


def row_major(X: Matrix) -> Matrix:
    """Floats in the layout that the kernels take."""
    return np.require(X, None, ["C", "A"]) if isinstance(X, np.ndarray) else X


def check_features(estimator: Any, X: Any, *, reset: bool, gaps: bool = False) -> Matrix:
    """`as_matrix`, which also records (`reset`) or checks the number and names of the columns."""
    matrix = as_matrix(X, gaps=gaps)
    named = hasattr(X, "columns") or hasattr(estimator, "feature_names_in_")
    if reset or named or matrix.shape[1] != estimator.n_features_in_:
        validate_data(
            estimator, X if named or reset else matrix, reset=reset, skip_check_array=True
        )
    return matrix


def check_weights(sample_weight: Any, n_rows: int, *, allow_all_zero: bool = False) -> NDArray:
    """One finite, non-negative float64 weight a row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    try:
        weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    _check_range(weights, "sample_weight")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative, but it holds {weights.min():g}.")
    if not (allow_all_zero or weights.any()):
        raise ValueError("Every sample_weight is zero. At least one must be above zero.")
    return weights


def check_number(
    name: str,
    value: Any,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> float:
    """A finite number within the given bounds."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    bounds = [
        ("at least", at_least, number.__ge__),
        ("above", above, number.__gt__),
        ("at most", at_most, number.__le__),
        ("below", below, number.__lt__),
    ]
    given = [(words, bound, holds) for words, bound, holds in bounds if bound is not None]
    if not (math.isfinite(number) and all(holds(bound) for _, bound, holds in given)):
        wanted = " and ".join(["finite", *(f"{words} {bound:g}" for words, bound, _ in given)])
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return number


def check_count(name: str, value: Any, *, at_least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if int(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {value!r}.")
    return min(int(value), 2**62)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, Integral):
        return check_count("random_state", random_state, at_least=0)
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
