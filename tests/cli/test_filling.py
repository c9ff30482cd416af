"""fill gives the user's own file back, finished."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from scipy.special import expit, logit

from cli.sheets import OURS
from encoder.toy_encoder import write_model
from scantly import Classifier, io, load
from scantly._workflow.filling import Filling
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import people_only

WORDS = {"bread": "rye oven dough crust", "drink": "tea juice cup ice", "=soup": "leek broth ladle"}
OFFLINE, KEEP = ("--encoder", "none"), ("--save-model", "model")


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def dishes():
    """(text, true class) pairs, of which the words give the class away."""
    random, kinds = np.random.default_rng(0), [*WORDS] * 40
    texts = (" ".join(random.choice(WORDS[kind].split(), 5)) for kind in kinds)
    return [(f"{text} n{n}", kind) for n, (text, kind) in enumerate(zip(texts, kinds, strict=True))]


def test_a_workbook_of_classes(scantly, dishes):
    odd = [
        ("tea juice cup ice tea", "bread"),
        ("rye oven crust", "bread|drink"),
        ("quantum chromodynamics", None),
        (None, None),
        ("tea cup juice", "?"),
    ]
    given = [*odd, *((text, kind if n < 60 else None) for n, (text, kind) in enumerate(dishes))]
    book = Workbook()
    book.active.append(("id", "Dish", "Category", "Length"))
    for n, row in enumerate(given, 2):
        book.active.append((f"d{n}", *row, f"=LEN(B{n})"))
        book.active.cell(n, 3).data_type = "s"
    book.active.append(("Total", "=COUNTA(B2:B9)"))
    book.create_sheet("Notes")["A1"] = "=1+1"
    book.save("a.xlsx")
    before = Path("a.xlsx").read_bytes()

    result = scantly("fill", "a.xlsx", "-o", "b.xlsx", *OFFLINE, *KEEP)
    assert Path("a.xlsx").read_bytes() == before
    copy = load_workbook("b.xlsx")
    header, *rows, total = copy.active.values
    assert [row[:4] for row in copy.active.values] == list(load_workbook("a.xlsx").active.values)
    assert (header[4:], total[4:]) == (tuple(OURS), (None,) * len(OURS))
    assert copy["Notes"]["A1"].value == "=1+1"
    flags = ["label looks wrong", None, "fits no class", "no text", None]
    assert [row[6] for row in rows[:5]] == flags
    assert [rows[n][4] for n in (0, 1, 3, 4)] == ["bread", "bread", None, "drink"]
    assert [row[7] for row in rows[:5]] == ["given", "given", "model", None, "model"]
    assert re.match(r"bread \(\d+%\) \| drink \(", rows[0][8])
    assert [row[4] for row in rows[5:]] == [kind for _, kind in dishes]
    assert {cell.data_type for cell in copy.active["E"] if cell.value} == {"s"}

    model = load("model")
    assert isinstance(model, Classifier)
    chances = model.predict_proba([text for text, _ in dishes[60:]]).max(axis=1)
    slope, shift, ceiling = model.report_["confidence"].values()
    expected = ceiling * expit(slope * logit(chances) + shift)
    scantly("predict", "model", "a.xlsx", "--keep-columns", "-o", "c.xlsx")
    as_new = list(load_workbook("c.xlsx").active.values)[66:-1]
    np.testing.assert_allclose([row[5] for row in as_new], expected, atol=1e-3)
    # The fit scored these rows as part of its graph, and the saved model scores them as new ones.
    np.testing.assert_allclose([row[5] for row in rows[65:]], expected, atol=3e-3)
    low, high = model.report_["quality"]["interval"]
    assert f"({low:.1%} to {high:.1%})" in result.out
    assert "Filled in 62 of 125 rows" in result.out
    first = scantly("suggest", "model", "a.xlsx", "--wrong").rows()[0]
    assert (first["id"], first["given"], first["suggested"]) == ("d2", "bread", "drink")
    first = scantly("explain", "model", "--text", "the tea").rows()[0]
    assert (first["class"], first["feature"]) == ("drink", "tea")


def test_tags_are_learnt_from_the_tagged_rows_alone(scantly, recipes, table):
    header, _, *rows = csv.reader(recipes.read_text().splitlines())
    given = [row if n < 100 else [*row[:2], ""] for n, row in enumerate(rows)]
    table("a.csv", [header, *given, ("x", "tea cup juice", "drink; soup"), ("y", "zinc", "")])
    facts = scantly("fill", "a.csv", "-o", "b.csv", *OFFLINE, "--json").json()
    *filled, spoilt, strange = read_csv("b.csv")
    for row, (*_, tags) in zip(filled, rows, strict=True):
        assert set(row["suggested"].split("; ")) == set(tags.split("; "))
    assert (spoilt["suggested"], spoilt["flag"]) == ("drink; soup", "label looks wrong")
    assert " | drink (" in spoilt["choices"]
    assert float(strange["confidence"]) < 0.7 < min(float(row["confidence"]) for row in filled)
    assert (facts["filled"], facts["held_out"]["n_rows"]) == (50, 101)
    assert facts["flags"] == {"label looks wrong": 1}

    scantly("fill", "b.csv", "-o", "c.csv", *OFFLINE)
    assert read_csv("c.csv") == read_csv("b.csv")


def test_labels_are_taken_as_they_were_meant(scantly, dishes, table):
    slips = [("rye crust", "Bread"), ("tea ice", "DRINK "), ("leek broth", "TBD")]
    table(
        "a.csv", [("Dish no.", "text", "label"), *((n, *r) for n, r in enumerate(dishes + slips))]
    )
    notes = scantly("fill", "a.csv", "-o", "b.csv", *OFFLINE, *KEEP).err
    assert "'Bread' for 'bread'" in notes
    assert "kept apart" not in notes
    assert [row["suggested"] for row in read_csv("b.csv")[-3:]] == ["bread", "drink", "'=soup"]
    assert scantly("evaluate", "model", "a.csv", "--json").json()["accuracy"] == 1
    assert scantly("predict", "model", "a.csv").rows()[1]["id"] == "1"
    Path("names.txt").write_text("bread\nBread\ndrink\n=soup\nTBD\n")
    scantly("fill", "a.csv", "-o", "b.csv", *OFFLINE, *KEEP, "--vocabulary", "names.txt")
    assert load("model").classes_.tolist() == ["=soup", "Bread", "TBD", "bread", "drink"]


def test_a_few_semicolons_do_not_outrank_lists_with_commas(table):
    tags = [[f"t{n}", f"t{n + 1}", f"rare{n}"] for n in range(20)]
    rows = [(f"row {n}", (", " if n else "; ").join(row)) for n, row in enumerate(tags)]
    data = io.read(table("a.csv", [("text", "tags"), *rows]))
    assert (data.tags, data.layout["tag_separators"]) == (tags, [",", ";"])


def test_a_row_of_zeros_is_an_answer_where_other_rows_are_empty(scantly, table):
    kinds = [("sugar", 1, 0), ("lemon", 0, 1), ("water", 0, 0)] * 30
    rows = [
        (f"{text} n{n}", *(flags if n < 60 else ("", ""))) for n, (text, *flags) in enumerate(kinds)
    ]
    table("a.csv", [("text", "sweet", "sour"), *rows])
    scantly("fill", "a.csv", "-o", "b.csv", *OFFLINE, "--task", "tag")
    found = [(row["suggested"], row["flag"]) for row in read_csv("b.csv")]
    assert found == [("sweet", ""), ("sour", ""), ("", "")] * 30


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "xlsx"])
def test_labels_that_are_numbers_stay_numbers(scantly, ending):
    truth = [3, 10] * 20
    frame = pd.DataFrame({"size": np.add(truth, np.linspace(0, 1, 40)), "label": truth})
    frame.loc[frame.index % 3 > 0, "label"] = None
    lines = {"orient": "records", "lines": True}
    write, read, options = {
        "parquet": (frame.to_parquet, pd.read_parquet, {}),
        "jsonl": (frame.to_json, pd.read_json, lines),
        "xlsx": (frame.to_excel, pd.read_excel, {}),
    }[ending]
    write(f"a.{ending}", **options)
    scantly("fill", f"a.{ending}", "-o", f"b.{ending}")
    as_stored = {} if ending == "parquet" else {"dtype": object}
    assert read(f"b.{ending}", **options, **as_stored)["suggested"].tolist() == truth


def test_names_alone_fill_a_pipe_and_admit_that_the_quality_is_unknown(scantly, tmp_path):
    write_model(tmp_path / "toy")
    Path("names.txt").write_text("apple\npear\n")
    lines = '{"text": "red apple"}\n{"text": "green pear"}\n'
    options = ("--vocabulary", "names.txt", "--encoder", "toy", "--task", "tag")
    result = scantly("fill", "-", "-o", "b.jsonl", *options, stdin=lines)
    records = map(json.loads, Path("b.jsonl").read_text().splitlines())
    assert [record["suggested"][0] for record in records] == ["apple", "pear"]
    assert "quality of the filled rows is unknown" in result.out


def test_a_person_has_the_last_word_on_checked_rows(dishes, table):
    data = io.read(table("a.csv", [("text", "label"), ("tea juice cup ice tea", ""), *dishes]))
    data.tags[0] = ["bread"]
    model = Trained(Classifier(encoder=None).fit(data.X, [row[0] for row in data.tags]))
    found = Labelling.of(data, is_exclusive=True)
    first = Filling(model, data, found).fill()[0]
    assert (first.labels, first.flag, *first.others) == (["bread"], "label looks wrong", "drink")
    found.answer(0, ["bread"], [])
    assert Filling(model, data, found).fill()[0][:3] == (["bread"], 1, None)
    assert people_only(data, found)[1].labels == [dishes[0][1]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.csv -o a.csv", "would be overwritten"),
        ("a.csv -o link.csv", "would be overwritten"),
        ("a.csv -o v.csv --vocabulary v.csv", "would be overwritten"),
        ("a.csv -o b.csv --save-model a.csv", "would be overwritten"),
        ("a.csv -o b.csv --save-model ./b.csv", "a file each"),
        ("a.csv -o b.xlsx", "Call it b.csv"),
        ("a.csv -o b.csv --encoder ./nowhere", "is not a folder"),
        ("v.csv -o b.csv", "no column of labels"),
    ],
)
def test_a_mistake_is_refused_and_writes_nothing(scantly, arguments, cause):
    Path("a.csv").write_text("text,label\nrye,bread\ntea,drink\nleek,\n")
    Path("v.csv").write_text("text\nbread\ndrink\n")
    Path("link.csv").symlink_to("a.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in scantly("fill", *arguments.split(), status=1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
