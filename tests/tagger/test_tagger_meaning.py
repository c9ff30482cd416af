"""The encoder, the vocabulary and the heads that they bring."""

import json
import pickle
import socket
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from encoder.toy_encoder import write_model
from generated import topical_texts
from scantly import Encoder, Tagger, io, load, metrics
from scantly._features import sentences
from scantly._labels.vocabulary import Vocabulary


def direction(word):
    seed = int.from_bytes(sha256(word.encode()).digest()[:4])
    return np.random.default_rng(seed).normal(size=48)


class Topical:
    """Knows that every "topic3word…" means what "topic3" does."""

    def encode(self, texts):
        words = [[word.split("word")[0].strip(":") for word in text.split()] for text in texts]
        return np.array([sum(map(direction, row), np.zeros(48) + 1e-3) for row in words])


class Senseless:
    def encode(self, texts):
        return np.array([direction(text) for text in texts])


def described(n_tags):
    return {f"tag{tag:03d}": f"topic{tag}" for tag in range(n_tags)}


def heads(model):
    return [head["name"] for head in model.report_["heads"]]


@pytest.fixture(scope="module")
def rows():
    """Each word is rare, so that words alone learn little from 40 rows."""
    texts, tags = topical_texts(340, 12, words_per_tag=300)
    return texts[:40], tags[:40], texts[40:], tags[40:]


@pytest.fixture(scope="module")
def model(rows):
    return Tagger(encoder=Topical(), vocabulary=described(12)).fit(*rows[:2])


def test_meaning_beats_words_on_few_rows(rows, model):
    assert heads(model) == ["words", "meaning", "name", "literal"]
    assert sum(head["share"] for head in model.report_["heads"]) == pytest.approx(1)
    assert model.score(*rows[2:]) > 0.9
    # Spelt as nonsense, the words of a topic share no 4-grams either.
    spelt = [
        [" ".join(sha256(w.encode()).hexdigest()[:9] for w in x.split()) for x in rows[at]]
        for at in (0, 2)
    ]
    assert Tagger().fit(spelt[0], rows[1]).score(spelt[1], rows[3]) < 0.7


@pytest.mark.parametrize("settings", [{}, {"tree": True}, {"kernel": False}], ids=str)
def test_a_tag_that_no_row_has_is_predicted(rows, settings):
    texts, tags = zip(
        *((x, y) for x, y in zip(*rows[:2], strict=True) if "tag002" not in y), strict=True
    )
    model = Tagger(encoder=Topical(), vocabulary=described(12), **settings).fit(list(texts), tags)
    assert model.tag_counts_[2] == 0
    text = "topic2word1 topic2word2 topic2word3 filler1"
    assert model.predict_top_k([text], 1)[0][0, 0] == "tag002"
    assert model.missing_tags([text], [[]], 1)[0][:2] == (0, "tag002")


@pytest.mark.parametrize("given", ["none", "empty", "no rows"])
def test_names_alone_tag_rows(rows, given):
    X, y = {"none": (rows[0], None), "empty": (rows[0], [[]] * 40), "no rows": ([], [])}[given]
    model = Tagger(encoder=Topical(), vocabulary=described(12)).fit(X, y)
    assert model.score(*rows[2:]) > 0.85
    assert model.report_["held_out"] is None
    assert model.missing_tags(rows[2], [[]] * 300, 5)[0].tag in model.classes_


def test_without_an_encoder_the_names_own_words_match(monkeypatch, tmp_path):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it opened a connection"))
    names = {"food-safety": None, "bread_baking": None, "eggs": None, "urn:17": "Sharp knives"}
    texts = ["Is this food safe? Safety first", "I bake breads", "One egg", "sharpening KNIVES"]
    Tagger(vocabulary=names).fit(texts, None).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.predict([*texts, "", "nothing"]) == [*([name] for name in names), [], []]
    assert dict(model.explain("One egg", "eggs").raised).keys() == {"literal head"}


def test_names_are_read_as_words_and_codes_are_not():
    labels = {"card_not-working": "", "c12": "", "http://x.org/7": "Maps", "cashBack": "Money back"}
    vocabulary = Vocabulary.of(labels, np.zeros(0, object))
    assert vocabulary.sentences() == ["", "card not working", "cash Back: Money back", "Maps"]
    assert vocabulary.names() == ["", "card not working", "cash Back", "Maps"]


def test_a_tag_that_the_vocabulary_lacks_is_added(rows):
    with pytest.warns(UserWarning, match="vocabulary lacks .* 'tag001'"):
        model = Tagger(vocabulary=["tag000", "other"]).fit(*rows[:2])
    assert {"other", "tag000", "tag001"} <= set(model.classes_)


def test_a_frame_of_flags_gains_the_vocabularys_columns():
    texts, flags = (
        ["red apple", "green pear"] * 5,
        pd.DataFrame({"pear": [0, 1] * 5, "apple": [1, 0] * 5}),
    )
    with pytest.warns(UserWarning, match="too few"):
        model = Tagger(vocabulary=["apple", "pear", "plum"]).fit(texts, flags)
    assert model.predict(["green pear"]).to_dict("records") == [{"pear": 1, "apple": 0, "plum": 0}]


