"""The graph and the kernel features against their NumPy twins."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from reference import game as twin
from scantly import GAMEClassifier, _core
from scantly._game.features import kernel_features
from scantly._game.graph import neighbor_graph
from scantly._game.neighbors import nearest_neighbors
from scantly._support.runtime import Job

STORAGE = [np.asarray, sp.csr_matrix]


def patchy(n_rows, n_columns=37):
    random = np.random.default_rng(0)
    return random.normal(size=(n_rows, n_columns)) * (random.random((n_rows, n_columns)) < 0.5)


@pytest.mark.parametrize("convert", STORAGE)
@pytest.mark.parametrize("n_rows", [12, 289, 700])
def test_the_graph_is_the_twins(n_rows, convert):
    X = patchy(n_rows)
    assert_allclose(neighbor_graph(convert(X), 10, Job(2)).toarray(), twin.neighbor_graph(X))


@pytest.mark.parametrize("case", ["offset", "tiny", "huge", "far clusters", "duplicates"])
def test_neighbours_are_exact_at_any_scale(case):
    X = patchy(300, 8)
    X = {
        "offset": X + 1e9,
        "tiny": X * 1e-40,
        "huge": X * 1e14,
        "far clusters": X + 1e5 * (np.arange(300) % 2)[:, None],
        "duplicates": X[np.arange(300) % 40],
    }[case]
    expected = np.sort(cdist(X, X, "sqeuclidean"))[:, 1:11]
    assert_allclose(np.sort(nearest_neighbors(X, 10, Job(1))[1]), expected, rtol=1e-5)


def test_sparse_rows_are_compared_across_their_wide_tiles():
    X = sp.random(5000, 60, 0.1, "csr", random_state=0)
    X = sp.hstack([X, patchy(5000, 3)], "csr")
    rows = [0, 287, 288, 4607, 4608, 4999]
    expected = np.sort(cdist(X[rows].toarray(), X.toarray(), "sqeuclidean"))[:, 1:6]
    assert_allclose(nearest_neighbors(X, 5, Job(2))[1][rows], expected)


def test_the_tree_for_few_columns_agrees_with_comparing_all_pairs():
    X = np.random.default_rng(0).normal(size=(20_001, 2))
    X[:50] = X[0]
    neighbors, distances = nearest_neighbors(X, 5, Job(1))
    exact = _core.neighbors.euclidean(X, 5, None, Job(2)).distances
    assert_allclose(distances, np.sort(exact), rtol=1e-3)
    assert not (neighbors == np.arange(len(X))[:, None]).any()


@pytest.mark.parametrize("convert", STORAGE)
@pytest.mark.parametrize("bandwidth", [None, 50.0, 1.5])
def test_the_features_are_the_twins_up_to_a_rotation(bandwidth, convert):
    X, random = patchy(400), np.random.default_rng(0)
    ours, kernel_map = kernel_features(convert(X), np.ones(400), 130, bandwidth, random, Job(2))
    landmarks = cdist(sp.csr_matrix(kernel_map.landmarks).toarray(), X).argmin(axis=1)
    theirs = twin.nystrom_features(X, landmarks, bandwidth)
    assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-4)


@pytest.mark.parametrize("convert", STORAGE)
def test_the_rbf_model_is_the_linear_one_on_the_twins_features(blobs, convert):
    X, _, y = blobs
    features = twin.nystrom_features(X, np.arange(len(X)))
    linear = GAMEClassifier(kernel="linear", tol=1e-9, random_state=0)
    linear.fit(features, y, graph=twin.neighbor_graph(X))
    model = GAMEClassifier(tol=1e-9, random_state=0).fit(convert(X), y)
    for other in STORAGE:
        assert_allclose(model.predict_proba(other(X)), linear.predict_proba(features), atol=1e-3)
