"""Renames, splits and batches: in a review, in its journal, and as `fill` reads them."""

import csv
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from review.tickets import read_sheet, tickets, write_sheet
from scantly import Review, load
from scantly._support.arguments import Separate
from scantly._workflow.questions import Opener
from scantly.cli import main
from scantly.review import Rename
from scantly.review._changes import Move, Repeal, Rule, Split, Step
from scantly.review._page.opening import review_of

TEXTS, LABELS = tickets(60)
Y = [own if row < 20 else None for row, [own] in enumerate(LABELS)]


def opened(journal=None, y=Y, task="classify", **settings):
    return Review(TEXTS, y, task=task, encoder=None, journal=journal, n_jobs=1, **settings)


def on_file(sheet, task="classify"):
    """As the page opens it."""
    [question] = Opener(sheet, {}, task).questions()
    journal = question.gatherer.tied(sheet.with_name(f"{sheet.name}.journal"))
    return review_of(question.data, task, encoder=None, journal=journal, n_jobs=1)


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, arguments), "--encoder", "none", "--jobs", "1"])
    assert not ended.value.code


def test_a_rename_reaches_given_labels_answers_and_the_model_and_outlives_a_restart(tmp_path):
    review = opened(journal := tmp_path / "j", vocabulary={"login": "cannot get in"})
    review.answer(30, "login")
    before = review.labels
    review.rename("login", "access")
    after = ["access" if label == "login" else label for label in before]
    assert review.labels == after
    assert sorted(review.model.classes_) == ["access", "billing", "delivery"]
    assert review.model.vocabulary["access"] == "cannot get in"
    review = opened(journal, vocabulary={"login": "cannot get in"})
    assert review.labels == after
    assert review.undo() == Rename("login", "access")
    assert review.labels == opened(journal).labels == before


def test_a_merge_joins_candidates_and_rules_out_only_what_both_parts_were():
    review = opened()
    review.answer(30, ["login", "billing"])
    review.answer(31, reject="login")
    review.answer(32, reject=["login", "billing"])
    review.rename("login", "billing")
    assert review.labels[30:33] == ["billing", {"billing", "delivery"}, "delivery"]
    assert review.undo().merges
    assert review.labels[30:33] == [{"login", "billing"}, {"billing", "delivery"}, "delivery"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("nope", "x", "no label 'nope'"), ("login", "login", "already"), ("login", " ", "1 to 1,000")],
)
def test_a_rename_that_makes_no_sense_is_refused(old, new, message):
    with pytest.raises(ValueError, match=message):
        opened().rename(old, new)


def test_after_a_split_the_old_labels_rows_are_candidates_and_are_asked_first():
    review, rows = opened(), [row for row, label in enumerate(Y) if label == "billing"]
    review._take(Move((Split("billing", "refunds"),)))
    assert [review.labels[row] for row in rows] == [{"billing", "refunds"}] * len(rows)
    asked = [one for one in review.ask(len(rows) + 3) if one.reason != "random"][: len(rows)]
    assert {(one.row, one.reason) for one in asked} == {(row, "split") for row in rows}
    review.answer(rows[0], "refunds")
    assert rows[0] not in {one.row for one in review.ask(20)}


def test_only_rows_that_were_asked_as_random_are_marked_so(tmp_path):
    review = opened(tmp_path / "j")
    questions = review.ask(12, k=0)
    for row, _, _ in questions:
        review.answer(row, LABELS[row])
    lines = list(map(json.loads, (tmp_path / "j").read_text().splitlines()))
    marked = [line["row"] for line in lines if line.get("random")]
    assert marked == [one.row for one in questions if one.reason == "random"] != []


def test_a_batch_that_is_cut_off_anywhere_is_left_out_whole(tmp_path):
    review = opened(journal := tmp_path / "j")
    review.answer(25, "login")
    start, before = journal.stat().st_size, review.labels
    review._take(Move(tuple(Step(row, ("many",)) for row in range(30, 60)), action="bulk"))
    whole = journal.read_bytes()
    for end in [*range(start + 1, len(whole) - 2, 311), len(whole) - 2]:
        journal.write_bytes(whole[:end])
        with pytest.warns(UserWarning, match="cut off"):
            assert opened(journal).labels == before
    journal.write_bytes(whole)
    assert opened(journal).labels[30:] == ["many"] * 30
    opened(journal).undo()
    assert opened(journal).labels == before