@pytest.mark.parametrize(
    ("settings", "X", "y", "cause"),
    [
        ({"vocabulary": "tags.txt"}, ["a"], None, "read_vocabulary"),
        ({"vocabulary": []}, ["a"], None, "at least one label"),
        ({"vocabulary": {"a": 3}}, ["a"], None, "description of 'a'"),
        ({"vocabulary": [1, 2]}, ["a"], None, "only by their names"),
        ({"vocabulary": ["a", "b"]}, [[1.0]], None, "needs text"),
        ({"vocabulary": ["b", "a"]}, ["a"], [[1, 0]], "sorted order"),
        ({"encoder": Topical()}, [[1.0]], [["a"]], "no column of text"),
        ({"encoder": 3}, ["a"], [["a"]], "encoder must be"),
        ({"kernel": "rbf"}, ["a"], [["a"]], "kernel must be"),
        ({}, ["a"], None, "y is None"),
    ],
)
def test_bad_arguments_are_refused(settings, X, y, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Tagger(**settings).fit(X, y)


def test_auto_is_dropped_where_it_hurts_and_a_named_encoder_is_not(monkeypatch):
    resolve = sentences.resolve
    monkeypatch.setattr(sentences, "resolve", lambda _, *others: resolve(Senseless(), *others))
    texts, tags = topical_texts(80)
    tags = [[f"the {tag}" for tag in row] for row in tags]
    plain = Tagger().fit(texts[:40], tags[:40]).score(texts[40:], tags[40:])
    auto = Tagger(encoder="auto").fit(texts[:40], tags[:40])
    assert auto.score(texts[40:], tags[40:]) > plain - 0.02
    assert (auto.report_["encoder"] is None) == ("meaning" not in heads(auto))
    assert "meaning" in heads(Tagger(encoder=Senseless()).fit(texts[:40], tags[:40]))


def test_the_kernel_head_learns_what_no_line_can():
    X = np.random.default_rng(0).normal(size=(600, 2))
    tags = [["same" if a * b > 0 else "other"] for a, b in X]
    scores = [
        Tagger(kernel=on).fit(X[:400], tags[:400]).score(X[400:], tags[400:])
        for on in (False, True)
    ]
    assert scores[0] < 0.88 < 0.97 < scores[1]


def test_explain_gives_each_heads_share(model):
    raised, _ = model.explain("topic1word900 topic1word901", "tag001")
    assert {"meaning head", "name head"} & dict(raised).keys()
    assert not dict(model.explain("topic1word900 topic1word901", "tag005").raised).get("name head")


def test_similar_rows_are_the_nearest_by_cosine(rows):
    weights = np.arange(40) % 4 > 0
    model = Tagger(encoder=Topical()).fit(*rows[:2], sample_weight=weights)
    vectors = Topical().encode([*rows[0], rows[2][0]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    mean = vectors[:-1][weights].mean(axis=0)
    by_chance = (1 - mean @ mean) / (weights.sum() - 1)
    vectors -= mean * (1 - by_chance / (mean @ mean))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argsort(-np.where(weights, vectors[:-1] @ vectors[-1], -2))
    assert model.similar_rows(rows[2][0], k=4) == nearest[:4].tolist()
    assert len(model.similar_rows("", k=99)) == 30
    with pytest.raises(ValueError, match="kernel=True"):
        Tagger().fit(*rows[:2]).similar_rows("a text")


def test_an_object_must_be_given_again_after_loading(rows, model, tmp_path):
    model.save(tmp_path / "model")
    assert rows[0][0].encode() not in (tmp_path / "model").read_bytes()
    with pytest.raises(OSError, match=r"load\(path, encoder="):
        load(tmp_path / "model").predict(rows[2])
    with pytest.raises(ValueError, match="other weights"):
        load(tmp_path / "model", encoder=Senseless())
    loaded = load(tmp_path / "model", encoder=Topical())
    for copy in (loaded, pickle.loads(pickle.dumps(loaded)), clone(model).fit(*rows[:2])):
        assert_array_equal(copy.predict_proba(rows[2]), model.predict_proba(rows[2]))


def test_a_file_finds_its_encoders_folder_or_is_told_where(rows, tmp_path):
    folder = write_model(tmp_path / "toy")
    model = Tagger(encoder=Encoder(folder, cache=False)).fit(*rows[:2])
    model.save(tmp_path / "model")
    expected = model.predict_proba(rows[2][:5])
    assert_allclose(load(tmp_path / "model").predict_proba(rows[2][:5]), expected, atol=1e-6)
    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(OSError, match=r"load\(path, encoder="):
        load(tmp_path / "model").predict(rows[2])
    found = load(tmp_path / "model", encoder=moved).predict_proba(rows[2][:5])
    assert_allclose(found, expected, atol=1e-6)


def test_the_default_encoder_on_real_requests(data_dir):
    folder = data_dir / "nlupp-banking"
    records = list(map(json.loads, (folder / "rows.jsonl").read_text("utf-8").splitlines()))
    train, test = [r for r in records if r["fold"] < 2], [r for r in records if r["fold"] == 2]
    model = Tagger(encoder="auto", vocabulary=io.read_vocabulary(folder / "vocabulary.csv"))
    model.fit([r["text"] for r in train], [r["tags"] for r in train])
    assert "MiniLM" in model.report_["encoder"]
    ranking = model.predict_top_k([r["text"] for r in test])
    assert metrics.ndcg_at_k([r["tags"] for r in test], ranking) > 0.86
    assert np.isfinite(model.predict_proba(["", "新しいカード", "card " * 20_000])).all()


@pytest.mark.parametrize("n_untagged", [0, 300])
def test_with_no_tagged_row_the_best_tag_is_about_as_sure_as_it_is_right(data_dir, n_untagged):
    data = io.read(data_dir / "cooking" / "cooking.stackexchange.txt")
    texts, tags = list(data.X)[:300], list(data.tags)[:300]
    model = Tagger(encoder="auto", vocabulary=list(data.tag_names))
    best, chances = model.fit(texts[:n_untagged], [[]] * n_untagged).predict_top_k(texts, 1)
    right = [tag in own for [tag], own in zip(best, tags, strict=True)]
    assert chances.mean() == pytest.approx(np.mean(right), abs=0.1)
