"""What a fitted Classifier says, on real queries with the real encoder and on made-up rows."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit, softmax
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from scantly import Classifier, Encoder, load
from scantly._classifier.mixture import fit_mixture

pytestmark = pytest.mark.filterwarnings("ignore:The labelled rows do not look")


@pytest.fixture(scope="module")
def model(banking):
    return Classifier().fit(*banking[:2])


def test_it_beats_logistic_regression_and_knows_by_how_much(banking, model):
    texts, y, test_texts, truth = banking
    vectors, test_vectors = (Encoder().transform(t) for t in (texts[:50], test_texts))
    peer = LogisticRegression(C=100).fit(vectors, y[:50]).score(test_vectors, truth)
    accuracy = model.score(test_texts, truth)
    assert accuracy > peer + 0.01
    low, high = model.report_["intervals"]["accuracy"]
    assert low < accuracy < high
    assert model.report_["encoder"] == Encoder(precision="int8").identity.name
    assert model.report_["spreading"]["neighbours"]["duality_gap"] <= 0.01


def test_a_file_records_the_encoder_but_no_text(banking, model, tmp_path):
    model.save(tmp_path / "model")
    assert banking[0][0].encode() not in (tmp_path / "model").read_bytes()
    texts = banking[2][:9]
    assert_array_equal(load(tmp_path / "model").predict_proba(texts), model.predict_proba(texts))


def test_novelty(banking, model):
    strange = ["how long do I boil an egg", "who won the football", "play some jazz"]
    threshold = model.report_["novelty_threshold"]
    assert model.novelty(strange).min() > threshold
    assert (model.novelty(banking[2]) < threshold).mean() > 0.9


def test_explain_and_similar_rows(banking, model):
    text = "The ATM swallowed my card"
    raised, lowered = model.explain(text, "card_swallowed", k=20)
    assert {"atm", "swallowed"} <= set(dict(raised))
    assert any(name.endswith(" head") for name, _ in raised)
    assert all(amount < 0 for _, amount in lowered)
    column = model.classes_.tolist().index("card_swallowed")
    whole, less = logit(
        softmax(model.decision_function([text, "The  swallowed my card"]), 1)[:, column]
    )
    assert dict(raised)["atm"] == pytest.approx(whole - less, abs=1e-3)
    with pytest.raises(ValueError, match="not among"):
        model.explain(text, "weather")
    assert model.similar_rows(banking[0][7], 3)[0] == 7


def test_auto_drops_an_encoder_that_knows_nothing(queries, monkeypatch):
    class Deaf:
        def encode(self, texts):
            return [np.random.default_rng(list(text.encode())).normal(size=8) for text in texts]

    texts, truth = queries
    assert Classifier(encoder=Deaf()).fit(texts[:60], truth[:60]).report_["encoder"]
    monkeypatch.setattr(Classifier, "_encoder_is_optional", lambda self: True)
    assert Classifier(encoder=Deaf()).fit(texts[:60], truth[:60]).report_["encoder"] is None


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_explain_names_the_column_that_decides(form):
    X = np.random.default_rng(0).normal(size=(120, 4))
    model = Classifier().fit(form(X), X[:, 2] > 0)
    raised = model.explain(form([[0.3, -0.3, 1.5, 0.3]]), True).raised
    assert next(name for name, _ in raised if "head" not in name) == "x2"


def test_probabilities_and_sets_hold_on_fresh_rows():
    X, truth = make_blobs(4000, 6, centers=5, cluster_std=6, random_state=0)
    model = Classifier().fit(X[:1000], [*truth[:500], *[None] * 500])
    X, truth = X[1000:], truth[1000:]
    classes, chances = model.predict_top_k(X, 2)
    assert_array_equal(classes[:, 0], model.predict(X))
    assert_allclose(chances[:, 0], model.predict_proba(X).max(axis=1))
    assert chances[:, 0].mean() == pytest.approx((classes[:, 0] == truth).mean(), abs=0.04)
    for coverage in (0.9, 0.97):
        sets = model.predict_set(X, coverage)
        covered = np.mean([label in one for label, one in zip(truth, sets, strict=True)])
        assert covered == pytest.approx(coverage, abs=0.03)
    with pytest.raises(ValueError, match="coverage"):
        model.predict_set(X, 90)


def test_wrong_labels_among_training_rows_and_new_ones(queries):
    texts, truth = queries
    y = [*truth[:90], *[None] * 80, *truth[170:]]
    y[0], y[4], y[171] = "fees", {"card", "transfer"}, "transfer"
    found = Classifier(encoder=None).fit(texts[:170], y[:170]).wrong_labels(texts, y, limit=3)
    assert sorted(one[:3] for one in found) == [
        (0, y[0], "card"),
        (4, y[4], "fees"),
        (171, y[171], "card"),
    ]
    assert all(0.5 < one.score <= 1 for one in found)


def test_many_wrong_labels_are_still_called_wrong(queries):
    texts, truth = queries
    y = np.where(np.arange(180) % 8, truth, np.roll(truth, 1))
    found = Classifier(encoder=None).fit(texts, y).wrong_labels(texts, y)
    flagged, spoilt = {one.row for one in found if one.score > 0.5}, set(range(0, 180, 8))
    assert spoilt <= flagged
    assert len(flagged - spoilt) <= 2


def test_names_alone_on_a_handful_of_rows():
    texts = ["my card is lost", "what is the fee", "how old must I be"]
    names = ["lost card", "fees", "age limit"]
    assert Classifier(vocabulary=names).fit(texts).transduction_.tolist() == names


def test_the_mixture_recovers_the_weights_and_noise_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, 6000, 5))
    labels = (4 * scores[0] + 2 * scores[1] + random.gumbel(size=(6000, 5))).argmax(axis=1)
    labels[:600] = random.integers(0, 5, 600)
    mixture = fit_mixture(scores, np.eye(5, dtype=bool)[labels], np.ones(6000), np.ones(3))
    assert_allclose(mixture.weights, [4, 2, 0], atol=0.35)
    assert mixture.noise == pytest.approx(0.1, abs=0.025)
