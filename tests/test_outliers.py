"""One mistyped number draws a warning, and honest data draws none."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from scantly import MCF, RMCV, Classifier, GAMEClassifier, GAMEClassifierCV, Moments
from scantly._support.outliers import warn_of_wild_values

pytestmark = pytest.mark.filterwarnings("error:.*extreme value")
CLASSES = np.arange(150) % 3


def measurements():
    X = np.random.default_rng(0).normal([0, 2000, 5e4], [1, 10, 1e4], size=(150, 3))
    X[:, 0] += 10 * CLASSES
    return X


@pytest.mark.parametrize("form", [np.asarray, np.float32, sp.csr_matrix])
@pytest.mark.parametrize(
    ("rows", "column", "value"),
    [([100], 0, 1e9), ([0], 0, 2050), ([11], 1, 20), ([2, 50, 149], 0, -999), ([7], 2, 5e6)],
)
def test_a_slip_is_named(form, rows, column, value):
    X = measurements()
    X[rows, column] = value
    with pytest.warns(UserWarning, match="extreme value") as caught:
        warn_of_wild_values(form(X), ["girth", "year", "price"])
    (message,) = (str(warning.message) for warning in caught)
    assert message.startswith(f"Column {['girth', 'year', 'price'][column]!r} holds")
    assert f" {value:.0f} in the " in message
    assert ("2 more outliers" in message) == (len(rows) == 3)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_a_slip_among_counts(form):
    X = np.random.default_rng(0).poisson(0.05, (300, 200)).astype(float)
    X[21, 5] = 30
    warn_of_wild_values(form(X))
    X[21, 5] = 1e6
    with pytest.warns(UserWarning, match="Column 5 of X .* 1000000 in the 22nd row"):
        warn_of_wild_values(form(X))


def test_missing_values_hide_nothing():
    X = measurements()
    X[::2, 0] = X[:, 1] = np.nan
    warn_of_wild_values(X)
    X[3, 0] = 1e5
    with pytest.warns(UserWarning, match="4th row"):
        warn_of_wild_values(X)


def test_long_tails_rare_flags_and_few_rows_are_not_slips():
    random = np.random.default_rng(0)
    for n_rows in (3, 6, 12, 40, 2000):
        shape = (n_rows, 20)
        parts = [random.lognormal(size=shape), random.random(shape) < 0.01, np.ones(shape)]
        warn_of_wild_values(np.hstack([*parts, 1e6 * random.normal(size=shape)]))
    warn_of_wild_values(sp.eye(9, 2 * 10**9, format="csr") * -1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "train",
    [
        lambda X, y: RMCV().fit(X, y),
        lambda X, y: MCF().partial_fit(X, y),
        lambda X, y: Moments().update(X, y),
        lambda X, y: GAMEClassifier().fit(X, y),
        lambda X, y: GAMEClassifierCV().fit(X, y),
        lambda X, y: Classifier().fit(X, y),
    ],
)
def test_every_model_warns_once_by_the_name_of_the_column(train):
    X = pd.DataFrame(measurements(), columns=["girth", "year", "price"])
    X.loc[100, "girth"] = 1e9
    with pytest.warns(UserWarning, match="'girth' .* 1000000000 in the 101st row") as caught:
        train(X, CLASSES)
    assert sum("extreme value" in str(warning.message) for warning in caught) == 1
