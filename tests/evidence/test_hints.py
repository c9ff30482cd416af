import numpy as np
import pandas as pd
import polars as pl
import pytest

import scantly
from made_up_payments import first_labels, guesses, payments
from scantly import Classifier, Tagger

TEXTS, KINDS = payments(600, clarity=0.5)
Y = first_labels(KINDS, 100)


def accuracy(door, model, X):
    return (door.best(model, X) == KINDS)[100:].mean()


def test_guesses_and_texts_together_beat_either(door):
    table = {"text": TEXTS, "guess": guesses(KINDS, 0.7)}
    model, alone = door.fit(table, Y, hint_columns="guess"), door.fit(TEXTS, Y)
    right = np.array(table["guess"]) == KINDS
    assert (
        accuracy(door, model, table) > max(right[100:].mean(), accuracy(door, alone, TEXTS)) + 0.02
    )
    [hint] = model.report_["hints"]
    assert (hint["filled"], hint["checked"], hint["agreed"]) == (600, 100, right[:100].sum())
    assert hint["reliability"] == pytest.approx(right.mean(), abs=0.08)
    assert model.column_kinds_ == {"text": "text"}
    assert model.out_of_fold().rows.max() < 100


def test_chances_on_the_training_rows_count_a_guess_once():
    table = {"text": TEXTS, "guess": guesses(KINDS, 0.7)}
    model = Classifier(encoder=None, hint_columns=["guess"]).fit(table, Y)
    chances, right = model.predict_proba(table)[100:], (model.predict(table) == KINDS)[100:]
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.06)
    assert model.assess(table).chances[100:, 0] == pytest.approx(chances.max(axis=1), abs=0.02)
    assert model.report_["rows"] == {"labeled": 100, "ambiguous": 0, "unlabeled": 500}
    assert model.report_["held_out"]["accuracy"] == pytest.approx(right.mean(), abs=0.1)


@pytest.mark.parametrize("noise", [guesses(KINDS, 0), [f"note {row}" for row in range(600)]])
def test_a_useless_column_changes_nothing_and_is_named(door, noise):
    table = {"text": TEXTS, "noise": noise}
    model = door.fit(table, Y, hint_columns="noise")
    assert [(hint["column"], hint["use"]) for hint in model.report_["hints"]] == [
        ("noise", "ignored")
    ]
    assert model.predict_proba(table) == pytest.approx(door.fit(TEXTS, Y).predict_proba(TEXTS))


def test_each_column_has_its_own_reliability(door):
    table = {"text": TEXTS, "a": guesses(KINDS, 0.9), "b": guesses(KINDS, 0.5, seed=2)}
    good, poor = door.fit(table, Y, hint_columns=["a", "b"]).report_["hints"]
    assert good["reliability"] > 0.85 > 0.75 > poor["reliability"]


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_guesses_may_be_absent_misspelt_or_new(door, form):
    y = [None if label == "home" else label for label in Y]
    spelt = [None, "", "N/A", *(f'"{kind.upper()}."' for kind in KINDS[3:])]
    spelt = [cell if row % 5 else "unknown" for row, cell in enumerate(spelt)]
    table = form({"text": TEXTS, "guess": spelt})
    model = door.fit(table, y, hint_columns="Guess")
    assert model.classes_.tolist() == ["HOME", "food", "transport"]
    found = np.char.lower(door.best(model, table)) == KINDS
    assert found[np.arange(600) % 5 > 0].mean() > 0.95


def test_guesses_alone_train_a_model(door):
    table = {"text": TEXTS, "guess": guesses(KINDS, 0.7)}
    model = door.fit(table, hint_columns="guess")
    assert accuracy(door, model, table) > 0.8
    assert not model.report_["held_out"]
    assert model.report_["hints"][0]["reliability"] is None


def test_a_vocabulary_closes_the_list_of_labels(door):
    table = {"text": TEXTS, "guess": KINDS.tolist()}
    y = [None if label == "home" else label for label in Y]
    model = door.fit(table, y, hint_columns="guess", vocabulary=["food", "transport"])
    assert model.classes_.tolist() == ["food", "transport"]


def test_a_cell_may_guess_several_tags():
    tags = [[kind, "odd"] if row % 2 else [kind] for row, kind in enumerate(KINDS.tolist())]
    for cells in (tags, list(map("; ".join, tags)), list(map(str, tags))):
        table = {"text": TEXTS, "guess": cells}
        model = Tagger(hint_columns="guess").fit(table, tags, sample_weight=np.arange(600) < 100)
        found = zip(model.predict(table), tags, strict=True)
        assert np.mean([set(own) == set(true) for own, true in found]) > 0.98


def test_new_rows_may_lack_the_column_but_training_rows_may_not(door, tmp_path):
    table = {"text": TEXTS, "guess": guesses(KINDS, 0.7)}
    door.fit(table, Y, hint_columns="guess").save(tmp_path / "model")
    model = scantly.load(tmp_path / "model")
    with pytest.warns(UserWarning, match="no column 'guess'"):
        without = model.predict_proba(TEXTS)
    assert without == pytest.approx(model.predict_proba(table | {"guess": [None] * 600}))
    with pytest.raises(ValueError, match="names 'LLM', but X has only 'text', 'guess'"):
        door.fit(table, Y, hint_columns="LLM")
    with pytest.raises(ValueError, match="no column to learn from"):
        door.fit({"guess": table["guess"]}, Y, hint_columns="guess")


def test_guesses_beside_numbers(door):
    codes = np.unique(KINDS, return_inverse=True)[1]
    numbers = np.eye(3)[codes] + np.random.default_rng(0).normal(0, 0.7, (600, 3))
    table = pd.DataFrame(numbers, columns=list("abc")).assign(
        guess=np.array(guesses(codes, 0.7), float)
    )
    for y in (None, first_labels(codes, 100)):
        model = door.fit(table, y, hint_columns="guess")
        assert (door.best(model, table) == codes).mean() > (table["guess"] == codes).mean()
