"""What Tagger and Classifier promise alike."""

import pickle
import tracemalloc
from contextlib import contextmanager
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import scantly
from generated import topical_texts
from scantly import Classifier, Review, Tagger, load

pytestmark = pytest.mark.filterwarnings("ignore:The labelled rows do not look")

RANDOM = np.random.default_rng(0)
TOPICS = RANDOM.integers(4, size=240)
TEXTS = [
    " ".join([*(f"t{topic}w{n}" for n in RANDOM.integers(8, size=3)), f"any{RANDOM.integers(9)}"])
    for topic in TOPICS
]
TRUTH = [f"c{topic}" for topic in TOPICS]
GIVEN = [*TRUTH[:80], *[None] * 160]


class Letters:
    """An encoder that notes what it is asked to read."""

    def __init__(self):
        self.read = []

    def encode(self, texts):
        self.read += texts
        return [
            [text.count(mark) + 0.1 for mark in ("t0", "t1", "t2", "t3", "z")] for text in texts
        ]


@pytest.fixture(params=["tag", "classify"])
def fit(request):
    """Fits either front door on rows of which only those with a label count as seen."""

    def fitted(X, y, rejected=None, **settings):
        settings = {"encoder": None} | settings
        if request.param == "classify":
            return Classifier(**settings).fit(X, y, rejected=rejected)
        labels = y.to_pylist() if hasattr(y, "to_pylist") else y
        pairs = zip(labels, rejected or [()] * len(y), strict=True)
        seen = [isinstance(label, str) or bool(wrong) for label, wrong in pairs]
        return Tagger(**settings).fit(X, y, seen, rejected=rejected)

    return fitted


def test_a_rejected_label_is_never_given_again_and_counts_against_like_rows(fit, tmp_path):
    X = [*TEXTS, *(f"t0w0 t0w1 odd rare{n % 3} n{n}" for n in range(9))]
    y, like = [*GIVEN, *[None] * 9], ["t0w0 t0w1 odd rare1"]
    plain, told = fit(X, y), fit(X, y, [[]] * 240 + [["c0", "no such label"]] * 9)
    told.save(tmp_path / "model")
    for model in (told, load(tmp_path / "model")):
        assert not model.predict_proba([X[-1], X[-2].upper()])[:, 0].any()
        assert (model.assess(X[-9:]).labels[:, 0] != 0).all()
    assert plain.predict_proba(like)[0, 0] > 0.5
    assert told.predict_proba(like)[0, 0] < 0.7 * plain.predict_proba(like)[0, 0]


def test_a_label_cannot_be_both_given_and_rejected(fit):
    with pytest.raises(ValueError, match=r"Row 0 has the \w+ 'c\d' both in y and in rejected"):
        fit(TEXTS, GIVEN, [[TRUTH[0]]] + [[]] * 239)


def test_rejections_do_not_test_a_classifier_unless_one_class_is_left():
    classes = {"c0", "c1", "c2", "c3"}
    rejected = [set()] * 80 + [{min(classes - {true})} for true in TRUTH[80:]]
    rejected[100], rejected[101] = classes - {TRUTH[100]}, classes
    model = Classifier(encoder=None).fit(TEXTS, GIVEN, rejected=rejected)
    assert model.out_of_fold().rows.tolist() == [*range(80), 100]
    assert model.report_["rows"] == {"labeled": 81, "ambiguous": 0, "unlabeled": 159}
    assert_allclose(model.predict_proba(TEXTS).sum(axis=1), 1)
    assert np.isfinite(model.decision_function(TEXTS)).all()
    assert model.assess(TEXTS[100:102]).counts.tolist() == [1, 0]
    assert not set(model.predict_set(TEXTS[90:91], 0.95)[0]) & rejected[90]


def test_a_review_follows_the_same_rule():
    review = Review(TEXTS, GIVEN, task="classify", encoder=None)
    review.answer(100, reject=TRUTH[100])
    assert review.model.predict(TEXTS[100:101])[0] != TRUTH[100]
    assert 100 not in review.model.out_of_fold().rows


