"""The approximate neighbour search against scikit-learn's exact one."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from scantly import GAMEClassifier
from scantly._core import neighbors as core
from scantly._game import graph, neighbors, problem
from scantly._heads.kernel import Kernel
from scantly._support.runtime import Job


@pytest.fixture(autouse=True)
def _few_rows_are_many(monkeypatch):
    monkeypatch.setattr(neighbors, "APPROXIMATE_ROWS", 100)
    monkeypatch.setattr(neighbors, "APPROXIMATE_BLOCK_ROWS", 100)


def clusters(n_rows=2000):
    random = np.random.default_rng(0)
    classes = np.arange(n_rows) % 8
    return 3 * random.normal(size=(8, 12))[classes] + random.normal(size=(n_rows, 12)), classes


def test_putting_linked_rows_together_changes_no_rows_result(monkeypatch):
    X, classes = clusters(600)
    y, weights = np.where(np.arange(600) < 24, classes, -1), 1.0 + np.arange(600) % 3
    links = graph.neighbor_graph(X, 10, Job(1))
    order = graph.nearby_order(links)
    assert sorted(order) == list(range(600))
    assert (np.diff(classes[order]) != 0).mean() < 0.1
    prior, fits = np.random.default_rng(0).uniform(0.5, 1, (600, 8)), []
    for least in (100, 1000):
        monkeypatch.setattr(problem, "_ROWS_TO_ORDER", least)
        model = GAMEClassifier(kernel="linear", tol=1e-7)
        fits.append(model.fit(X / 10, y, weights, graph=links, prior=prior))
    assert_allclose(fits[0].label_distributions_, fits[1].label_distributions_, atol=2e-3)
    assert_array_equal(fits[0].transduction_, fits[1].transduction_)


def recall(found, X):
    truth = NearestNeighbors(n_neighbors=found.shape[1], algorithm="kd_tree").fit(X).kneighbors()[1]
    return (truth[:, :, None] == found[:, None, :]).any(axis=2).mean()


@pytest.mark.parametrize("case", ["plain", "offset", "tiny", "wild value", "far clusters"])
def test_the_stated_share_of_neighbours_is_found_at_any_scale(case):
    X, classes = clusters()
    X = {
        "plain": X.astype(np.float32),
        "offset": X + 1e9,
        "tiny": X * 1e-40,
        "wild value": np.where(X[0, 0] == X, 1e15, X),
        "far clusters": X + 300 * (classes % 2)[:, None],
    }[case]
    found, distances = neighbors.nearest_neighbors(X, 10, Job(1))
    assert neighbors.EFFORT.recall - 0.02 < recall(found, X) < 1
    X = X.astype(np.float64)
    assert_allclose(distances, ((X[found] - X[:, None]) ** 2).sum(axis=2))


@pytest.mark.parametrize("measure", ["cosine", "euclidean", "manhattan"])
@pytest.mark.parametrize("words_share", [0.1, 10.0])
def test_the_same_share_is_found_over_dense_and_sparse_blocks(measure, words_share):
    X, classes = clusters()
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    random = np.random.default_rng(1)
    topical = np.arange(800) // 100 == classes[:, None]
    words = random.random(topical.shape) * (random.random(topical.shape) < 0.005 + 0.1 * topical)
    words[:, :3] = random.random((len(X), 3))
    kernel = Kernel.of([X, sp.csr_matrix(words)], [1.0, words_share], [measure, "euclidean"])
    dense = cdist(X, X, "cityblock") if measure == "manhattan" else 1 - X @ X.T
    truth = dense + words_share * cdist(words, words, "sqeuclidean") / 2
    np.fill_diagonal(truth, np.inf)
    found, distances = kernel.nearest(None, 10, Job(2))
    assert_allclose(distances, np.take_along_axis(truth, found, 1), rtol=1e-4, atol=1e-4)
    assert 0.93 < np.mean(distances <= np.sort(truth)[:, [9]] + 1e-4) < 1


def test_with_no_limit_on_the_effort_the_search_is_exact():
    X, _ = clusters()
    found = core.euclidean(X, 10, neighbors.Effort(1.0, len(X) + 1), Job(2))
    assert found.recall == recall(found.rows, X) == 1


def test_rows_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="out of range"):
        core.squared_distances(np.ones((4, 2)), np.full((4, 1), 4, np.uint32), Job(1))
    with pytest.raises(ValueError, match="number of other rows"):
        core.euclidean(np.ones((4, 2)), 4, neighbors.EFFORT, Job(1))


def test_threads_change_nothing():
    X, _ = clusters()
    assert_array_equal(*(neighbors.nearest_neighbors(X, 5, Job(n))[0] for n in (1, 2)))


@pytest.mark.parametrize(("n_distinct", "k"), [(1, 5), (7, 5), (400, 150)])
def test_copies_and_small_cells_still_give_distinct_other_rows(n_distinct, k):
    X = clusters(n_distinct)[0][np.arange(400) % n_distinct]
    found, distances = neighbors.nearest_neighbors(X, k, Job(1))
    assert all(len({row, *others}) == k + 1 for row, others in enumerate(found))
    assert found.max() < 400
    assert distances.any() == (n_distinct == 400)


def test_a_poor_recall_is_reported_truly(monkeypatch):
    monkeypatch.setattr(neighbors, "EFFORT", neighbors.Effort(most_compared=300))
    X = np.random.default_rng(0).normal(size=(2000, 40))
    with pytest.warns(UserWarning, match=r"only about \d+% of each row's nearest") as caught:
        found, _ = neighbors.nearest_neighbors(X, 10, Job(1))
    stated = int(str(caught[0].message).partition("%")[0].split()[-1])
    assert stated == pytest.approx(100 * recall(found, X), abs=3)


def test_labels_spread_over_the_approximate_graph():
    X, classes = clusters()
    y = np.where(np.arange(len(X)) < 16, classes, -1)
    assert GAMEClassifier(n_components=50, n_jobs=1).fit(X, y).score(X, classes) > 0.98
