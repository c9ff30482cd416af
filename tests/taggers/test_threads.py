import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from generated import counts_and_tags
from scantly._support.runtime import thread_count

DENSE, Y = counts_and_tags(600, 300, 70, density=0.15)
X = sp.csr_matrix(DENSE)


def test_the_number_of_threads_does_not_change_the_model(make):
    scores = [make(n_jobs=threads).fit(X, Y).decision_function(X) for threads in (1, 3)]
    assert_allclose(*scores, atol=1e-4)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_fits_again(make):
    expected = make(n_jobs=2).fit(X, Y).score(X, Y)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    child = fork.Process(target=lambda: results.put(make(n_jobs=2).fit(X, Y).score(X, Y)))
    child.start()
    try:
        assert results.get(timeout=120) == pytest.approx(expected)
    finally:
        child.kill()


def test_grid_search_in_worker_processes(make):
    searches = [GridSearchCV(make(), {"top_k": [3]}, cv=2, n_jobs=n).fit(X, Y) for n in (1, 2)]
    assert searches[0].best_score_ == pytest.approx(searches[1].best_score_, abs=1e-4)


def test_predictions_from_several_threads(make):
    model = make().fit(X, Y)
    with ThreadPoolExecutor(4) as pool:
        for tags, _ in pool.map(model.predict_top_k, [X] * 12):
            assert_array_equal(tags, model.predict_top_k(X)[0])


def test_omp_num_threads_caps_only_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)


def test_progress_goes_to_standard_error(make, capsys):
    make(verbose=True).fit(X, Y)
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert not printed.out
