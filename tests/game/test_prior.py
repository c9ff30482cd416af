"""A prior for each row, against the NumPy twin of the solver."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reference.game import Game, batch_eg
from scantly import GAMEClassifier

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(12, 3)) / 2
Y = ["a", "b", "c", {"a", "c"}, *[None] * 8]
PRIOR = RANDOM.uniform(0.1, 5, (12, 3))
GRAPH = np.eye(12, k=1) + np.eye(12, k=-1)


def fit(prior, y=Y):
    settings = {"C": 1, "graph_weight": 0.5, "smoothing": 2, "tol": 1e-10, "fit_intercept": False}
    return GAMEClassifier(kernel="linear", **settings).fit(X, y, graph=GRAPH, prior=prior)


def test_the_optimum_is_the_twins():
    candidates = np.array([[label is None or name in label for name in "abc"] for label in Y])
    prior = PRIOR * candidates / (PRIOR * candidates).sum(axis=1, keepdims=True)
    game = Game(X, candidates, graph=GRAPH, graph_weight=0.5, smoothing=2, prior=prior)
    p, q, *_ = batch_eg(game, 1e-10)
    model = fit(PRIOR)
    assert_allclose(model.label_distributions_, q, atol=1e-4)
    assert_allclose(model.coef_, game.coefficients(p, q), atol=1e-4)
    assert np.abs(model.coef_ - fit(None).coef_).max() > 0.01


def test_named_columns_may_be_in_any_order():
    table = pd.DataFrame(PRIOR, columns=list("abc"))[list("cab")]
    assert_allclose(fit(table).coef_, fit(PRIOR).coef_)


def test_a_label_overrules_the_prior_and_none_is_needed():
    against = np.tile([0.0, 0, 1], (12, 1))
    assert fit(against).transduction_[:2].tolist() == ["a", "b"]
    assert fit(against, np.ones((12, 3), bool)).label_distributions_[:, 2].min() > 0.99


@pytest.mark.parametrize(
    ("prior", "message"),
    [(PRIOR[:, :2], "each of 3 classes"), (np.log(PRIOR), "logarithms"), (PRIOR * np.nan, "NaN")],
)
def test_a_bad_prior(prior, message):
    with pytest.raises(ValueError, match=message):
        fit(prior)