@pytest.mark.parametrize(
    "line",
    [
        {"event": "rename", "old": "login"},
        {"event": "rule", "label": "login", "contains": 3},
        {"event": "undo", "of": "last"},
        {"event": "batch", "id": 1, "action": "bulk", "events": [{"event": "answer"}]},
        {"event": "batch", "id": 1, "action": "bulk", "events": [{"event": "data"}]},
    ],
)
def test_a_damaged_line_of_the_new_kinds_is_named(tmp_path, line):
    opened(journal := tmp_path / "j")
    journal.write_text(f"{journal.read_text()}{json.dumps(line)}\n")
    with pytest.raises(ValueError, match="line 2: the journal is damaged"):
        opened(journal)


NAMES = st.sampled_from(["billing", "delivery", "login", "new", "other"])
ROWS = st.lists(st.integers(0, 7), min_size=1, max_size=3, unique=True)
ACTIONS = st.tuples(st.sampled_from(["answer", "rename", "split", "undo"]), ROWS, NAMES, NAMES)


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(task=st.sampled_from(["classify", "tag"]), actions=st.lists(ACTIONS, max_size=10))
def test_a_review_a_restart_and_fill_agree_after_any_history(tmp_path_factory, task, actions):
    sheet = write_sheet(tmp_path_factory.mktemp("any") / "t.csv", TEXTS[:8], LABELS[:8], 4)
    review = on_file(sheet, task)
    answers = review._answers

    def state(answers):
        return list(map(answers.of, range(8))), answers.again.copy(), sorted(answers.known())

    history = [state(answers)]
    for action, rows, one, other in actions:
        known = answers.known()
        if action == "undo" and answers.moves:
            review.undo()
            history.pop()
            assert state(answers) == history[-1]
            continue
        if action == "answer":
            reject = (other,) if other in known and other != one else ()
            steps = tuple(Step(row, (one,), reject) for row in rows)
            review._take(Move(steps, action="bulk" if rows[1:] else ""))
        elif action == "rename" and one in known and one != other:
            review.rename(one, other)
        elif action == "split" and one in known and other not in known:
            review._take(Move((Split(one, other),)))
        else:
            continue
        history.append(state(answers))
    assert state(on_file(sheet, task)._answers) == state(answers)
    [question] = Opener(sheet, {}, task).questions()
    question.gatherer.add_reviews()
    found = zip(question.found.labels, question.found.rejected, strict=True)
    expected = [(set(labels), rejected) for labels, rejected in history[-1][0]]
    assert [(set(labels), set(rejected)) for labels, rejected in found] == expected


def test_fill_follows_a_rename_and_its_copy_carries_it_without_the_journal(tmp_path):
    sheet = write_sheet(tmp_path / "t.csv", TEXTS, LABELS, 20)
    (vocabulary := tmp_path / "labels.txt").write_text("billing\ndelivery\nlogin\n")
    review = on_file(sheet)
    review.rename("login", "Login")
    review.rename("delivery", "post")
    expected = [{"login": "Login", "delivery": "post"}.get(own, own) for [own] in LABELS]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    run("fill", sheet, "-o", elsewhere / "first.csv", "--vocabulary", vocabulary)
    run("fill", elsewhere / "first.csv", "-o", elsewhere / "second.csv")
    for name in ("first.csv", "second.csv"):
        rows = read_sheet(elsewhere / name)
        assert [row["suggested"] for row in rows] == expected
        assert [row["label"] for row in rows] == [row["label"] for row in read_sheet(sheet)]
        assert not any(
            "disagree" in row["flag"] or "delivery" in row["choices"] for row in rows[20:]
        )


