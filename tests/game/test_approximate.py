"""The approximate neighbour search against scikit-learn's exact one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from scantly import GAMEClassifier
from scantly._core import game
from scantly._game import approximate, graph, problem
from scantly._support.runtime import Job


@pytest.fixture(autouse=True)
def _few_rows_are_many(monkeypatch):
    monkeypatch.setattr(graph, "APPROXIMATE_ROWS", 100)
    monkeypatch.setattr(approximate, "_ROWS_PER_TASK", 700)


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
    found, distances = graph.nearest_neighbors(X, 10, Job(1))
    assert approximate.RECALL - 0.02 < recall(found, X) < 1
    X = X.astype(np.float64)
    assert_allclose(distances, ((X[found] - X[:, None]) ** 2).sum(axis=2))


def three_cells():
    random = np.random.default_rng(0)
    centres, offsets = (random.normal(size=(n, 20)).astype(np.float32) for n in (3, 704))
    starts = np.array([0, 700, 700, 704], np.uint32)
    return approximate._Cells(centres, starts, np.repeat([0, 2], [700, 4]), offsets)


def test_a_scan_finds_the_nearest_rows_of_just_the_cells_visited():
    cells = three_cells()
    rows, points = cells.points(np.arange(704)), cells.points(np.arange(600)) / 2
    tours = np.array([[0, 1], [2, 0], [1, 2]], np.uint32)[np.arange(600) % 3]
    distances = ((points[:, None].astype(float) - rows) ** 2).sum(axis=2)
    distances[~(tours[:, :, None] == cells.cell_of).any(axis=1)] = np.inf
    wanted = np.where(np.isinf(np.sort(distances)), game.NOBODY, distances.argsort())[:, :6]
    assert_array_equal(game.search_cells(cells, points, tours, 6, Job(1)), wanted)


def test_the_kernels_refuse_rows_and_cells_that_do_not_exist():
    cells, far = three_cells(), np.full((704, 1), 704, np.uint32)
    with pytest.raises(ValueError, match="out of range"):
        game.search_cells(cells, cells.offsets, far, 1, Job(1))
    with pytest.raises(ValueError, match="out of range"):
        game.neighbor_distances(cells.offsets, far, Job(1))


def test_threads_change_nothing():
    X, _ = clusters()
    assert_array_equal(*(graph.nearest_neighbors(X, 5, Job(n))[0] for n in (1, 2)))


@pytest.mark.parametrize(("n_distinct", "k"), [(1, 5), (7, 5), (400, 150)])
def test_copies_and_small_cells_still_give_distinct_other_rows(n_distinct, k):
    X = clusters(n_distinct)[0][np.arange(400) % n_distinct]
    found, distances = graph.nearest_neighbors(X, k, Job(1))
    assert all(len({row, *others}) == k + 1 for row, others in enumerate(found))
    assert found.max() < 400
    assert distances.any() == (n_distinct == 400)


def test_a_poor_recall_is_reported_truly(monkeypatch):
    monkeypatch.setattr(approximate, "_MOST_COMPARED", 300)
    X = np.random.default_rng(0).normal(size=(2000, 40))
    with pytest.warns(UserWarning, match=r"only about \d+% of each row's nearest") as caught:
        found, _ = graph.nearest_neighbors(X, 10, Job(1))
    stated = int(str(caught[0].message).partition("%")[0].split()[-1])
    assert stated == pytest.approx(100 * recall(found, X), abs=3)


def test_labels_spread_over_the_approximate_graph():
    X, classes = clusters()
    y = np.where(np.arange(len(X)) < 16, classes, -1)
    assert GAMEClassifier(n_components=50, n_jobs=1).fit(X, y).score(X, classes) > 0.98
