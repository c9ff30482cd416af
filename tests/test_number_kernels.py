"""The kernels for columns of numbers against their NumPy twins."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from reference import numbers as twin
from scantly._core import numbers
from scantly._support.runtime import Job

JOB = Job(2)
FORMS = pytest.mark.parametrize("form", [np.asarray, np.float32, sp.csr_matrix])


def table(seed=0, n_rows=300):
    """Columns far from zero, skewed, of few values, mostly zero and constant, with gaps."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(4, n_rows))
    columns = [1e5 + noise[0], np.exp(noise[1]), noise[2].round(), noise[3] > 1.5, np.ones(n_rows)]
    X = np.column_stack(columns).astype(np.float32).astype(float)
    X[random.random(X.shape) < 0.05] = np.nan
    X[7] = 0
    return X


@FORMS
@pytest.mark.parametrize("unit_rows", [False, True])
def test_rescaling(form, unit_rows):
    X = table()
    seen = twin.unit_rows(X) if unit_rows else X
    centre, spreads = numbers.centre_and_spreads(form(X), unit_rows, JOB)
    assert_allclose(centre, np.nanmean(seen, axis=0))
    assert_allclose(spreads, np.nanstd(seen, axis=0))
    scales = np.arange(5, dtype=np.float32)
    found = numbers.rescale(form(X), unit_rows, centre, scales, JOB)
    assert_allclose(found, np.nan_to_num((seen - centre) * scales), rtol=1e-6, atol=1e-12)


@FORMS
def test_ranks(form):
    X = np.column_stack([table(), np.full(300, np.nan)])
    quantiles = numbers.quantiles(X[:100], 65, JOB)
    assert_array_equal(quantiles, twin.quantiles(X[:100]))
    assert_allclose(numbers.ranks(form(X), quantiles, JOB), twin.ranks(X, quantiles), atol=1e-7)


@FORMS
@pytest.mark.parametrize("n_rows", [12, 100, 2000])
def test_wild_values(form, n_rows):
    n_found = 0
    for seed in range(20):
        X, random = table(seed, n_rows), np.random.default_rng(seed)
        # In a sparse matrix, a value that is not stored is no slip.
        X[7] = np.nan
        slips = random.integers(n_rows, size=4), random.integers(5, size=4)
        X[slips] = (-3.0) ** random.integers(1, 15, size=4)
        found = numbers.wild_values(form(X))
        described = {w.column: (w.row, w.value, w.n_values, w.low, w.high) for w in found}
        assert described == twin.wild_values(X)
        n_found += len(found)
    assert n_found > 15
