"""What GAMEClassifierCV chooses, and what it reports."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold

from scantly import GAMEClassifier, GAMEClassifierCV, labelers
from scantly._game.choice import choose
from scantly._game.graph import neighbor_graph
from scantly._game.randomness import clustering_score
from scantly._support.runtime import Job


def test_it_trusts_a_good_graph():
    X, truth = make_moons(400, noise=0.07, random_state=0)
    y = labelers.random(X, truth, 20, random_state=0)
    model = GAMEClassifierCV().fit(X, y)
    report = json.loads(json.dumps(model.report_, allow_nan=False))
    assert report == model.report_
    assert (report["chosen"], report["labels_look_random"]) == ("graph", True)
    assert report["held_out_accuracy"] == max(report["tried"].values())
    assert set(report["tried"]) == {"graph", "refined", "pessimistic", "supervised"}
    assert report["rows"] == {"labeled": 20, "ambiguous": 0, "unlabeled": 380}
    assert "20 held-out labels" in report["reason"]
    scores = model.decision_function(X) * report["temperature"]
    assert_allclose(scores, GAMEClassifier().fit(X, y).decision_function(X), atol=1e-9)


def test_it_drops_a_graph_that_says_nothing_of_the_classes(blobs):
    X, truth, _ = blobs
    y = labelers.random(X, truth, 24, random_state=0)
    # Each row is tied to rows of the other classes only.
    graph = (truth[:, None] != truth) * (np.abs(np.subtract.outer(*[np.arange(120)] * 2)) < 4) / 4
    model = GAMEClassifierCV(kernel="linear", tol=1e-8, random_state=0).fit(X, y, graph=graph)
    padded = np.column_stack([X, np.ones(len(X))])
    plain = LogisticRegression(C=10, fit_intercept=False, tol=1e-8).fit(padded[y >= 0], y[y >= 0])
    assert model.report_["chosen"] == "supervised"
    uncalibrated = softmax(model.decision_function(X) * model.report_["temperature"], axis=1)
    assert_allclose(uncalibrated, plain.predict_proba(padded), atol=1e-3)
    assert_allclose(model.label_distributions_[y < 0], model.predict_proba(X)[y < 0])


def test_labels_from_one_corner_are_noticed_and_met_with_pessimism():
    X, truth = make_moons(400, noise=0.1, random_state=0)
    y = np.where(np.abs(X[:, 0] - 0.5) > 1.25, truth, -1)
    with pytest.warns(UserWarning, match="do not look randomly chosen"):
        report = GAMEClassifierCV().fit(X, y).report_
    assert (report["chosen"], report["labels_look_random"]) == ("pessimistic", False)
    assert "cluster" in report["reason"]


def test_equal_numbers_of_labels_for_unequal_classes_are_not_a_bias():
    X, truth = make_blobs([600, 40, 40], centers=[[0, 0], [7, 0], [0, 7]], random_state=0)
    y = np.full(len(X), -1)
    for label in range(3):
        y[np.flatnonzero(truth == label)[:15]] = label
    assert clustering_score(neighbor_graph(X, 10, Job(1)), y >= 0, np.zeros(len(X)), 0) > 3
    assert GAMEClassifierCV().fit(X, y).report_["labels_look_random"]


def test_the_clustering_score_is_standard_under_random_labels():
    X, truth = load_digits(return_X_y=True)
    graph, random = neighbor_graph(X[:400].copy(), 10, Job(1)), np.random.default_rng(0)
    scores = [
        clustering_score(graph, random.random(400) < 0.2, truth[:400] % 2, seed)
        for seed in range(60)
    ]
    assert abs(np.mean(scores)) < 0.4
    assert 0.7 < np.std(scores) < 1.3


def test_one_label_a_class(blobs):
    X, truth, _ = blobs
    model = GAMEClassifierCV().fit(X, labelers.random(X, truth, 3, random_state=0))
    assert (model.report_["chosen"], model.report_["held_out_accuracy"]) == ("graph", None)
    assert "too few" in model.report_["reason"]
    assert model.score(X, truth) > 0.8


def test_a_class_with_one_label_is_never_held_out(blobs):
    X, _, y = blobs
    y[np.flatnonzero(y == 2)[1:]] = -1
    assert GAMEClassifierCV().fit(X, y).report_["held_out_rows"] == np.isin(y, [0, 1]).sum()


def test_full_labels_and_candidate_sets(blobs):
    X, truth, _ = blobs
    full = GAMEClassifierCV().fit(X, truth).report_
    assert (full["chosen"], full["labels_look_random"]) == ("supervised", None)
    assert 0.9 < full["held_out_accuracy"] < 1
    model = GAMEClassifierCV().fit(X, labelers.lazy(X, truth))
    assert model.report_["rows"] == {"labeled": 60, "ambiguous": 60, "unlabeled": 0}
    assert model.score(X, truth) > 0.9


def test_given_splits(blobs):
    X, _, y = blobs
    for cv, rows in [
        (KFold(4), 15),
        (StratifiedKFold(2), 15),
        ([([], range(60))], (y[:60] >= 0).sum()),
    ]:
        assert GAMEClassifierCV(cv=cv, random_state=0).fit(X, y).report_["held_out_rows"] == rows
    with pytest.raises(ValueError, match="cv must be at least 2"):
        GAMEClassifierCV(cv=1).fit(X, y)


@pytest.mark.parametrize(
    ("right", "clustering", "n_classes", "ambiguous", "expected"),
    [
        ((80, 80, 80), 0.0, 2, False, "graph"),
        ((80, 81, 70), 0.0, 2, False, "supervised"),
        ((80, 70, 82), 0.0, 2, False, "graph"),
        ((80, 70, 90), 0.0, 2, False, "pessimistic"),
        ((82, 70, 80), 5.0, 2, False, "pessimistic"),
        ((70, 90, 70), 5.0, 2, False, "supervised"),
        ((80, 82, 82), 5.0, 3, False, "graph"),
        ((80, 81, 70), None, 3, True, "graph"),
        ((80, 83, 70), None, 3, True, "supervised"),
    ],
)
def test_the_rule(right, clustering, n_classes, ambiguous, expected):
    names = ("graph", "supervised", "pessimistic")
    hits = {name: np.arange(100) < count for name, count in zip(names, right, strict=True)}
    chosen, reason = choose(hits, clustering, n_classes, ambiguous)
    assert chosen == expected
    assert f"{expected} fit" in reason
