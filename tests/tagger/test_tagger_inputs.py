import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, TimeSeriesSplit

from generated import topical_texts
from scantly import Tagger, load
from scantly._tagger import tuning

TEXTS, TAGS = topical_texts(400)


@pytest.mark.parametrize(
    "container", [tuple, np.array, pd.Series, iter, lambda texts: {"a": texts}]
)
def test_any_sequence_of_strings_gives_the_same_model(container):
    chances = Tagger().fit(container(TEXTS), TAGS).predict_proba(container(TEXTS[:9]))
    assert_array_equal(chances, Tagger().fit(TEXTS, TAGS).predict_proba(TEXTS[:9]))


@pytest.mark.parametrize(
    "letters",
    [
        "的一是不了人我在有他这中大来上国个到说们",
        "あいうえおかきくけこアイウエオカキクケコ",
        "กขคงจฉชซญดตถทนบปผพฟม",
    ],
    ids=["Chinese", "Japanese", "Thai"],
)
def test_text_without_spaces(letters):
    random, words = np.random.default_rng(0), {}
    texts = [
        "".join(words.setdefault(w, "".join(random.choice(list(letters), 3))) for w in text.split())
        for text in TEXTS
    ]
    assert Tagger().fit(texts[:300], TAGS[:300]).score(texts[300:], TAGS[300:]) > 0.93


def test_character_grams_are_chosen_for_inflected_words():
    random = np.random.default_rng(0)
    stems = ["".join(random.choice(list("aeioukltsnm"), 7)) for _ in range(6)]
    tags = random.integers(6, size=200)
    texts = [stems[tag] + "".join(random.choice(list("xyzwvrph"), 4)) for tag in tags]
    model = Tagger().fit(texts, tags)
    assert model.report_["chosen"]["character_share"] > 0
    assert model.predict_top_k([stems[2] + "qq"], 1)[0].item() == 2
    assert model.explain(stems[2] + "qq", 2).raised[0][0] == stems[2] + "qq"


def test_a_table_uses_its_text_and_its_numbers():
    prices = np.random.default_rng(0).normal(1e9, 10, 400)
    tags = [row + ["dear"] * int(price > 1e9) for row, price in zip(TAGS, prices, strict=True)]
    table = pd.DataFrame({"title": TEXTS, "price": prices, "note": ["x", None] * 200})
    table.loc[::50, "price"] = np.nan
    model = Tagger().fit(table, tags)
    chances = model.predict_proba(table.assign(extra=1).iloc[:, ::-1])
    assert np.mean((chances[:, 0] > 0.5) == (prices > 1e9)) > 0.9
    assert model.score(table, tags) > 0.95
    record = {"title": TEXTS[0], "price": 1e9 + 20, "note": None}
    for row in (record, pd.Series(record), pd.DataFrame([record])):
        assert model.explain(row, "dear").raised[0][0] == "price"
    with pytest.raises(ValueError, match=r"lacks \['price'\]"):
        model.predict(table.drop(columns="price"))
    with pytest.raises(TypeError, match="Column 'when'"):
        Tagger().fit(table.assign(when=pd.Timedelta(days=1)), tags)


def test_dense_embeddings_with_uneven_scales():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 40))
    Y = X @ random.normal(size=(40, 12)) > 6
    X = X * 10.0 ** random.integers(-3, 4, 40) + 100
    assert Tagger().fit(X[:1000], Y[:1000]).score(X[1000:], Y[1000:]) > 0.95


def test_twenty_rows_and_tags_used_once():
    texts, tags = topical_texts(60, 3)
    model = Tagger().fit(texts[:20], [[*row, f"own{i}"] for i, row in enumerate(tags[:20])])
    assert model.score(texts[20:], tags[20:]) > 0.85
    lone = Tagger().fit([f"word{i} shared" for i in range(20)], [f"own{i}" for i in range(20)])
    assert lone.predict_top_k(["word7"], 1)[0].item() == "own7"


def test_one_row_trains_with_a_warning():
    with pytest.warns(UserWarning, match="too few"):
        model = Tagger().fit(["lonely"], ["tag"])
    assert model.report_["held_out"] is None
    assert model.missing_tags(["lonely"], [[]])[0].tag == "tag"


@pytest.mark.parametrize("n_rows", [120, 3000])
@pytest.mark.parametrize("cv", [None, 5])
def test_useless_features_get_held_out_figures_at_chance(n_rows, cv):
    tags = np.random.default_rng(1).permutation(n_rows) % 6
    for X in ([f"w{row}" for row in range(n_rows)], np.random.default_rng(0).random((n_rows, 3))):
        report = Tagger(cv=cv).fit(X, tags).report_
        assert report["held_out"]["precision_at_1"] < 0.27
        assert max(trial["before"] for trial in report["trials"]) < 0.7