def test_held_out_chances_do_not_know_their_own_labels(fit):
    noise = [f"c{n}" for n in np.random.default_rng(1).integers(4, size=80)]
    for y, low, high in [(TRUTH[:80], 0.9, 1), (noise, 0, 0.45)]:
        model = fit([f"{text} own{n}" for n, text in enumerate(TEXTS)], [*y, *[None] * 160])
        rows, labels, chances = model.out_of_fold()
        assert rows.tolist() == list(range(80))
        assert (np.diff(chances) <= 0).all()
        assert low <= np.mean(model.classes_[labels[:, 0]] == y) <= high
    with pytest.raises(ValueError, match="fitted in this process"):
        pickle.loads(pickle.dumps(model)).out_of_fold()


def test_an_assessment_agrees_with_the_other_methods(fit):
    model, X = fit(TEXTS, GIVEN), [*TEXTS[80:], "t1w1 t2w2 new"]
    labels, chances, counts, novelty = model.assess(X, 3)
    expected = model.predict_proba(X)
    assert_allclose(chances, np.take_along_axis(expected, labels, 1), atol=0.02)
    assert_allclose(novelty, model.novelty(X), atol=0.02)
    chosen = [model.classes_[row[:n]].tolist() for row, n in zip(labels, counts, strict=True)]
    assert chosen == [np.ravel(row).tolist() for row in model.predict(X)]


def test_a_classifier_reads_each_of_its_rows_once():
    model = Classifier(encoder=(encoder := Letters())).fit(TEXTS, GIVEN)
    model.assess(TEXTS)
    model.wrong_labels(TEXTS, GIVEN)
    assert max(map(encoder.read.count, TEXTS)) == 1


@pytest.mark.parametrize("kernel", [False, True])
def test_a_tagger_knows_rows_that_fit_no_tag(kernel):
    texts, tags = topical_texts(600)
    model = Tagger(kernel=kernel).fit(texts[:400], tags[:400])
    strange = [f"filler{n % 5} filler{n % 7} unheard{n} of" for n in range(50)]
    usual, odd = model.novelty(texts[400:]), model.novelty(strange)
    assert roc_auc_score([0] * 200 + [1] * 50, np.append(usual, odd)) > 0.97
    assert np.mean(usual > model.report_["novelty_threshold"]) < 0.12
    assert np.mean(odd > model.report_["novelty_threshold"]) > 0.9


@pytest.mark.parametrize("estimator", [Tagger, Classifier])
def test_what_only_one_unlabelled_row_has_is_not_kept(estimator, tmp_path):
    texts, desks = TEXTS.copy(), ["front", "back"] * 120
    texts[200], desks[200] = f"qzxjvkw {texts[200]}", "wkvjxzq"
    texts[5], desks[5] = f"{texts[5]} labelledonce", "attic"
    settings = {"kernel": True} if estimator is Tagger else {}
    model = estimator(encoder=None, **settings).fit({"text": texts, "desk": desks}, GIVEN)
    model.save(tmp_path / "model")
    for content in ((tmp_path / "model").read_bytes(), pickle.dumps(model)):
        assert not any(piece in content for piece in (b"qzxj", b"jvkw", b"wkvjxzq"))
        assert b"labelledonce" in content
        assert b"attic" in content