def test_a_rule_from_a_search_reaches_fill_and_train_until_it_is_removed(tmp_path):
    sheet = write_sheet(tmp_path / "t.csv", TEXTS, LABELS, 20)
    review = on_file(sheet)
    review._take(Move((Rule("fifties", "REF55"),)))
    review.rename("fifties", "special")
    run("fill", sheet, "-o", tmp_path / "with.csv")
    row = read_sheet(tmp_path / "with.csv")[55]
    assert (row["suggested"], row["source"]) == ("special", "rule")
    run("train", sheet, "--task", "classify", "-o", tmp_path / "m.scantly")
    assert load(tmp_path / "m.scantly").predict([TEXTS[55]]).tolist() == ["special"]
    assert review.model.predict([TEXTS[55]]).tolist() == ["special"]
    review._take(Move((Repeal("special", "REF55"),)))
    assert "special" not in review.model.classes_
    run("fill", sheet, "-o", tmp_path / "without.csv")
    assert read_sheet(tmp_path / "without.csv")[55]["suggested"] == LABELS[55][0]


def test_rules_and_hints_give_the_first_suggestions_and_follow_a_rename():
    X = {"text": TEXTS, "guess": [own if own == "login" else "" for [own] in LABELS]}
    rules = [
        {"label": "billing", "contains": "invoice"},
        {"label": "delivery", "pattern": "parc.l"},
    ]
    review = Review(X, task="classify", encoder=None, rules=rules, hint_columns="guess", n_jobs=1)
    review.rename("login", "access")
    review.rename("billing", "money")
    names = {"login": "access", "billing": "money", "delivery": "delivery"}
    questions = review.ask(10, k=1)
    assert [[*one.suggestions] for one in questions] == [
        [names[LABELS[q.row][0]]] for q in questions
    ]
    assert sorted(review.model.classes_) == ["access", "delivery", "money"]


@pytest.mark.parametrize("task", ["classify", "tag"])
def test_a_rename_reaches_the_hints_of_fill_and_of_its_saved_model(tmp_path, task):
    # Only the hints can tell these rows' labels.
    rows = [
        (f"a ticket of day {row}", own.upper(), own * (row < 30))
        for row, [own] in enumerate(LABELS)
    ]
    with open(sheet := tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "guess", "label"), *rows])
    [question] = Opener(sheet, {"hint_columns": ["guess"]}, task).questions()
    journal = question.gatherer.tied(tmp_path / "t.csv.journal")
    review = review_of(question.data, task, encoder=None, journal=journal, hint_columns=["guess"])
    review.rename("login", "access")
    review.rename("billing", "login")
    names = {"login": "access", "billing": "login", "delivery": "delivery"}
    options = ("--task", task, "--hint-columns", "guess", "--save-model", tmp_path / "m")
    run("fill", sheet, "-o", tmp_path / "filled.csv", *options)
    (new := tmp_path / "new").mkdir()
    (new / "t.csv").write_bytes(sheet.read_bytes())
    run("predict", tmp_path / "m", new / "t.csv", "--keep-columns", "-o", new / "filled.csv")
    for folder in (tmp_path, new):
        found = [row["suggested"] for row in read_sheet(folder / "filled.csv")]
        assert found[30:] == [names[own] for [own] in LABELS[30:]]


def test_among_several_columns_rules_and_hints_stay_with_a_renamed_label(tmp_path):
    rows = [
        (text, own if own == "login" else "", *["ab"[row % 2], own] * (row < 30))
        for row, (text, [own]) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    with open(sheet := tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "guess", "Side", "Kind"), *rows])
    (rules := tmp_path / "rules.csv").write_text("label,contains\nlogin,password\n")
    reading = {"tag_columns": Separate(["Side", "Kind"]), "hint_columns": ["guess"]}
    question = Opener(sheet, reading).questions()[1]
    journal = question.gatherer.tied(tmp_path / "t.csv.Kind.journal")
    review_of(question.data, "classify", encoder=None, journal=journal).rename("login", "access")
    options = ("--label-columns", "Side,Kind", "--hint-columns", "guess", "--rules", rules)
    run("fill", sheet, "-o", tmp_path / "filled.csv", *options, "--save-model", tmp_path / "m")
    side, kind = (model.report_ for _, model in load(tmp_path / "m").items())
    assert (side["rules"], side["hints"]) == ([], [])
    assert [rule["label"] for rule in kind["rules"]] == ["access"]
    assert kind["hints"][0]["agreed"] == kind["hints"][0]["checked"] > 5
