import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import binomtest

from review.tickets import WORDS, tickets
from scantly import Classifier, Review, Tagger
from scantly.review._models import Models

TEXTS, LISTS = tickets()
CLASSES = [label for [label] in LISTS]
TAGGED, TAGS = tickets(most_labels=2)


def classes(y=None, X=TEXTS, **settings):
    return Review(X, y, task="classify", encoder=None, n_jobs=1, **settings)


def tags(y=None, X=TAGGED, **settings):
    return Review(X, y, task="tag", encoder=None, n_jobs=1, **settings)


def first(labels, n):
    return [*labels[:n], *[None] * (len(labels) - n)]


def work(review, truth, n_answers, at_a_time=5):
    questions = []
    while len(questions) < n_answers and (asked := review.ask(at_a_time, k=0)):
        questions += asked
        for question in asked:
            review.answer(question.row, truth[question.row])
    return questions


def test_classes_are_learned_from_nothing():
    review = classes()
    assert [question.suggestions for question in review.ask(2)] == [{}, {}]
    with pytest.raises(ValueError, match="too little to learn from"):
        review.model  # noqa: B018
    work(review, CLASSES, 15)
    fresh, truth = tickets(seed=1)
    assert isinstance(review.model, Classifier)
    assert review.model.score(fresh, [label for [label] in truth]) > 0.95
    [question] = review.ask(1)
    assert next(iter(question.suggestions)) == CLASSES[question.row]


def test_tags_are_learned_from_nothing():
    review = tags()
    work(review, TAGS, 20)
    assert isinstance(review.model, Tagger)
    assert review.model.score(*tickets(most_labels=2, seed=1)) > 0.95


@pytest.mark.parametrize("start", [tags])
def test_names_alone_give_suggestions(start):
    texts = ["a billing error", "no delivery yet", "my login fails", "billing again"]
    questions = start(X=texts, vocabulary=[*WORDS]).ask(4, k=1)
    assert sorted(question.row for question in questions) == [0, 1, 2, 3]
    assert all(label in texts[row] for row, _, [label] in questions)


def test_every_row_is_asked_once():
    review = classes()
    review.skip(7)
    questions = work(review, CLASSES, 1000, at_a_time=25)
    assert sorted(question.row for question in questions) == [*range(7), *range(8, 90)]
    assert review.labels == [*CLASSES[:7], None, *CLASSES[8:]]


def test_the_first_rows_cover_small_groups_and_pass_over_copies():
    centres = np.repeat(np.eye(5), [200, 20, 20, 20, 20], axis=0)
    X = 4 * centres + np.random.default_rng(0).normal(0, 0.05, centres.shape)
    rows = [row for row, reason, _ in classes(X=X).ask(6) if reason == "typical"]
    assert sorted(centres[rows].argmax(axis=1)) == [0, 1, 2, 3, 4]


def test_asking_changes_nothing_and_follows_the_seed():
    review = classes()
    assert review.ask(10) == review.ask(10) == classes().ask(10)
    assert review.ask(10) != classes(random_state=1).ask(10)


def test_a_wrong_class_is_asked_about():
    y = first(CLASSES, 60)
    y[5] = next(label for label in WORDS if label != y[5])
    doubts = [question for question in classes(y).ask(8) if question.reason == "doubtful"]
    assert [(row, next(iter(best))) for row, _, best in doubts] == [(5, CLASSES[5])]


def test_a_wrong_tag_is_asked_about():
    y, row = [list(own) for own in TAGS], TAGS.index(["login"])
    y[row] = ["billing"]
    [(asked, reason, suggestions)] = tags(y).ask(1)
    assert (asked, reason) == (row, "doubtful")
    assert suggestions["login"] > 0.8 > 0.2 > suggestions["billing"]


@pytest.mark.parametrize(("answer", "n_asked"), [("login", 14), ("billing", 5)])
def test_doubts_that_prove_groundless_are_asked_less_often(monkeypatch, answer, n_asked):
    def doubt_all(self, model, answers):
        return [row for row in range(30) if not answers.is_done(row)]

    monkeypatch.setattr(Models, "doubts", doubt_all)
    review = classes(["billing"] * 30 + ["login"] * 10 + [None] * 260, tickets(300)[0])
    questions = work(review, [answer] * 300, 60, at_a_time=10)
    assert sum(question.reason == "doubtful" for question in questions) == n_asked


def test_rows_with_no_text_are_not_asked_about():
    assert sorted(row for row, _, _ in classes(X=["one", " ", "two", ""]).ask()) == [0, 2]