@contextmanager
def under_megabytes(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit * 1e6
    finally:
        tracemalloc.stop()


def test_one_long_label_does_not_multiply_memory(fit):
    X, y = TEXTS * 8, ["y" * 32_000, *GIVEN[1:], *TRUTH * 7]
    with under_megabytes(40):
        model = fit(X, y)
        assert len(model.predict_top_k(X, 3)[0]) == len(X)
    assert y[0] in model.classes_.tolist()


def test_one_high_sparse_index_does_not_multiply_memory(fit, tmp_path):
    columns = np.column_stack([TOPICS, 4 + np.arange(240) % 50, np.full(240, 60)])
    columns[7, 2] = 2**31 - 2
    X = sp.csr_matrix((np.ones(720), columns.ravel(), np.arange(241) * 3), (240, 2**31 - 1))
    with under_megabytes(40):
        fit(X, GIVEN).save(tmp_path / "model")
        model = load(tmp_path / "model")
        assert np.mean(model.predict_top_k(X, 1)[0][:, 0] == TRUTH) > 0.95
        raised, lowered = model.explain(X[7], TRUTH[7], k=100)
    assert {f"x{TOPICS[7]}", f"x{2**31 - 2}"} <= set(dict(raised + lowered))


TABLE = {
    "text": [None, *TEXTS[1:]],
    "desk": ["front", "back", None] * 80,
    "floor": [1, 2, None, 4] * 60,
    "cost": [None, *RANDOM.random(239).tolist()],
    "day": [date(2024, 1, 1) + timedelta(n) for n in range(240)],
    "place": RANDOM.random((240, 3)).tolist(),
}
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "Arrow": pa.table}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("names", [[*TABLE], ["text"], "text", ["floor", "cost"]], ids=str)
def test_frames_and_columns_of_any_library_give_one_model(fit, library, names):
    if names == ["floor", "cost"]:
        whole = {name: [float(cell or 0) for cell in TABLE[name]] for name in names}
        plain, X = np.column_stack([*whole.values()]), LIBRARIES[library](whole)
    elif names == "text":
        plain, X = TABLE["text"], LIBRARIES[library](TABLE)["text"]
    else:
        X = LIBRARIES[library](plain := {name: TABLE[name] for name in names})
    model, expected = fit(X, LIBRARIES[library]({"y": GIVEN})["y"]), fit(plain, GIVEN)
    assert_array_equal(model.classes_, expected.classes_)
    assert_array_equal(model.predict_proba(X), expected.predict_proba(plain))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_of_any_library_can_hold_tags_or_be_reviewed(library):
    Y = LIBRARIES[library]({name: [int(name == true) for true in TRUTH] for name in ("c1", "c0")})
    assert Tagger().fit(TEXTS, Y).classes_.tolist() == ["c0", "c1"]
    table = LIBRARIES[library](TABLE | {"y": GIVEN})
    for X in (LIBRARIES[library](TABLE), table["text"]):
        [question] = Review(X, table["y"], task="classify", encoder=None).ask(1)
        assert next(iter(question.suggestions)) == TRUTH[question.row]


def test_a_column_of_names_does_not_blur_the_text(fit, tmp_path):
    people = [f"first{a} last{b}" for a, b in np.random.default_rng(2).integers(50, size=(240, 2))]
    X = {"author": people, "text": TEXTS}
    model = fit(X, GIVEN, encoder=(encoder := Letters()))
    assert model.report_["idle_columns"] == ["author"]
    assert {column for one in model.report_["features"] for column in one["columns"]} == {"text"}
    assert not any("first" in text for text in encoder.read)
    model.save(tmp_path / "model")
    renamed = load(tmp_path / "model", Letters()).predict_proba(X | {"author": people[::-1]})
    assert_array_equal(renamed, model.predict_proba(X))
    raised, lowered = model.explain({"author": people[0], "text": TEXTS[0]}, TRUTH[0], k=100)
    assert TEXTS[0].split()[0] in dict(raised)
    assert not any("first" in name for name, _ in raised + lowered)


def test_a_short_column_that_tells_the_label_is_kept(fit):
    titles = [f"{text.split()[0]} no{n}" for n, text in enumerate(TEXTS)]
    assert fit({"title": titles, "text": TEXTS}, GIVEN).report_["idle_columns"] == []


@pytest.mark.parametrize("task", ["tag", "classify"])
def test_filling_a_table_reads_each_text_once(task):
    table, encoder = pd.DataFrame({"text": TEXTS, "label": GIVEN}), Letters()
    scantly.fill(table, "label", task=task, encoder=encoder)
    assert {encoder.read.count(text) for text in TEXTS} == {1}
