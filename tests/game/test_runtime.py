"""Threads, forks, Ctrl-C, progress and memory."""

import multiprocessing
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV

from scantly import GAMEClassifier, GAMEClassifierCV, labelers
from scantly._game import fits
from scantly._game.problem import prepare
from scantly._support import memory
from scantly._support.runtime import Job

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def generated(n_rows):
    X, truth = make_classification(n_rows, 12, n_informative=5, n_classes=3, random_state=0)
    return X, labelers.random(X, truth, 0.05, random_state=0)


def test_equal_seeds_give_equal_bits_on_any_number_of_threads(estimator):
    X, y = generated(4500)
    models = [estimator(n_components=110, n_jobs=n, random_state=1).fit(X, y) for n in (1, 2, 5)]
    for model in models[1:]:
        assert_array_equal(model.predict_proba(X), models[0].predict_proba(X))
        assert_array_equal(model.label_distributions_, models[0].label_distributions_)
        assert getattr(model, "report_", None) == getattr(models[0], "report_", None)


def fitted_scores(model, X, y):
    return model.fit(X, y).decision_function(X)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fit_fork_and_fit_again(estimator):
    arguments = (estimator(n_jobs=2, random_state=0), *generated(600))
    expected = fitted_scores(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fitted_scores, arguments).get(60), expected)


def test_a_parallel_grid_search_and_predictions_from_several_threads(blobs):
    X, _, y = blobs
    model, grid = GAMEClassifier(random_state=0), {"C": [1, 10]}
    serial, parallel = (GridSearchCV(model, grid, cv=2, n_jobs=n).fit(X, y) for n in (1, 2))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(parallel.predict_proba, [X] * 8):
            assert_array_equal(found, serial.predict_proba(X))


@pytest.mark.parametrize("stage", ["neighbours", "solver", "folds"])
def test_ctrl_c_stops_a_long_fit_and_keeps_the_old_model(blobs, stage, monkeypatch):
    model = (GAMEClassifierCV if stage == "folds" else GAMEClassifier)(n_jobs=2)
    model.fit(blobs[0], blobs[2])
    if stage == "folds":
        monkeypatch.setattr(fits, "N_REFITS", 10**9)
    else:
        model.set_params(tol=0, max_iter=10**9, kernel="linear", C=1e6)
    before, threads = pickle.dumps(model), threading.active_count()
    X, y = generated(300_000 if stage == "neighbours" else 300)
    alarm = threading.Timer(0.7, signal.raise_signal, [signal.SIGINT])
    alarm.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    # Each of these fits would otherwise take minutes, or never end.
    assert time.monotonic() - start < 10
    alarm.join()
    assert threading.active_count() <= threads
    assert pickle.dumps(model) == before


def test_the_solver_reports_rising_progress():
    model, shares = GAMEClassifier(kernel="linear", tol=0, max_iter=400, C=1e4), []
    problem = prepare(model, (*generated(3000), None, None, None), 1000.0, Job(1))
    problem.solver.solve(problem.features, problem.regularizer, Job(1, shares.append))
    assert shares == sorted(shares)
    assert 0 < shares[-1] <= 1


def test_verbose_draws_a_bar_on_standard_error(blobs, estimator, capsys):
    estimator(verbose=True).fit(blobs[0], blobs[2])
    captured = capsys.readouterr()
    assert "100%" in captured.err
    assert not captured.out


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"n_components": 10**5}, "lower n_components"),
        ({"n_neighbors": 10**5}, "Lower n_neighbors"),
    ],
)
def test_a_fit_too_large_for_memory_is_refused(estimator, monkeypatch, settings, remedy):
    monkeypatch.setattr(memory, "available_memory", lambda: 10**9)
    with pytest.raises(MemoryError, match=f"GB.*{remedy}"):
        estimator(**settings).fit(*generated(30_000))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_billions_of_columns_are_refused(monkeypatch, kernel):
    monkeypatch.setattr(memory, "available_memory", lambda: 10**9)
    with pytest.raises(MemoryError, match="2,000,000,000 columns"):
        GAMEClassifier(kernel=kernel).fit(sp.eye(4, 2 * 10**9, format="csr"), np.arange(4) % 2)
