"""scikit-learn's conventions, and the check of a loaded model's state."""

import doctest

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from scantly import GAMEClassifier, GAMEClassifierCV, labelers, load
from scantly._game import bound, classifier, classifier_cv
from scantly._modelfile.schema import check_declared

TOO_EXACT = (
    "It asks for 1e-7, and the fit stops at tol; test_solver.py checks this with a tight tol."
)


def cannot_apply(model):
    checks = {
        "check_sample_weight_equivalence_on_dense_data": TOO_EXACT,
        "check_sample_weight_equivalence_on_sparse_data": TOO_EXACT,
    }
    if model.unlabeled == -1:
        checks["check_classifiers_classes"] = "It uses -1 as a class; unlabeled=None passes."
    return checks


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [GAMEClassifier(), GAMEClassifier(kernel="linear", unlabeled=None), GAMEClassifierCV()],
    expected_failed_checks=cannot_apply,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def symmetric_neighbors(X):
    graph = kneighbors_graph(X, 7)
    return (graph + graph.T) / 14


@pytest.mark.parametrize("form", ["marker", "none", "sets", "matrix"])
def test_grid_search_over_a_pipeline_with_each_form_of_label(blobs, form):
    X, truth, _ = blobs
    y = labelers.random(X, truth, 40, random_state=0)
    y = {
        "marker": y,
        "none": [None if label < 0 else "abc"[label] for label in y],
        "sets": labelers.lazy(X, truth),
        "matrix": (y[:, None] == np.arange(3)) | (y[:, None] < 0),
    }[form]
    pipeline = make_pipeline(StandardScaler(), GAMEClassifier(random_state=0))
    grid = {"gameclassifier__graph_weight": [100, 1000]}
    search = GridSearchCV(
        pipeline, grid, cv=3 if form == "marker" else KFold(3), error_score="raise"
    )
    assert search.fit(X, y, gameclassifier__graph=symmetric_neighbors).best_score_ > 0.85


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_state_check_notices_any_cut_or_missing_array(blobs, estimator, kernel, convert):
    X, _, y = blobs
    model = estimator(kernel=kernel, random_state=0).fit(convert(X), y)
    check_declared(model, {})
    arrays = {name: value for name, value in vars(model).items() if hasattr(value, "shape")}
    assert len(arrays) >= 5
    for name, value in arrays.items():
        for damaged in (value[:-1], None):
            setattr(model, name, damaged)
            with pytest.raises(ValueError, match=r"shape|not an array"):
                check_declared(model, {})
        setattr(model, name, value)


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_saved_model_predicts_the_same(blobs, estimator, kernel, convert, tmp_path):
    X, _, y = blobs
    names = [None if label < 0 else "abc"[label] for label in y]
    model = estimator(kernel=kernel).fit(convert(X), names)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert (loaded.predict(X) == model.predict(X)).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("module", [bound, classifier, classifier_cv, labelers])
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert results.attempted
    assert not results.failed
