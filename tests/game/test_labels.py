"""Every form of y, and the errors for bad labels, graphs, priors and settings."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from scantly import GAMEClassifier

X = np.array([[0.0], [0.2], [0.4], [1.0], [1.2], [2.0]])
MATRIX = np.array([[1, 0, 0], [1, 1, 1], [1, 1, 0], [0, 1, 0], [1, 1, 1], [0, 0, 1]], dtype=bool)
Y = [0, -1, {0, 1}, 1, -1, 2]
PATH = np.eye(6, k=1) + np.eye(6, k=-1)


def fit(y, **settings):
    return GAMEClassifier(random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize(
    "y",
    [
        ["a", None, {"a", "b"}, "b", -1, "c"],
        [["a"], ("a", "b", "c"), ["b", "a"], {"b"}, np.nan, frozenset("c")],
        [0.0, np.nan, np.array([0, 1]), np.int8(1), {-1}, 2],
        pd.Series(["a", pd.NA, {"a", "b"}, "b", None, "c"], index=[5, 4, 3, 2, 1, 0]),
        MATRIX.tolist(),
        MATRIX.astype(float),
        sp.coo_array(MATRIX),
        pd.DataFrame(MATRIX[:, ::-1], columns=["c", "b", "a"]),
        MATRIX,
    ],
)
def test_candidate_sets_mean_the_same_in_every_form(y):
    model = fit(y)
    assert model.classes_.tolist() in (["a", "b", "c"], [0, 1, 2])
    assert_array_equal(model.label_distributions_, fit(Y).label_distributions_)
    assert model.score(X, y) == fit(Y).score(X, Y)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["a", "a", -1, "b", -1, "b"], ["a", "b"]),
        (np.array(["a", "a", -1, "b", np.nan, "b"]), ["a", "b"]),
        (["NA", "NA", None, "null", np.nan, "null"], ["NA", "null"]),
        (pd.Series(["007", "007", None, "7", None, "7"], dtype="category"), ["007", "7"]),
        (pd.Series([3, 3, None, 5, None, 5], dtype="Int64"), [3, 5]),
        (np.array([3, 3, np.nan, 5, -1, 5]), [3, 5]),
        (np.ma.masked_equal([3, 3, 0, 5, 0, 5], 0), [3, 5]),
        ([False, False, None, True, None, True], [False, True]),
    ],
)
def test_markers_are_never_classes(y, classes):
    model = fit(y)
    assert model.classes_.tolist() == classes
    assert_array_equal(model.predict_proba(X), fit([0, 0, -1, 1, -1, 1]).predict_proba(X))


def test_the_marker_can_be_changed_or_switched_off():
    assert fit([-1, -1, None, 1, 1, 1], unlabeled=None).classes_.tolist() == [-1, 1]
    assert fit(["a", "?", "?", "b", "b", "?"], unlabeled="?").classes_.tolist() == ["a", "b"]


def test_score_counts_candidates_and_skips_rows_with_no_label():
    model = fit([0, 0, 0, 1, 1, 2])
    assert model.score(X, [0, None, {0, 2}, {0, 2}, {0, 1, 2}, 9]) == 0.5
    assert model.score(X, [0, 0, -1, -1, -1, -1]) == 1
    assert model.score(X, [0, 1, -1, -1, -1, -1], sample_weight=[3, 1, 1, 1, 1, 1]) == 0.75
    with pytest.raises(ValueError, match="no labelled row"):
        model.score(X, [-1] * 6)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, set(), 1, 1, 0, 0], "Row 1 of y is an empty candidate set"),
        (MATRIX & (np.arange(6) != 4)[:, None], "Row 4 of y has an empty candidate set"),
        (["a"] * 3 + [None] * 3, "only one class, 'a'"),
        (MATRIX[[0, 1, 1, 0, 1, 1]], "only one class, 0"),
        ([-1, -1, -1, 1, 1, 1], "only one class.*unlabeled=None"),
        ([None] * 6, "no labelled row"),
        ([{0, 1}] * 6, "no labelled row that rules out"),
        ([0, {-1, 1}, 1, 1, 0, 0], "Row 1.*unlabeled=None"),
        ([0, "a", 1, 1, 0, 0], "mixes strings and numbers"),
        ([0, 0.5, 1, 1, 0, 0], "continuous"),
        ([0, np.inf, 1, 1, 0, 0], "infinity"),
        ([0, {"a": 1}, 1, 1, 0, 0], "Unknown label type"),
        (MATRIX * 2, "only True and False"),
        (np.where(MATRIX, 1, np.nan), "only True and False"),
        ([0, 1], "each of 6 rows"),
        ([], "each of 6 rows"),
    ],
)
def test_bad_labels(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(X, y)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (sp.eye(6, k=1), r"symmetric, but graph\[0, 1\] is 1 and graph\[1, 0\] is 0"),
        (lambda X: np.triu(PATH), "symmetric"),
        (sp.csr_array(-PATH), "negative weight"),
        (PATH * np.nan, "graph contains NaN"),
        (PATH[:5, :5], r"shape \(5, 5\), but X has 6 rows"),
    ],
)
def test_bad_graphs(estimator, graph, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(X, Y, graph=graph)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"class_prior": [0.5, 0.3, 0.3]}, "must sum to 1, but it sums to 1.1"),
        ({"class_prior": [1.5, -0.5, 0]}, "negative"),
        ({"class_prior": [0.5, 0.5]}, "y has 3 classes"),
        ({"class_prior": {0: 0.5, 7: 0.5}}, r"classes are \[0, 1, 2\]"),
        ({"class_prior": "balanced"}, "array of numbers"),
        ({"expectation_targets": np.ones((3, 1))}, "together"),
        ({"C": 0}, "C must be"),
        ({"smoothing": np.nan}, "smoothing must be"),
        ({"kernel": "poly"}, "kernel must be one of"),
        ({"bandwidth": "scale"}, "bandwidth must be 'auto'"),
        ({"bandwidth": -1}, "bandwidth must be"),
        ({"n_neighbors": 0}, "n_neighbors must be"),
        ({"n_components": 2.5}, "n_components must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"unlabeled": [0]}, "unlabeled must be"),
    ],
)
def test_bad_settings(estimator, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator(**settings).fit(X, Y)


def test_expectations_must_match_the_rows_and_classes():
    with pytest.raises(ValueError, match="a row for each of 3 classes"):
        GAMEClassifier(expectation_targets=np.ones((2, 1))).fit(X, Y, expectation_features=X)
    with pytest.raises(ValueError, match="has 5 rows"):
        GAMEClassifier(expectation_targets=np.ones(3)).fit(X, Y, expectation_features=X[:5, 0])


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_string_is_no_label(blobs, form, blank):
    X, _, y = blobs
    names = form([["ash", "elm", "oak", blank][label] for label in y])
    model = GAMEClassifier().fit(X, names)
    assert model.classes_.tolist() == ["ash", "elm", "oak"]
    assert_array_equal(model.predict_proba(X), GAMEClassifier().fit(X, y).predict_proba(X))
    with pytest.warns(UserWarning, match="empty string in y is a class"):
        assert blank in GAMEClassifier(unlabeled=None).fit(X, names).classes_
