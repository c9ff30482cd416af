"""The figures and scores that a tagger gives about itself are ones that new rows bear out."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, ndcg_score
from sklearn.model_selection import KFold

from generated import topical_texts
from scantly import Tagger, io, load
from scantly._ensemble.search import Marks, Search
from scantly._labels.tags import read_tags
from scantly._tagger import missing, training, tuning
from scantly._tagger.guesses import Guesses, figures
from scantly._tagger.tuning import Settings


def best(model, texts):
    return model.predict_top_k(texts, 1)[0][:, 0].tolist()


def precision_at_1(model, texts, tags):
    return np.mean([tag in row for tag, row in zip(best(model, texts), tags, strict=True)])


def one_tag_each(n_rows, seed=0):
    texts, tags = topical_texts(4 * n_rows, 4, seed)
    pairs = sorted((row, text) for text, row in zip(texts, tags, strict=True) if len(row) == 1)
    return [text for _, text in pairs], [row for row, _ in pairs]


@pytest.mark.parametrize("settings", [{}, {"cv": 3}, {"tree": True}, {"kernel": True}], ids=str)
def test_repeated_texts_keep_their_own_tags(settings):
    texts, tags = ["late parcel", "wrong invoice", "lost password"], ["post", "bill", "login"]
    with pytest.warns(UserWarning, match="too few distinct"):
        model = Tagger(**settings).fit(texts * 25, [[tag] for tag in tags] * 25)
    assert model.predict(texts) == [[tag] for tag in tags]
    assert model.report_["held_out"] is None
    assert "Too few" in model.report_["caution"]


def test_repeated_texts_that_share_tags_and_no_words_keep_them_too():
    texts = [f"word{row}a word{row}b" for row in range(8)]
    tags = [f"tag{row % 3}" for row in range(8)]
    model = Tagger().fit(texts * 25, [[tag] for tag in tags] * 25)
    assert best(model, texts) == tags
    assert "8 rows" in model.report_["caution"]


def test_groups_that_are_the_tags_do_not_invert_the_model():
    texts, tags = one_tag_each(100)
    with pytest.warns(UserWarning, match="more than one of the groups"):
        model = Tagger().fit(texts, tags, groups=[row[0] for row in tags])
    assert precision_at_1(model, *one_tag_each(100, seed=1)) > 0.95


@pytest.mark.filterwarnings("ignore:There are too few")
@pytest.mark.parametrize("n_folds", [2, 4])
def test_folds_of_rows_sorted_by_tag_do_not_invert_the_model(n_folds):
    model = Tagger(cv=KFold(n_folds)).fit(*one_tag_each(100))
    assert precision_at_1(model, *one_tag_each(100, seed=1)) > 0.9


def test_random_tags_get_a_report_at_chance():
    texts, random, reported = topical_texts(40)[0], np.random.default_rng(0), []
    for _ in range(4):
        tags = [[f"tag{tag}"] for tag in random.integers(10, size=40)]
        reported.append(Tagger().fit(texts, tags).report_["held_out"]["precision_at_1"])
    assert np.mean(reported) < 0.18


def test_the_report_on_few_real_rows_is_no_boast(data_dir):
    data = io.read(data_dir / "cooking" / "cooking.stackexchange.txt")
    excess = []
    for start in range(5000, 5300, 50):
        model = Tagger().fit(data.X[start : start + 50], data.tags[start : start + 50])
        reported = model.report_["held_out"]["precision_at_1"]
        low, high = model.report_["intervals"]["precision_at_1"]
        assert low <= reported <= high
        assert model.report_["caution"] or high - low <= 0.2
        excess.append(reported - precision_at_1(model, data.X[:1000], data.tags[:1000]))
    assert np.mean(excess) < 0.07


@pytest.mark.parametrize(("n_rows", "tree"), [(1100, False), (4500, False), (4500, True)])
def test_the_rows_that_judge_a_large_fit_have_no_vote(monkeypatch, n_rows, tree):
    votes, judges, begin, measure = [], [], tuning._Comparison.__init__, training.figures

    def watched(self, *arguments):
        begin(self, *arguments)
        votes.extend(self._rows.numbers[self._rows.weights > 0])

    def measured(judged, *others):
        judges.extend(judged[0][0].rows)
        return measure(judged, *others)

    monkeypatch.setattr(tuning._Comparison, "__init__", watched)
    monkeypatch.setattr(training, "figures", measured)
    model = Tagger(tree=tree).fit(*topical_texts(n_rows))
    assert model.report_["held_out"]["n_rows"] == len(judges) > 150
    assert len(votes) > 800
    assert not set(votes) & set(judges)


def test_a_small_fit_is_judged_on_the_settings_that_the_other_rows_voted_for():
    voters, votes = np.arange(10), np.ones(10)
    # Only rows 0 and 1 gain by the first change, and every row by the second.
    gains = {8.0: 1.0 * (voters < 2), 20.0: votes}
    search = Search(Settings(gaussian=3.0), margin=0.3)
    search.compare = lambda _, rival: Marks(0 * votes, gains[rival.gaussian], votes, voters)
    search.walk("gaussian", (3.0, 8.0, 20.0))
    assert search.without(np.array([8, 9])) == Settings(gaussian=20.0)
    assert search.without(np.array([0, 1])) == Settings(gaussian=3.0)


def test_every_row_of_a_small_fit_judges_once():
    texts, tags = topical_texts(300)
    assert Tagger().fit(texts, tags).report_["held_out"]["n_rows"] == 300


def test_the_figures_equal_scikit_learns():
    random = np.random.default_rng(0)
    truth, keys = random.random((200, 9)) < 0.3, random.random((200, 9)).astype(np.float32)
    truth[:, 0] |= ~truth.any(axis=1)
    rows, tags = np.arange(200), np.tile(np.arange(9), (200, 1))
    guesses = Guesses(rows, tags, keys, read_tags(truth).matrix, np.ones(200))
    found = figures([(guesses.where(rows < 80), 0.6), (guesses.where(rows >= 80), 0.6)], rows, "")
    assert found["held_out"]["ndcg_at_5"] == pytest.approx(ndcg_score(truth, keys, k=5))
    assert found["held_out"]["precision_at_1"] == truth[rows, keys.argmax(axis=1)].mean()
    assert found["held_out"]["micro_f1"] == pytest.approx(
        f1_score(truth, keys >= 0.6, average="micro")
    )


@pytest.fixture(scope="module")
def thinned():
    """Rows with words of their own, which a model can learn by heart, and rare tags."""
    texts, tags = topical_texts(500, 120, words_per_tag=12)
    texts = [f"{text} own{row}a own{row}b own{row}c" for row, text in enumerate(texts)]
    random = np.random.default_rng(1)
    given = [[tag for tag in row if random.random() > 0.3] for row in tags]
    return Tagger().fit(texts, given), texts, given, tags


def test_missing_tags_claim_about_as_many_as_they_find(thinned, tmp_path):
    model, texts, given, tags = thinned
    found = model.missing_tags(texts, given, 60)
    right = sum(tag in tags[row] for row, tag, _ in found)
    assert right >= 45
    assert sum(score for *_, score in found) <= right + 10
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").missing_tags(texts, given, 60) == found


def test_a_few_training_rows_still_get_their_missing_tags(thinned):
    model, texts, given, tags = thinned
    found = model.missing_tags(texts[:150], given[:150], 15)
    assert sum(tag in tags[row] for row, tag, _ in found) >= 10


def test_wrong_labels_finds_the_tags_that_were_swapped():
    texts, tags = topical_texts(300)
    names, given = sorted({tag for row in tags for tag in row}), [list(row) for row in tags]
    for row in range(0, 100, 10):
        given[row][0] = next(name for name in names[row % 5 :] if name not in tags[row])
    found = Tagger().fit(texts, given).wrong_labels(texts, given, limit=10)
    caught = [record for record in found if record.given not in tags[record.row]]
    assert len(caught) >= 8
    assert sum(record.suggested == tags[record.row][0] for record in caught) >= 7
    assert [record.score for record in found] == sorted((r.score for r in found), reverse=True)


@pytest.mark.parametrize("settings", [{}, {"tree": True}, {"kernel": True}], ids=str)
def test_a_rejected_tag_is_never_offered_again(settings, tmp_path):
    texts, tags = topical_texts(150)
    wrong = [["tag000"] * ("tag000" in row and at < 40) for at, row in enumerate(tags)]
    given = [sorted(set(row) - set(bad)) for row, bad in zip(tags, wrong, strict=True)]
    pairs = {(row, "tag000") for row, bad in enumerate(wrong) if bad}
    plain = Tagger(**settings).fit(texts, given)
    assert pairs & {(row, tag) for row, tag, _ in plain.missing_tags(texts, given, 50)}
    Tagger(**settings).fit(texts, given, rejected=wrong).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert not pairs & {(row, tag) for row, tag, _ in model.missing_tags(texts, given, 2000)}
    # Whatever their order or their spacing.
    again = [texts[row].replace(" ", "  ") for row, _ in pairs]
    assert not model.predict_proba(again)[:, 0].any()
    assert not any("tag000" in row for row in model.predict(again))
    if "tree" not in settings:
        alike = [f"{text} anew" for text in again]
        assert model.predict_proba(alike)[:, 0].mean() < plain.predict_proba(alike)[:, 0].mean()


@pytest.mark.parametrize(
    ("rejected", "cause"),
    [
        ([["a"], []], "Row 0 has the tag 'a' both"),
        ([["b"]], "rejected must be"),
        ([[0], [0]], "1 col"),
    ],
)
def test_rejections_that_cannot_be_are_refused(rejected, cause):
    with pytest.raises(ValueError, match=cause):
        Tagger().fit(["x", "y"], [["a"], ["b"]], rejected=rejected)


def test_a_mistyped_number_is_named():
    texts, tags = topical_texts(60)
    price = np.linspace(5, 50, 60)
    price[7] = 1e9
    with pytest.warns(UserWarning, match="price"):
        Tagger().fit({"title": texts, "price": price}, tags)


def test_a_finder_that_learns_from_a_part_of_the_rows_still_finds(monkeypatch, thinned):
    monkeypatch.setattr(missing, "_MOST_PAIRS", 30_000)
    _, texts, given, tags = thinned
    found = Tagger().fit(texts, given).missing_tags(texts, given, 60)
    assert sum(tag in tags[row] for row, tag, _ in found) >= 45


def test_a_finder_with_so_many_pairs_that_they_are_thinned_still_finds():
    texts, tags = topical_texts(9000, 120)
    random = np.random.default_rng(1)
    given = [[tag for tag in row if random.random() > 0.3] for row in tags]
    found = Tagger().fit(texts[:8500], given[:8500]).missing_tags(texts[8500:], given[8500:], 60)
    assert sum(tag in tags[8500 + row] for row, tag, _ in found) >= 45
