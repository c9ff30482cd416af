"""Awkward features and extreme settings."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from scantly import GAMEClassifier

KERNELS = pytest.mark.parametrize("kernel", ["rbf", "linear"])


def assert_probabilities(model, X):
    for table in (model.predict_proba(X), model.label_distributions_):
        assert (table >= 0).all()
        assert_allclose(table.sum(axis=1), 1)


def scrambled(X):
    """CSR with int64 indices, in falling order, and each entry split in two."""
    n_rows, n_columns = X.shape
    matrix = sp.csr_matrix(X.shape)
    matrix.data = np.tile(X[:, ::-1] / 2, 2).ravel()
    matrix.indices = np.tile(np.arange(n_columns)[::-1], 2 * n_rows)
    matrix.indptr = np.arange(n_rows + 1) * 2 * n_columns
    return matrix


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@KERNELS
@pytest.mark.parametrize(
    "convert",
    [
        scrambled,
        sp.csc_matrix,
        sp.coo_array,
        np.asfortranarray,
        np.float32,
        read_only,
        pd.DataFrame,
    ],
)
def test_every_storage_gives_the_same_model_and_is_left_unchanged(blobs, convert, kernel):
    X, _, y = blobs
    given = convert(X)
    before = pickle.dumps((given, y))
    model = GAMEClassifier(kernel=kernel, tol=1e-8, random_state=0)
    found = model.fit(given, y).predict_proba(given)
    assert pickle.dumps((given, y)) == before
    assert_allclose(found, model.fit(X, y).predict_proba(X), atol=1e-3)


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "Rescale")]
)
def test_bad_values_are_refused_and_leave_the_old_model_whole(blobs, estimator, value, message):
    X, _, y = blobs
    model = estimator().fit(X, y)
    before, bad = pickle.dumps(model), np.column_stack([X, np.full(len(X), value)])
    with pytest.raises(ValueError, match=message):
        model.fit(bad, y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :2], np.zeros(len(X)))
    with pytest.raises(ValueError, match=message):
        model.predict(bad[:, 1:])
    assert pickle.dumps(model) == before


def test_damaged_sparse_input_is_refused(blobs):
    X, _, y = blobs
    features, graph = sp.csr_matrix(X), sp.identity(len(X), format="csr")
    features.indices[0] = graph.indices[0] = 999
    with pytest.raises(ValueError, match=r"X: .*out of range"):
        GAMEClassifier().fit(features, y)
    with pytest.raises(ValueError, match=r"graph: .*out of range"):
        GAMEClassifier().fit(X, y, graph=graph)


@KERNELS
def test_prediction(blobs, kernel):
    X, _, y = blobs
    with pytest.raises(NotFittedError):
        GAMEClassifier().predict(X)
    other = "linear" if kernel == "rbf" else "rbf"
    model = GAMEClassifier(kernel=other, random_state=0).fit(X, y)
    model.set_params(kernel=kernel).fit(X, y)
    assert hasattr(model, "coef_") == (kernel == "linear") != hasattr(model, "bandwidth_")
    singly = np.vstack([model.decision_function(row[None]) for row in X])
    assert_allclose(singly, model.decision_function(X), atol=1e-10)
    assert (model.transduction_ == model.predict(X))[y < 0].all()
    assert (model.transduction_ == y)[y >= 0].all()
    assert_probabilities(model, [[1e15, -1e15, 0], [50, 50, 50]])
    with pytest.raises(ValueError, match=r"2 features.*expecting 3"):
        model.predict(X[:, :2])


def test_a_component_with_no_label_warns(blobs):
    X, _, y = blobs
    X, y = np.vstack([X, X[:20] + 50]), np.append(y, [-1] * 20)
    with pytest.warns(UserWarning, match="20 of 140 rows lie in components") as caught:
        model = GAMEClassifier().fit(X, y)
    assert caught[0].filename == __file__
    assert_probabilities(model, X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@KERNELS
@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("case", ["duplicates", "equal", "zero", "tiny", "huge", "outlier", "two"])
def test_degenerate_rows_give_probabilities(blobs, estimator, case, convert, kernel):
    X, _, y = blobs
    X, y = {
        "duplicates": (X[np.arange(120) % 6], y),
        "equal": (np.full_like(X, 0.1), y),
        "zero": (0 * X, y),
        "tiny": (X * 1e-200, y),
        "huge": (np.float32(X * 1e14), y),
        "outlier": (np.vstack([X[1:], [1e12, 0, 0]]), y),
        "two": (X[:2], [0, 1]),
    }[case]
    model = estimator(kernel=kernel, max_iter=30, random_state=0).fit(convert(X), y)
    assert_probabilities(model, convert(X))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("value", [1e-15, 1e15])
@pytest.mark.parametrize(
    "name", ["C", "graph_weight", "smoothing", "expectation_weight", "bandwidth", "weights"]
)
def test_extreme_settings_give_probabilities(blobs, name, value):
    X, _, y = blobs
    settings, weights = ({}, np.full(len(X), value)) if name == "weights" else ({name: value}, None)
    model = GAMEClassifier(class_prior=[0.5, 0.5, 0], max_iter=30, random_state=0, **settings)
    assert_probabilities(model.fit(X, y, weights), X)


@KERNELS
def test_wide_sparse_rows_are_never_made_dense(kernel):
    random, truth = np.random.default_rng(0), np.arange(100) % 2
    words = random.integers(0, 30, (100, 12)) * 30_000 + truth[:, None]
    X = sp.csr_matrix((np.full(1200, 0.3), words.ravel(), np.arange(101) * 12), (100, 1_000_000))
    tracemalloc.start()
    model = GAMEClassifier(kernel=kernel).fit(X, np.where(np.arange(100) < 6, truth, -1))
    score, peak = model.score(X, truth), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == 1
    assert peak < 80e6
