"""Rules, hints and trees, through the commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scantly as library
from cli.sheets import edit, load, save
from made_up_payments import PATHS, RULES, first_labels, guesses, payments
from scantly._workflow.paths import separator_of

TEXTS, KINDS = payments()
TRUTH = np.array([PATHS[kind] for kind in KINDS])
WORDS_ONLY = ("--encoder", "none")


def sheet(name, texts=TEXTS, **columns):
    rows = zip(texts, *columns.values(), strict=True)
    return save(name, [dict(zip(["Payment", *columns], row, strict=True)) for row in rows])


def column(path, name):
    return np.array([row[name] or "" for row in load(path)])


@pytest.mark.parametrize("columns", [{}, {"Category": [None] * 300}])
def test_rules_fill_a_sheet_that_has_no_labels(scantly, columns):
    rules = save("rules.csv", RULES)
    done = scantly("fill", sheet("a.csv", **columns), "-o", "b.csv", "--rules", rules, *WORDS_ONLY)
    assert (column("b.csv", "suggested") == KINDS).mean() > 0.95
    matched = [bool({"uber", "bakery", "rent"} & set(text.split())) for text in TEXTS]
    assert column("b.csv", "source").tolist() == np.where(matched, "rule", "model").tolist()
    assert not any(column("b.csv", "confidence"))
    assert "quality of the filled rows is unknown" in done.out
    assert "contains 'UBER'" in done.out
    again = scantly("fill", "b.csv", "-o", "c.csv", "--rules", rules, *WORDS_ONLY, "--json").json()
    assert (again["labels"], again["changed"]) == ({}, [])


@pytest.mark.parametrize("task", ["classify", "tag"])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_report_names_a_wrong_rule_and_its_conflicts(scantly, task, ending):
    rules = save(f"rules.{ending}", [*RULES, {"label": "home", "contains": "sushi"}])
    options = (
        sheet(f"a.{ending}", Kind=first_labels(KINDS, 100)),
        "--rules",
        rules,
        "--task",
        task,
    )
    report = scantly("fill", *options, "-o", f"b.{ending}", *WORDS_ONLY, "--json").json()
    lines = [row + 2 for row, text in enumerate(TEXTS[:100]) if "sushi" in text]
    assert [rule["use"] for rule in report["rules"]] == ["decides"] * 3 + ["ignored"]
    assert (report["rules"][3]["line"], report["rules"][3]["conflicting_rows"]) == (5, lines)
    assert report["labels"] == {"given": 100}
    assert report["quality"]["rows"] == 100
    assert set(column(f"b.{ending}", "source")[:100]) == {"given"}
    assert "Ignored: 1 rule" in scantly("train", *options, "-o", "model").out


def test_a_saved_model_reads_the_columns_that_its_rules_and_hints_need(scantly):
    texts, kinds = payments(400, clarity=0.4)
    columns = {"Ref": [f"{'RF' if row % 40 == 39 else 'PX'}-{row:06}" for row in range(400)]}
    columns["LLM"] = guesses(kinds, 0.9)
    labels = [None if row % 40 == 39 else own for row, own in enumerate(first_labels(kinds, 100))]
    rules = save("rules.csv", [{"label": "refund", "pattern": "^RF", "column": "ref"}])
    options = ("--rules", rules, "--hint-columns", "llm", "--save-model", "model", *WORDS_ONLY)
    done = scantly("fill", sheet("a.csv", texts, **columns, Kind=labels), "-o", "b.csv", *options)
    assert "Text: column 'Payment'." in done.err
    assert "LLM" in done.out
    Path(rules).unlink()
    new = sheet("new.csv", ["card"] * 3, LLM=["home", "food", None], Ref=["PX-1", "PX-2", "RF-3"])
    found = scantly("predict", "model", new, "--batch-size", 2).rows()
    assert [row["class"] for row in found] == ["home", "food", "refund"]
    scantly("predict", "model", new, "--keep-columns", "-o", "c.csv")
    assert column("c.csv", "source").tolist() == ["model", "model", "rule"]
    assert "rule: ref matches" in scantly("explain", "model", new, "--row", 3).out
    assert "transport" in scantly("predict", "model", "--text", "taxi fare ride").out
    assert "no column 'LLM'" in scantly("predict", "model", sheet("d.csv", ["a"], Ref=["P"])).err
    lacking = scantly("predict", "model", sheet("e.csv", ["a"], LLM=["food"]), status=1)
    assert "line 2 reads the column 'ref', but the data has only 'Payment', 'LLM'" in lacking.err


def test_a_model_from_python_does_too(scantly):
    table = {"Payment": TEXTS, "LLM": KINDS.tolist()}
    library.Classifier(encoder=None, hint_columns="LLM").fit(table, first_labels(KINDS, 60)).save(
        "m"
    )
    found = scantly("predict", "m", sheet("new.csv", ["card"] * 2, LLM=["home", "food"])).rows()
    assert [row["class"] for row in found] == ["home", "food"]


@pytest.mark.parametrize("labels", [{}, {"Kind": first_labels(KINDS, 40)}])
def test_a_partly_empty_hint_column_is_not_taken_for_the_labels(scantly, labels):
    hints = [None if row % 2 else kind for row, kind in enumerate(KINDS.tolist())]
    options = ("-o", "b.csv", "--hint-columns", "Category", *WORDS_ONLY, "--json")
    report = scantly("fill", sheet("a.csv", Category=hints, **labels), *options).json()
    assert report["labels"] == ({"given": 40} if labels else {})
    assert report["hints"][0]["filled"] == 150
    assert (column("b.csv", "suggested") == KINDS).mean() > 0.95


@pytest.mark.parametrize(
    ("rule", "options", "message"),
    [
        ({"pattern": "(a"}, (), "rules.csv, line 2: the pattern '(a' cannot be used"),
        ({"contains": "a", "column": "Payee"}, (), "line 2 reads the column 'Payee'"),
        ({"contains": "a"}, ("--hint-columns", "LLM"), "no column 'LLM'"),
        ({"contains": "a"}, ("--hint-columns", "Kind", "--tags", "Kind"), "tags and the hints"),
        ({"contains": "a"}, ("-o", "rules.csv"), "rules.csv"),
    ],
)
def test_faults_are_named_and_nothing_is_written(scantly, rule, options, message):
    data, rules = sheet("a.csv", Kind=first_labels(KINDS, 40)), [{"label": "food"} | rule]
    arguments = ("fill", data, "-o", "b.csv", "--rules", save("rules.csv", rules), *options)
    assert message in scantly(*arguments, *WORDS_ONLY, status=1).err
    assert not Path("b.csv").exists()
    assert load("rules.csv") == rules


def test_paths_in_one_column_need_no_option(scantly):
    # Every third of the daily payments says only that it is one.
    vague = (KINDS != "transport") & (np.arange(300) % 3 == 2)
    texts = np.where(vague, [f"supermarket {text.split(maxsplit=3)[3]}" for text in TEXTS], TEXTS)
    labels = first_labels(TRUTH, 90)
    labels[:3] = [TRUTH[0].split(" > ")[0], TRUTH[1].replace(" > ", ">"), TRUTH[2]]
    data = sheet("a.csv", texts.tolist(), Kind=labels)
    done = scantly("fill", data, "-o", "b.csv", "--save-model", "m", *WORDS_ONLY)
    rows = load("b.csv")
    assert "paths in a tree" in done.err
    assert [(row["suggested"], row["source"]) for row in rows[:3]] == [
        (p, "given") for p in TRUTH[:3]
    ]
    assert {row["suggested"] for row in rows} == set(PATHS.values())
    unsure = [row for row in rows if row["flag"] == "unsure, but its parent is sure"]
    assert unsure
    assert all(
        row["choices"].split(" | ")[1].startswith(("Daily (9", "Daily (100")) for row in unsure
    )
    assert scantly("evaluate", "m", data, "--json").json()["accuracy"] > 0.9


def test_a_vocabulary_with_parents_makes_the_labels_paths(scantly):
    listed = [
        dict(zip(("parent", "label"), path.split(" > "), strict=True)) for path in PATHS.values()
    ]
    options = ("--vocabulary", save("kinds.csv", listed), *WORDS_ONLY)
    scantly("fill", sheet("a.csv", Kind=first_labels(KINDS, 60)), "-o", "b.csv", *options)
    assert (column("b.csv", "suggested") == TRUTH).mean() > 0.95
    scantly("fill", "a.csv", "-o", "c.csv", "--task", "tag", *options)
    assert (
        "Daily" in column("c.csv", "suggested")[np.flatnonzero(KINDS == "food")[-1]].split("; ")[0]
    )


@pytest.mark.parametrize(
    ("labels", "exclusive", "separator"),
    [
        (["Food>Bread", "Food>Milk", "Rent"], True, ">"),
        (["Food → Bread", "Food"], False, " → "),
        (["Food:Bread", "Food:Milk", "Home:Rent"], True, ":"),
        (["lang:en", "lang:de"], False, None),
        (["Age > 50", "Age > 70", "Age <= 50"], True, None),
        (["Wear/Tops", "Wear/Bottoms", "Food", "Rent", "N/A", "Toys"], True, None),
    ],
)
def test_what_is_taken_for_a_path(labels, exclusive, separator):
    assert separator_of(labels, exclusive) == separator


def levels(n_rows=300):
    """Hard texts, on which separate models would contradict each other."""
    texts, kinds = payments(n_rows, clarity=0.3)
    groups = np.array([PATHS[kind].split(" > ")[0] for kind in kinds])
    return texts, {"Kind": first_labels(kinds, 80), "Group": first_labels(groups, 120)}


def paths_in(rows, group="Group suggested", kind="Kind suggested"):
    return {f"{row[group]} > {row[kind].title()}" for row in rows}


def test_columns_that_form_a_tree_never_contradict_each_other(scantly):
    texts, columns = levels()
    columns["Group"][0] = None
    options = ("--label-columns", "Kind,Group", *WORDS_ONLY)
    data = sheet("a.csv", texts, **columns)
    report = scantly("fill", data, "-o", "b.csv", *options, "--save-model", "m", "--json").json()
    rows = load("b.csv")
    assert paths_in(rows) == set(PATHS.values())
    assert [row["Group suggested"] for row in rows[1:120]] == columns["Group"][1:120]
    assert [own["filled"] for own in report["columns"].values()] == [220, 181]
    assert [own["quality"]["rows"] for own in report["columns"].values()][1] == 120
    assert (
        np.mean(
            [float(r["Group confidence"]) > float(r["Kind confidence"]) - 0.1 for r in rows[120:]]
        )
        > 0.9
    )
    edit("b.csv", {200: {"Group suggested": "Away"}, 201: {"Kind suggested": "home"}})
    scantly("fill", "b.csv", "-o", "c.csv", *WORDS_ONLY)
    assert paths_in(load("c.csv")) == set(PATHS.values())

    scantly("train", data, "-o", "trained", *options)
    new = sheet("new.csv", payments(seed=4, clarity=0)[0], Group=["Away"] * 100 + [None] * 200)
    for model in ("m", "trained"):
        found = scantly("predict", model, new).rows()
        assert paths_in(found, "Group class", "Kind class") == set(PATHS.values())
    scantly("predict", "m", new, "--keep-columns", "-o", "d.csv")
    assert set(column("d.csv", "Kind suggested")[:100]) == {"transport"}
    for command in ("evaluate", "explain"):
        scantly(command, "m", data, "--label-columns", "Group")
    assert "Away" in scantly("info", "m").out


def test_each_of_several_columns_takes_its_own_rules_and_hints():
    moods = np.random.default_rng(7).choice(["calm", "cross"], 300)
    table = pd.DataFrame({"text": TEXTS, "kind": first_labels(KINDS, 40), "guess": moods})
    table["mood"] = first_labels(moods, 40)
    settings = {"hint_columns": "guess", "encoder": None}
    filled = library.fill(table, ["kind", "mood"], rules=pd.DataFrame(RULES), **settings)
    kind, mood = filled.report["columns"].values()
    assert [len(own[key]) for own in (kind, mood) for key in ("rules", "hints")] == [3, 0, 0, 1]
    assert (filled.table["mood suggested"] == moods).all()
    assert "rule" in set(filled.table["kind source"])
    with pytest.raises(ValueError, match="could belong to more than one"):
        library.fill(table, ["kind", "mood"], rules=[{"label": "new", "contains": "a"}], **settings)


def test_a_vocabulary_adds_leaves_to_a_tree_of_columns():
    texts, columns = levels()
    table = pd.DataFrame({"text": texts, **columns})
    paths = ["Away > transport", "Away > hotel", "Daily > food", "Daily > home"]
    filled = library.fill(table, ["Group", "Kind"], vocabulary=paths, encoder=None)
    assert filled.models["Kind"].classes_.tolist() == ["food", "home", "hotel", "transport"]
    assert filled.models["Group"].classes_.tolist() == ["Away", "Daily"]
    assert filled.table["Kind suggested"][:80].tolist() == columns["Kind"][:80]
