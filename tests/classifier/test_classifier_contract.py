"""scikit-learn's conventions, pickles and model files."""

import doctest
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from scantly import Classifier, load
from scantly._classifier import estimator

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@parametrize_with_checks([Classifier(unlabeled=None)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_example_in_the_docstring():
    assert doctest.testmod(estimator) == (0, 4)


def test_a_search_over_a_pipeline_with_missing_labels():
    X, truth = make_blobs(90, random_state=2)
    y = [{label} if row % 3 == 0 else None for row, label in enumerate(truth)]
    pipeline = make_pipeline(StandardScaler(), Classifier())
    search = GridSearchCV(pipeline, {"classifier__cv": [2, 3]}, cv=KFold(2)).fit(X, y)
    assert search.score(X, truth) > 0.9


def test_a_stored_model_answers_as_before(queries, tmp_path):
    texts, truth = queries
    amounts = np.where(np.arange(len(texts)) % 7, np.arange(len(texts)) ** 2, np.nan)
    X = pd.DataFrame({"text": texts, "amount": amounts, "desk": ["a", "b"] * 90})
    y = [*truth[:30], {"card", "fees"}, *[None] * 149]
    model = Classifier(
        encoder=None, vocabulary={"card": "", "fees": "costs", "transfer": None}
    ).fit(X, y)
    model.save(tmp_path / "model")
    assert json.loads(json.dumps(model.report_)) == model.report_
    for stored in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(stored.predict_proba(X), model.predict_proba(X))
        assert_array_equal(stored.novelty(X), model.novelty(X))
        assert stored.predict_set(X) == model.predict_set(X)
        assert stored.wrong_labels(X, truth[::-1]) == model.wrong_labels(X, truth[::-1])
        assert stored.report_ == model.report_


@pytest.mark.parametrize(
    ("owner", "part"),
    [("_pool_", "rows"), ("_mixture_", "offsets"), ("_mixture_", "weights"), (None, "_members_")],
)
def test_a_file_whose_heads_do_not_match_is_refused(queries, tmp_path, owner, part):
    texts, truth = queries
    model = Classifier(encoder=None).fit(texts, [*truth[:9], *[None] * 171])
    state = vars(getattr(model, owner) if owner else model)
    state[part] = state[part][:-1]
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


def test_neither_the_threads_nor_the_order_of_the_rows_matter(queries):
    texts, truth = queries
    y = [*truth[:30], *[None] * 150]
    one = Classifier(encoder=None, n_jobs=1).fit(texts, y)
    two = Classifier(encoder=None, n_jobs=2).fit(texts[::-1], y[::-1])
    assert_array_equal(one.predict_proba(texts), two.predict_proba(texts))
    assert_array_equal(one.transduction_, two.transduction_[::-1])
    assert_array_equal(one.transduction_[30:], one.predict(texts[30:]))
    assert_allclose(one.predict_proba(texts[40:41]), one.predict_proba(texts)[40:41], atol=1e-5)


def test_a_failed_fit_leaves_the_model_whole(queries):
    texts, truth = queries
    model = Classifier(encoder=None).fit(texts[:30], truth[:30])
    before = model.predict_proba(texts)
    with pytest.raises(ValueError, match="one class"):
        model.fit(np.eye(3), [1, 1, None])
    assert_array_equal(model.predict_proba(texts), before)
