import copy
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from generated import topical_texts
from scantly import Tagger, io, metrics


def test_it_learns_and_reports_what_it_did(fitted):
    model, _, _, texts, tags = fitted
    report = json.loads(json.dumps(model.report_))
    assert model.score(texts, tags) > 0.95
    assert report["held_out"]["ndcg_at_5"] == pytest.approx(model.score(texts, tags), abs=0.03)
    assert report["model"] == ("tree" if model.tree else "flat")
    assert {"gaussian", "character_share"} <= {trial["setting"] for trial in report["trials"]}


@pytest.mark.parametrize("k", [1, 5, 149, 500])
@pytest.mark.parametrize("beam", [1, 16])
def test_every_method_ranks_alike(fitted, k, beam):
    model, texts = copy.deepcopy(fitted[0]), [*fitted[3][:50], ""]
    vars(model._members_[0].head)["beam"] = beam
    chances = model.predict_proba(texts)
    tags, scores = model.predict_top_k(texts, k)
    order = np.argsort(-chances, kind="stable")[:, :k]
    assert chances.min() > 0
    assert chances.max() <= 1
    assert_array_equal(tags, model.classes_[order])
    assert_array_equal(scores, np.take_along_axis(model.decision_function(texts), order, axis=1))


@pytest.mark.parametrize(
    ("threshold", "top_k"), [("auto", None), (0.5, 1), (None, 3), (1e-9, None)]
)
def test_predict_by_threshold_top_k_or_both(fitted, threshold, top_k):
    model, texts = copy.copy(fitted[0]).set_params(threshold=threshold, top_k=top_k), fitted[3][:40]
    cut = model.threshold_ if threshold == "auto" else threshold or 0
    tags, chances = model.predict_top_k(texts, 150)
    expected = [
        row[passed][:top_k].tolist() for row, passed in zip(tags, chances >= cut, strict=True)
    ]
    assert model.predict(texts) == expected


@pytest.mark.parametrize("text", ["", "  ?! ", "zzzz qqqq", None])
def test_empty_or_unknown_text_gets_the_commonest_tags_with_low_chances(fitted, text):
    model = fitted[0]
    tags, chances = model.predict_top_k([text], 3)
    assert (
        tags[0].tolist()
        == model.classes_[np.argsort(-model.tag_counts_, kind="stable")[:3]].tolist()
    )
    assert chances.max() < 0.15


def test_explain_names_the_words_of_the_tag(fitted):
    text = "topic3word0 topic3word1 topic9word2 filler1 unknown"
    raised, lowered = fitted[0].explain(text, "tag003", k=2)
    assert {word for word, _ in raised} == {"topic3word0", "topic3word1"}
    assert all(amount < 0 for _, amount in lowered)
    with pytest.raises(ValueError, match="no tag 'nope'"):
        fitted[0].explain(text, "nope")


def thinned(tags, share):
    random = np.random.default_rng(0)
    return [[tag for tag in row if random.random() >= share] for row in tags]


@pytest.mark.parametrize("tree", [False, True])
def test_hidden_tags_are_found_in_training_rows_and_new_ones(tree):
    texts, tags = topical_texts(1500, 70)
    given = thinned(tags, 0.4)
    model = Tagger(tree=tree).fit(texts[:1000], given[:1000])
    for rows in (slice(1000), slice(1000, None)):
        found = model.missing_tags(texts[rows], given[rows], limit=200)
        assert np.mean([tag in tags[rows][row] for row, tag, _ in found]) > 0.95
        assert not any(tag in given[rows][row] for row, tag, _ in found)
        assert [record.score for record in found] == sorted((r.score for r in found), reverse=True)
    rejected = [*found[:5], (found[5].row, found[5].tag), (0, "no such tag")]
    assert model.missing_tags(texts[rows], given[rows], 10, rejected) == found[6:16]


def test_a_tag_that_only_other_tags_reveal_is_suggested():
    random = np.random.default_rng(0)
    tags = [[f"city{i}", f"country{i}"] for i in random.integers(40, size=800)]
    X = random.normal(size=(800, 5))
    [best] = Tagger().fit(X, tags).missing_tags(X[:1], [["city7"]], limit=1)
    assert best.tag == "country7"


def test_chances_are_calibrated_and_top_out_where_tags_are_omitted():
    texts, tags = topical_texts(4000, 20)
    given = thinned(tags, 0.5)
    model = Tagger().fit(texts[:3000], given[:3000])
    chances = model.predict_proba(texts[3000:])
    truth = np.array([[tag in row for tag in model.classes_] for row in given[3000:]])
    assert 0.4 < np.quantile(chances.max(axis=1), 0.9) < 0.65
    assert truth[chances > 0.3].mean() == pytest.approx(chances[chances > 0.3].mean(), abs=0.04)
    assert truth.sum() == pytest.approx(chances.sum(), rel=0.08)


@pytest.mark.parametrize("tree", [False, True])
def test_favouring_rare_tags_reranks_by_inverse_propensity(tree):
    texts, tags = topical_texts(600, 70)
    model = Tagger(favor="rare_tags", threshold=0.01, tree=tree).fit(texts, tags)
    chances = model.predict_proba(texts[:20])
    gains = metrics.inverse_propensity(model.tag_counts_, 600)
    assert_allclose(model.decision_function(texts[:20]), chances * gains, rtol=1e-5)
    assert [sorted(row) for row in model.predict(texts[:20])] == [
        model.classes_[row >= 0.01].tolist() for row in chances
    ]


def test_bibtex_quality(data_dir):
    train, test = (io.read(data_dir / f"bibtex/bibtex-{part}.arff") for part in ("train", "test"))
    assert Tagger().fit(train.X, train.tags).score(test.X, test.tags) > 0.648
