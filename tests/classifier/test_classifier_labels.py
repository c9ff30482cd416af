"""Scant, odd and wrong labels give a sound model or a clear error."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold

from scantly import Classifier
from scantly._classifier import examples
from scantly._features.block import Rows
from scantly._support.runtime import Job

pytestmark = pytest.mark.filterwarnings("ignore:The labelled rows do not look")


def words(**settings):
    return Classifier(encoder=None, **settings)


def first(n, truth):
    return [*truth[:n], *[None] * (len(truth) - n)]


def test_one_label_a_class_and_meaningless_names(queries):
    texts, truth = queries
    codes = np.char.add("c", np.unique(truth, return_inverse=True)[1].astype(str))
    model = words().fit(texts, first(3, codes))
    alone = words().fit(texts[:3], codes[:3])
    assert model.score(texts, codes) > max(0.75, alone.score(texts, codes) + 0.1)
    assert not model.report_["chosen"]["use_names"]
    assert model.report_["held_out"] == {}
    assert "unknown" in model.report_["caution"]
    with pytest.warns(UserWarning, match="0 held-out labels"):
        assert sorted(model.predict_set(texts[:1])[0]) == ["c0", "c1", "c2"]


def test_counted_words_favour_no_class_for_its_size(queries):
    texts, truth = queries
    kept = np.flatnonzero((truth == "card") | (np.arange(len(truth)) < 45))
    texts = [texts[row] for row in kept]
    model = words(random_state=0).fit(texts, first(9, truth[kept]))
    [head] = [member.head for member in model._members_ if member.name == "word counts"]
    scores = head.scores(model._pool_.inputs(Rows.of([[*texts, ""]]), Job(1)), Job(1))
    assert np.mean(model.classes_[scores[:-1].argmax(axis=1)] == truth[kept]) > 0.95
    assert_allclose(scores[:-1].mean(axis=0), 0, atol=0.02)
    assert not scores[-1].any()


def test_a_vocabulary_stands_in_for_labels(queries):
    texts, truth = queries
    vocabulary = {"card": "lost pin", "fees": "cost or charge", "transfer": "send a payment"}
    assert words(vocabulary=vocabulary).fit(texts).score(texts, truth) > 0.9
    y = [None if label == "fees" else label for label in first(15, truth)]
    model = words(vocabulary=vocabulary).fit(texts, y)
    assert (model.transduction_[truth == "fees"] == "fees").mean() > 0.6


def test_a_class_of_which_nothing_is_known(queries):
    texts, truth = queries
    with pytest.warns(UserWarning, match="Nothing is known of 1 class, such as 'x1'"):
        model = words(vocabulary=["card", "fees", "transfer", "x1"]).fit(texts, first(30, truth))
    assert model.predict_proba(texts)[:, 3].max() < 0.2
    assert model.score(texts, truth) > 0.95


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, ["a", "a", None], "only one class, 'a'"),
        ({}, [None] * 3, "no labelled row"),
        ({}, [1, -1, 1], "pass unlabeled=None"),
        ({}, None, "vocabulary="),
        ({}, ["a", "b"], "each of 3 rows"),
        ({"vocabulary": ["c1", "c2"]}, None, "says what they mean"),
        ({"vocabulary": ["ant", "bee"]}, np.ones((3, 2), bool), "name its classes"),
        ({"class_prior": [0.5, 0.6]}, ["a", "b", None], "sum to 1"),
        ({"cv": 1}, ["a", "b", None], "cv must be at least 2"),
    ],
)
def test_what_cannot_be_learnt(settings, y, message):
    with pytest.raises(ValueError, match=message):
        words(**settings).fit(["one", "two", "three"], y)


def test_copies_with_different_labels_share_their_chances(queries):
    texts, truth = queries
    X, y = texts[:60] + ["hello there"] * 4, [*truth[:60], "card", "card", "fees", "fees"]
    model = words().fit(X, y)
    card, fees, transfer = model.predict_proba(["Hello  there"])[0]
    assert min(card, fees) > max(0.2, 3 * transfer)
    assert model.transduction_.tolist() == y


def test_empty_and_equal_rows():
    for X in (["", " ", None, "?"], np.ones((4, 2)), np.full((4, 2), np.nan)):
        chances = words().fit(X, [0, 1, 0, None]).predict_proba(X)
        assert_allclose(chances.sum(axis=1), 1)
        assert chances.min() > 0.01


def test_very_unequal_classes():
    X, truth = make_blobs([900, 80, 20], 4, cluster_std=2.5, random_state=0)
    model = Classifier().fit(X, first(150, truth))
    peer = LogisticRegression().fit(X[:150], truth[:150])
    for rows in (truth >= 0, truth == 2):
        assert model.score(X[rows], truth[rows]) > peer.score(X[rows], truth[rows])
    assert (model.predict(X)[truth == 2] == 2).mean() > 0.7
    assert_allclose(model.predict_proba(X).mean(axis=0), [0.9, 0.08, 0.02], atol=0.03)


def test_known_proportions_correct_a_designed_sample():
    X, truth = make_blobs([540, 60], centers=[[0, 0], [1.5, 0]], shuffle=False, random_state=0)
    y = np.full(600, -1)
    y[:15], y[-15:] = 0, 1
    plain, told = (Classifier(class_prior=p).fit(X, y) for p in (None, {0: 0.9, 1: 0.1}))
    assert told.predict_proba(X)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    assert told.score(X, truth) > plain.score(X, truth) + 0.08


def test_candidate_sets_alone_are_enough():
    X, truth = make_blobs(240, 5, centers=6, cluster_std=2, random_state=0)
    others = (truth + np.random.default_rng(0).integers(1, 6, 240)) % 6
    model = Classifier().fit(X, list(map(set, zip(truth, others, strict=True))))
    assert (model.transduction_ == truth).mean() > 0.97
    assert "Any candidate counts" in model.report_["caution"]


def test_held_out_rows_turn_the_graph_on_and_off():
    # From 8 labels every head often gets all of them right, and nothing speaks for the graph.
    X, truth = make_moons(400, noise=0.04, random_state=0)
    assert Classifier().fit(X, first(16, truth)).score(X, truth) > 0.98

    # The clusters cut across the classes, which one quiet direction decides.
    random = np.random.default_rng(0)
    X = make_blobs(400, 12, centers=40, cluster_std=0.2, random_state=0)[0]
    X = np.column_stack([X, X[:, 0] + random.normal(0, 0.5, 400)])
    truth = X[:, -1] > X[:, 0]
    model = Classifier().fit(X, first(150, truth))
    weights = {name: head["weight"] for name, head in model.report_["heads"].items()}
    assert weights["neighbours"] + weights["chains of neighbours"] < 0.3 * sum(weights.values())
    assert model.score(X, truth) > 0.75


def test_noise_and_its_copies_promise_nothing():
    random, figures = np.random.default_rng(0), []
    for _ in range(6):
        X, y = random.normal(size=(60, 8)), random.integers(0, 2, 60)
        model = Classifier().fit(np.vstack([X, X, X + 9]), [*y, *y, *[None] * 60])
        sureness = model.predict_proba(random.normal(size=(200, 8))).max(axis=1).mean()
        figures.append([model.report_["held_out"]["accuracy"], sureness])
    accuracy, sureness = np.mean(figures, axis=0)
    assert accuracy < 0.56
    assert sureness < 0.6


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_are_hidden_together(cv):
    X, groups = make_blobs(200, 6, centers=40, cluster_std=0.05, random_state=0)
    y = np.random.default_rng(0).integers(0, 4, 40)[groups]
    assert Classifier(cv=StratifiedKFold(3)).fit(X, y).report_["held_out"]["accuracy"] > 0.95
    assert Classifier(cv=cv).fit(X, y, groups=groups).report_["held_out"]["accuracy"] < 0.45


@pytest.mark.filterwarnings("default")
def test_labels_from_one_corner_are_warned_of():
    X, truth = make_moons(400, noise=0.1, random_state=0)
    y = np.where((np.abs(X[:, 0] - 0.5) > 1.4), truth, -1)
    with pytest.warns(UserWarning, match="do not look randomly chosen") as caught:
        model = Classifier().fit(X, y)
    assert caught[0].filename == __file__
    assert "cluster" in model.report_["caution"]


@pytest.mark.parametrize("n_labels", [30, 120])
def test_rows_beyond_the_graphs_room_are_predicted(queries, monkeypatch, n_labels):
    monkeypatch.setattr(examples, "_MOST_ROWS", 80)
    monkeypatch.setattr(examples, "_FEWEST_ROWS", 80)
    texts, truth = queries
    model = words().fit(texts, first(n_labels, truth))
    assert len(model._pool_.rows) == 80
    assert_array_equal(model.transduction_[n_labels:], model.predict(texts[n_labels:]))
    assert (model.transduction_ == truth).mean() > 0.95
