"""Several label columns in one run, one copy and one model file."""

import numpy as np
import pandas as pd
import pytest

import scantly as library
from cli.sheets import OURS, dishes, edit, load, save

BOTH = ("--label-columns", "Kind,Mood", "--encoder", "none")
MOODS = {"good": "lovely", "bad": "awful"}


def two_questions():
    """The columns are labelled on different rows."""
    rows, moods = dishes(150, 60), np.random.default_rng(0).choice([*MOODS], 150)
    return [
        row | {"Dish": f"{row['Dish']} {MOODS[mood]}", "Mood": mood if 30 <= at < 90 else None}
        for at, (row, mood) in enumerate(zip(rows, moods.tolist(), strict=True))
    ]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_each_column_gets_its_own_columns_figures_and_corrections(scantly, ending):
    first, second, third = (f"{name}.{ending}" for name in "abc")
    report = scantly("fill", save(first, two_questions()), "-o", second, *BOTH, "--json").json()
    rows = edit(second, {120: {"Mood suggested": "mixed"}})
    names = [f"{column} {role}" for column in ("Kind", "Mood") for role in OURS[:5]]
    assert list(rows[0]) == ["Dish", "Kind", "Mood", *names, "spot_check"]
    assert all(MOODS[row["Mood suggested"]] in row["Dish"] for row in rows)
    assert [own["filled"] for own in report["columns"].values()] == [90, 90]
    again = scantly("fill", second, "-o", third, "--encoder", "none", "--json").json()
    assert again["columns"]["Mood"]["labels"] == {"given": 60, "corrected": 1}
    assert again["columns"]["Kind"]["labels"] == {"given": 60}
    assert list(load(third)[0]) == list(rows[0])
    assert "people's labels" in scantly("fill", first, "-o", second, *BOTH, status=1).err


def test_one_spot_check_serves_them_all(scantly):
    scantly("fill", save("a.csv", two_questions()), "-o", "b.csv", *BOTH)
    save("b.csv", [row | {"spot_check": row["spot_check"] and "ok"} for row in load("b.csv")])
    report = scantly("fill", "b.csv", "-o", "c.csv", *BOTH, "--json").json()
    assert {own["quality"]["basis"] for own in report["columns"].values()} == {"spot check"}


def test_tag_columns_are_apart_only_if_they_ask_different_things(scantly):
    options = ("--encoder", "none", "--tag-columns")
    scantly("fill", save("a.csv", two_questions()), "-o", "b.csv", *options, "Kind,Mood")
    assert "Mood suggested" in load("b.csv")[0]
    pairs = [(row["Dish"], [*(row["Kind"] or "").split("; "), ""]) for row in dishes(tags=True)]
    save("c.csv", [{"Dish": dish, "Main": own[0], "Also": own[1]} for dish, own in pairs])
    scantly("fill", "c.csv", "-o", "d.csv", *options, "Main,Also")
    assert "suggested" in load("d.csv")[0]


@pytest.mark.parametrize("command", ["fill", "train"])
def test_one_model_file_holds_them_all(scantly, command):
    outputs = ("-o", "m") if command == "train" else ("-o", "b.csv", "--save-model", "m")
    scantly(command, save("a.csv", two_questions()), *outputs, *BOTH)
    (record,) = scantly("predict", "m", "--text", "tea cup awful").rows()
    assert (record["Kind class"], record["Mood class"]) == ("drink", "bad")
    save("new.csv", [{"id": 1, "Dish": "leek broth lovely"}])
    (row,) = scantly("predict", "m", "new.csv", "--keep-columns").rows()
    assert (row["Kind suggested"], row["Mood suggested"]) == ("soup", "good")
    assert "Choose one with --label-columns" in scantly("evaluate", "m", "a.csv", status=1).err
    assert (
        scantly("evaluate", "m", "a.csv", "--label-columns", "Mood", "--json").json()["rows"] == 60
    )
    assert list(scantly("info", "m", "--json").json()["columns"]) == ["Kind", "Mood"]
    models = library.load("m")
    assert {name: own[0] for name, own in models.predict(["rye oven lovely"]).items()} == {
        "Kind": "bread",
        "Mood": "good",
    }


def test_each_text_is_encoded_once():
    class Counting:
        seen = []  # noqa: RUF012

        def encode(self, texts):
            self.seen += texts
            return np.array([[text.count(letter) + 0.1 for letter in "aeiorlwy"] for text in texts])

    table = pd.DataFrame(two_questions())
    filled = library.fill(table, ["Kind", "Mood"], encoder=(encoder := Counting()))
    assert list(filled.models) == ["Kind", "Mood"]
    assert sorted(text for text in encoder.seen if text in set(table.Dish)) == sorted(table.Dish)


def test_bare_text_serves_a_model_of_several_features(scantly):
    rows = [
        row | {"Price": 1.5 + at % 9, "Day": f"2024-01-{1 + at % 28:02}"}
        for at, row in enumerate(dishes())
    ]
    scantly("fill", save("a.csv", rows), "-o", "b.csv", "--encoder", "none", "--save-model", "m")
    assert scantly("predict", "m", "--text", "tea cup juice").rows()[0]["class"] == "drink"
