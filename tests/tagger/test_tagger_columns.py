"""Each kind of column gets the form that suits it."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scantly
from generated import topical_texts
from scantly import Tagger, metrics

TEXTS, TAGS = topical_texts(600)
RANDOM = np.random.default_rng(0)
DAYS = pd.Timestamp("2021-03-01") + pd.to_timedelta(RANDOM.integers(700, size=600), "D")
QUEUES = RANDOM.choice(["new york", "york", "new forest"], 600)
VECTORS = RANDOM.normal(size=(600, 48))
TABLE = pd.DataFrame({"title": TEXTS, "queue": QUEUES, "added": DAYS, "vector": list(VECTORS)})
MARKS = {
    "city": QUEUES == "york",
    "weekend": DAYS.dayofweek >= 5,
    "bright": VECTORS[:, :4].sum(axis=1) > 1,
}
ALL_TAGS = [row + [mark for mark in MARKS if MARKS[mark][at]] for at, row in enumerate(TAGS)]


@pytest.fixture(scope="module", params=[False, True], ids=["flat", "tree"])
def model(request):
    return Tagger(tree=request.param).fit(TABLE[:450], ALL_TAGS[:450])


def test_the_report_says_what_each_column_became(model):
    found = {(*b["columns"], b["form"], b["head"]) for b in model.report_["features"]}
    assert found >= {
        ("title", "words", "words"),
        ("queue", "categories", "words"),
        ("added", "dense numbers", "words"),
        ("vector", "dense numbers", "numbers"),
    }


@pytest.mark.parametrize(
    ("mark", "source"), [("city", "queue=york"), ("weekend", "added"), ("bright", "vector")]
)
def test_every_column_teaches_its_tag_and_is_named_for_it(model, mark, source):
    chances = model.predict_proba(TABLE[450:])[:, model.classes_.tolist().index(mark)]
    assert np.mean((chances > 0.5) == MARKS[mark][450:]) > 0.85
    assert model.explain(TABLE.iloc[450 + chances.argmax()], mark).raised[0][0] == source


def test_the_words_still_teach_theirs(model):
    assert metrics.micro_f1(ALL_TAGS[450:], model.predict(TABLE[450:])) > 0.85
    tags, chances = model.predict_top_k(TABLE[450:], 3)
    assert_array_equal(chances, -np.sort(-model.predict_proba(TABLE[450:]))[:, :3])
    found = model.missing_tags(TABLE[450:], [row[1:] for row in ALL_TAGS[450:]], limit=30)
    assert np.mean([tag in ALL_TAGS[450 + row] for row, tag, _ in found]) > 0.9
    assert tags.shape == (150, 3)


def test_records_score_as_their_rows_do(model, tmp_path):
    model.save(tmp_path / "model")
    records, expected = TABLE[:3].to_dict("records"), model.predict_proba(TABLE[:3])
    assert_array_equal(scantly.load(tmp_path / "model").predict_proba(records), expected)
    typed = records[0] | {
        "queue": f" {QUEUES[0].upper()}",
        "added": DAYS[0].to_pydatetime().replace(tzinfo=datetime.UTC),
        "vector": VECTORS[0].tolist(),
    }
    assert_allclose(model.predict_proba(typed), expected[:1], atol=1e-5)


def test_any_cell_may_be_missing_and_a_category_new(model):
    empty = dict.fromkeys(TABLE.columns) | {"title": "topic2word0 topic2word1 topic2word2"}
    assert (
        model.predict_top_k([empty, empty | {"queue": "leeds"}], 1)[0].tolist() == [["tag002"]] * 2
    )


@pytest.mark.parametrize(
    ("cell", "message"),
    [({"vector": [1.0, 2.0]}, "vectors of 48 numbers"), ({"added": "soon"}, "must hold dates")],
)
def test_a_cell_of_the_wrong_kind_is_named(model, cell, message):
    with pytest.raises(TypeError, match=f"Column '{next(iter(cell))}'.*{message}"):
        model.predict(TABLE.iloc[0].to_dict() | cell)


def test_dense_columns_alone_make_one_dense_matrix():
    table = {"vector": VECTORS, "added": DAYS.to_numpy()}
    [member] = Tagger().fit(table, ALL_TAGS)._members_
    assert member.head.weights.shape[0] == 48 + 7