def test_candidates_rejections_and_new_classes():
    review = classes(first(CLASSES, 30))
    review.answer(40, ["billing", "login"])
    review.answer(41, reject="billing")
    review.answer(42, "spam")
    review.answer(0, "spam")
    labels = review.labels
    assert labels[40:43] == [{"billing", "login"}, {"delivery", "login", "spam"}, "spam"]
    assert labels[0] == "spam"
    assert "spam" in review.model.classes_
    assert [review.undo().row, review.undo().row] == [0, 42]
    assert review.labels[0] == CLASSES[0]
    assert review.model.classes_.tolist() == [*WORDS]


def test_a_rejected_tag_is_not_given_again():
    review, row = tags([*TAGS[:50], *[[]] * 40]), TAGS.index(["billing", "login"], 50)
    assert set(review.model.predict([TAGGED[row]])[0]) == {"billing", "login"}
    review.answer(row, "login", reject="billing")
    assert list(review.model.predict([TAGGED[row]])[0]) == ["login"]


def test_a_row_keeps_the_tags_that_are_not_rejected():
    review = tags([["a", "b"], [], ["c"]], X=["one", "two", "three"])
    review.answer(0, "new", reject="a")
    review.answer(1)
    assert review.labels == [["b", "new"], [], ["c"]]
    review.undo(), review.undo()
    assert review.labels == [["a", "b"], [], ["c"]]
    with pytest.raises(ValueError, match="nothing to undo"):
        review.undo()


@pytest.mark.parametrize("form", [np.array, sp.csr_matrix, pd.DataFrame])
def test_tags_keep_their_form_and_the_callers_array_is_not_changed(form):
    y = form(np.array([[1, 0], [0, 0], [0, 1]]))
    review = tags(y, X=np.eye(3))
    review.answer(1, 1)
    assert sp.issparse(review.labels) == sp.issparse(y)
    assert sp.csr_matrix(review.labels).toarray().tolist() == [[1, 0], [0, 1], [0, 1]]
    assert sp.csr_matrix(y)[1].nnz == 0


def test_a_table_with_gaps_and_its_own_index():
    amounts = [np.nan if at % 7 == 0 else at for at in range(90)]
    table = pd.DataFrame({"text": TEXTS, "amount": amounts}, index=range(500, 410, -1))
    for row, _, suggestions in classes(first(CLASSES, 30), X=table).ask(3):
        assert next(iter(suggestions)) == CLASSES[row]


def test_the_estimate_rests_on_random_rows_that_the_model_has_not_seen():
    # Labels that no model can learn, though one that had seen a row would recall it.
    noise = np.random.default_rng(0).choice([*WORDS], 300).tolist()
    review = classes(X=tickets(300)[0])
    assert review.estimate() is None
    questions = work(review, noise, 200, at_a_time=50)
    estimate = review.estimate()
    assert estimate.answers == 200
    assert estimate.rows == 25 >= sum(question.reason == "random" for question in questions) > 5
    assert estimate.low < 1 / 3 < estimate.high
    wilson = binomtest(round(25 * estimate.value), 25).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(wilson, abs=1e-3)
    assert review.estimates == [estimate]
    review.undo()
    assert review.estimates == []


def test_the_estimate_for_tags_counts_those_that_are_missed():
    review = tags([*LISTS[:50], *[[]] * 40], X=TEXTS)
    # Each answer has a second tag of its own, which no model could have known.
    work(review, [[*own, f"only {row}"] for row, own in enumerate(LISTS)], 25, at_a_time=25)
    assert review.estimate().value == pytest.approx(2 / 3, abs=1e-3)


def test_similar_rows_are_labelled_ones_of_the_same_kind():
    rows = classes(first(CLASSES, 30)).similar_rows(50, 3)
    assert [(row < 30, CLASSES[row]) for row in rows] == [(True, CLASSES[50])] * 3


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((90, "login"), ValueError, "from 0 to 89"),
        ((-1, "login"), ValueError, "from 0 to 89"),
        (("3", "login"), TypeError, "row's number"),
        ((3,), ValueError, "or else skip"),
        ((3, " "), ValueError, "1 to 1,000 characters"),
        ((3, [None]), TypeError, "must hold labels"),
        ((3, "login", "login"), ValueError, "both accepted and rejected"),
        ((3, (), "logon"), ValueError, "unknown label"),
        ((3, 7), (TypeError, ValueError), "strings"),
        ((3, "\ud83d"), ValueError, "Unicode"),
    ],
)
def test_a_bad_answer_is_refused_whole(arguments, error, message):
    review = classes(vocabulary=[*WORDS])
    with pytest.raises(error, match=message):
        review.answer(*arguments)
    assert review.steps == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task": "sort"}, "task"),
        ({"X": []}, "no rows"),
        ({"y": ["a"]}, "rows"),
        ({"X": np.eye(3), "encoder": "a/model"}, "no column of text"),
    ],
)
def test_a_bad_start_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Review(**{"X": TEXTS, "task": "classify", "encoder": None} | settings)
