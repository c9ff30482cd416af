import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from generated import as_lists, counts_and_tags
from scantly import MCF, RMCV, FastTag, Moments

X, Y = counts_and_tags(90, 10, 6)
WEIGHTS = np.linspace(0.5, 2, 90)
BATCHES = [slice(0, 1), slice(1, 40), slice(40, 90)]


@pytest.mark.parametrize("make", [lambda: RMCV(n_layers=2), lambda: MCF(noise="poisson"), FastTag])
@pytest.mark.parametrize("tags", [Y, as_lists(Y)])
def test_batches_equal_one_fit(make, tags):
    whole, streamed, parts = make().fit(X, tags, WEIGHTS), make(), []
    for rows in BATCHES:
        streamed.partial_fit(sp.csr_matrix(X[rows]), tags[rows], WEIGHTS[rows])
        parts.append(
            pickle.loads(pickle.dumps(Moments().update(X[rows], tags[rows], WEIGHTS[rows])))
        )
    for model in (streamed, make().fit_moments(sum(parts))):
        assert_array_equal(model.classes_, whole.classes_)
        assert_array_equal(model.tag_counts_, Y.sum(axis=0))
        assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-9)


def test_a_later_batch_brings_a_tag_that_sorts_first_and_the_first_form_stays():
    model = RMCV(top_k=1).partial_fit(X[:2], ["m", "z"])
    model.partial_fit(X[2:4], pd.DataFrame({"z": [1, 0], "a": [0, 1]}))
    whole = RMCV(top_k=1).fit(X[:4], ["m", "z", "z", "a"])
    assert model.classes_.tolist() == ["a", "m", "z"]
    assert_allclose(model.coef_, whole.coef_, atol=1e-10)
    assert model.predict(X) == whole.predict(X)


def test_classes_names_columns_or_announces_tags():
    names = list("fedcba")
    model = MCF().partial_fit(X[:40], Y[:40], classes=names).partial_fit(X[40:], Y[40:])
    assert_allclose(model.coef_, MCF().fit(X, Y[:, ::-1]).coef_, atol=1e-10)
    announced = MCF().partial_fit(X[:2], ["b", "c"], classes=["a", "b"])
    assert announced.predict_top_k(X, 3)[0][:, -1].tolist() == ["a"] * 90


def test_partial_fit_goes_on_from_a_small_fit_and_refuses_after_one_without_moments():
    model = RMCV().fit(X[:40], Y[:40]).partial_fit(X[40:], Y[40:])
    assert_allclose(model.coef_, RMCV().fit(X, Y).coef_, atol=1e-10)
    with pytest.raises(ValueError, match="did not keep the moments"):
        RMCV(solver="dual").fit(X, Y).partial_fit(X, Y)


def test_adding_and_updating_leave_other_holders_of_the_sums_alone():
    first = Moments().update(X[:40], Y[:40])
    model, before = MCF().fit_moments(first), pickle.dumps(first)
    total = first + first + Moments()
    total.update(X, Y)
    assert pickle.dumps(first) == before
    first.update(X, Y)
    assert_allclose(model.partial_fit(X[40:], Y[40:]).coef_, MCF().fit(X, Y).coef_, atol=1e-10)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((X[:, :4], Y), "4 features"),
        ((X * np.nan, Y), "NaN"),
        ((X, Y * 2), "only 0 and 1"),
        ((X, Y[:5]), "90 rows"),
        ((X, Y[:, :2]), "2 columns"),
        ((X, as_lists(Y)), "mix strings and numbers"),
        ((X, Y, -WEIGHTS), "negative"),
    ],
)
def test_a_bad_batch_changes_nothing(batch, message):
    moments, model = Moments().update(X, Y), RMCV().partial_fit(X, Y)
    for holder, add in [(moments, moments.update), (model, model.partial_fit)]:
        before = pickle.dumps(holder)
        with pytest.raises((ValueError, TypeError), match=message):
            add(*batch)
        assert pickle.dumps(holder) == before


def test_renamed_columns_are_refused():
    frame = pd.DataFrame(X, columns=list("abcdefghij"))
    with pytest.raises(ValueError, match="Column 0 of X is 'j'"):
        Moments().update(frame, Y).update(frame.iloc[:, ::-1], Y)


@pytest.mark.parametrize(
    "arguments", [{"rare_tag_weighting": True}, {"n_layers": "auto"}, {"solver": "dual"}]
)
def test_settings_that_need_all_rows_are_refused(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        RMCV(**arguments).partial_fit(X, Y)


def test_a_negative_value_in_an_early_batch_rules_out_poisson_noise():
    with pytest.raises(ValueError, match="Poisson"):
        MCF(noise="poisson").fit_moments(Moments().update(-X, Y).update(X, Y))


def test_moments_do_not_grow_with_the_rows():
    moments = Moments().update(X, Y)
    size = len(pickle.dumps(moments))
    for _ in range(200):
        moments.update(X, Y)
    assert moments.n_samples_seen_ == 201 * 90
    assert len(pickle.dumps(moments)) <= size + 8