def noise_corpus(n_rows):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{w}" for w in random.integers(3000, size=12)) for _ in range(n_rows)]
    return texts, random.integers(20, size=n_rows).tolist()


@pytest.mark.parametrize("arguments", [{}, {"cv": 4}, {"cv": TimeSeriesSplit(3)}, {"tree": True}])
def test_duplicates_do_not_inflate_the_held_out_figures(arguments):
    texts, tags = noise_corpus(200)
    model = Tagger(**arguments).fit(
        [*texts, *map(str.upper, texts), *texts[::-1]], tags * 2 + tags[::-1]
    )
    assert model.report_["held_out"]["precision_at_1"] < 0.15


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
def test_groups_keep_near_duplicates_together(cv):
    texts, tags = noise_corpus(150)
    near = [f"{text} v{copy}" for copy in range(3) for text in texts]
    grouped = Tagger(cv=cv).fit(near, tags * 3, groups=list(range(150)) * 3)
    assert grouped.report_["held_out"]["precision_at_1"] < 0.15
    assert Tagger().fit(near, tags * 3).report_["held_out"]["precision_at_1"] > 0.9


def test_time_splits_never_train_on_the_future():
    """Each era has its own words, so only its own rows could teach them."""
    texts = [text.replace("topic", f"era{row // 100}x") for row, text in enumerate(TEXTS)]
    texts = [
        " ".join(f"h{abs(int.from_bytes(w.encode())) % 99991}" for w in t.split()) for t in texts
    ]
    by_time, shuffled = (
        Tagger(cv=cv).fit(texts, TAGS).report_["held_out"] for cv in (TimeSeriesSplit(3), 3)
    )
    assert by_time["n_rows"] == 300
    assert by_time["precision_at_1"] < 0.6 < 0.8 < shuffled["precision_at_1"]


def test_rows_of_weight_zero_are_as_if_absent():
    weighted = Tagger().fit(TEXTS, TAGS[:300] + [["tag000"]] * 100, [2] * 300 + [0] * 100)
    assert weighted.n_samples_seen_ == 300
    assert weighted.score(TEXTS[300:], TAGS[300:]) > 0.97


def test_a_large_corpus_is_tuned_on_a_sample_and_trained_whole(monkeypatch):
    monkeypatch.setattr(tuning, "_SAMPLE_ROWS", 150)
    model = Tagger().fit([*TEXTS, "unique"], [*TAGS, ["last"]])
    assert model.report_["held_out"]["n_rows"] == 401
    assert model.explain("unique", "last").raised[0][0] == "unique"


def test_thousands_of_tags_switch_to_a_tree():
    texts, tags = topical_texts(9000, 2300, words_per_tag=1)
    model = Tagger().fit(texts, tags)
    assert model.report_["model"] == "tree"
    assert model.predict_top_k(["topic700word0"], 1)[0].item() == "tag700"


def test_grid_search_on_raw_text():
    search = GridSearchCV(Tagger(), {"favor": ["overall", "rare_tags"]}, cv=2, error_score="raise")
    assert search.fit(TEXTS, TAGS).best_score_ > 0.95


@pytest.mark.parametrize(
    "arguments",
    [
        {"top_k": 0}, {"threshold": 2}, {"threshold": "best"}, {"threshold": None},
        {"favor": "rare"}, {"tree": "yes"}, {"cv": 1}, {"cv": "five"}, {"cv": []},
        {"cv": StratifiedKFold()}, {"cv": [([0, 999], [1])]},
    ],
)  # fmt: skip
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Tagger(**arguments).fit(TEXTS, TAGS)


@pytest.mark.parametrize(
    ("X", "message"),
    [("one text", "Put it in a list"), (np.ones((2, 3)), "must hold strings"), (["a", 3], "row 1")],
)
def test_a_text_model_refuses_what_is_not_a_list_of_texts(X, message):
    with pytest.raises(TypeError, match=message):
        Tagger().fit(TEXTS[:40], TAGS[:40]).predict(X)


def test_broken_unicode_and_no_rows_at_prediction():
    model = Tagger().fit([text + " \ud800\x00" for text in TEXTS], TAGS)
    assert model.predict(["topic1word0\udc80topic1word1 topic1word2"]) == [["tag001"]]
    assert model.predict([]) == []


def test_long_texts_whose_first_words_tell_the_tags_get_a_stressed_opening(tmp_path):
    titles, tags = topical_texts(900, 12)
    others = topical_texts(4 * 900, 12, seed=1)[0]
    texts = [" ".join([title, *others[row::900]]) for row, title in enumerate(titles)]
    model, plain = Tagger(), Tagger()
    plain._without = ("opening_weight",)
    scores = [
        each.fit(texts[:600], tags[:600]).score(texts[600:], tags[600:]) for each in (model, plain)
    ]
    assert model.report_["chosen"]["opening_weight"] > 0
    assert scores[0] > scores[1] + 0.1
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").score(texts[600:], tags[600:]) == scores[0]
