"""For fill and review, a sheet is read by what its columns hold."""

import json
import random

import numpy as np
import pandas as pd
import pytest

from scantly import io
from scantly._workflow.tasks import read_for
from scantly._workflow.training import tidy_labels

N = 120
KINDS = [random.Random(n).choice(["pears", "bikes", "tools"]) for n in range(N)]
TEXTS = [f"Something about {kind} on day {n}" for n, kind in enumerate(KINDS)]
AMOUNTS = [round(random.Random(n).uniform(1, 900), 2) for n in range(N)]


def first(cells, count=40, blank=""):
    return [cell if n < count else blank for n, cell in enumerate(cells)]


def every(step, cells):
    return [cells[n // step % len(cells)] if n % step == 0 else "" for n in range(N)]


def as_labels(*names, **options):
    return first([names[n % len(names)] for n in range(N)], **options)


@pytest.fixture
def sheet(tmp_path):
    def sheet(columns, task=None, sep=",", header=True, reading=None, **hints):
        path = tmp_path / "sheet.csv"
        pd.DataFrame(columns).to_csv(path, index=False, sep=sep, header=header)
        return read_for(task, path, reading or {}, by_content=True, **hints)[0]

    return sheet


OTHERS = {
    "nothing else": {},
    "sparse notes": {"Remarks by Jo": every(9, [f"call number {n} back today" for n in range(20)])},
    "notes that recur": {"Notes": every(7, ["checked", "ask again"])},
    "a handful of notes": {"Anmerkung": every(30, ["ok", "prüfen"])},
    "last words": {"More?": every(3, ["no", "no", "thanks"] * 10 + TEXTS[:10])},
    "work to do": {"Stage": ["To do", "Doing", "Done"] * 40},
    "debit and credit": {
        "Soll": [amount if n % 8 else "" for n, amount in enumerate(AMOUNTS)],
        "Haben": every(8, [2500, 2500, 40]),
    },
    "a category with a few gaps": {"Shop": [["", *"ABC" * 7][n % 22] for n in range(N)]},
    "a mark on some rows": {"Cleared": every(3, ["ok"])},
    "dates on some rows": {"Paid": every(2, ["2024-03-01", "2024-04-01"])},
    "ages with gaps": {"Age": every(2, range(20, 50))},
    "full keywords": {"keywords": ["adult; trial", "trial", "adult"] * 40},
    "a full usual name": {"Category": ["new", "old"] * 60},
    "an empty usual name": {"Labels": ""},
    "a free subject": {"Subject": [f"Question number {n}" for n in range(N)]},
}


@pytest.mark.parametrize("others", OTHERS)
@pytest.mark.parametrize("names", [("Grund der Meldung", "Was war"), ("理由", "内容")])
def test_the_partly_filled_column_whose_values_repeat(sheet, names, others):
    data = sheet({names[1]: TEXTS, names[0]: first(KINDS), **OTHERS[others]})
    assert (data.layout["tag_columns"], len(data)) == ([names[0]], N)
    assert data.tags == [[kind] if kind else [] for kind in first(KINDS)]


@pytest.mark.parametrize(
    "names",
    [(0, 1), (4010, 4020, 6300), ("yes", "no"), ("+", "-"), (1.5, 2.5), ("a; b", "b", "c; a")],
)
@pytest.mark.parametrize("count", [4, 40, 115])
def test_labels_of_any_kind_and_number(sheet, names, count):
    data = sheet({"Was": TEXTS, "Betrag": AMOUNTS, "Wahl": as_labels(*names, count=count)})
    tidy = tidy_labels(data, (), ())[0]
    assert (data.layout["tag_columns"], sum(map(bool, tidy.tags))) == (["Wahl"], count)


@pytest.mark.parametrize("name", ["Category", "Kategorie", "Product category", "Decision", "类别"])
def test_a_usual_name_breaks_a_tie(sheet, name):
    optional = {"Project": every(2, ["north", "south"]), "keywords": every(2, ["a; b", "b"])}
    assert sheet({"Text": TEXTS, name: first(KINDS), **optional}).layout["tag_columns"] == [name]
    for cells in (KINDS, ""):
        gappy = {"Shop": [["", *"ABC" * 7][n % 22] for n in range(N)]}
        assert sheet({"Text": TEXTS, name: cells, **gappy}).layout["tag_columns"] == [name]


@pytest.mark.parametrize("names", [("Segment", "Family"), ("Labels", "Category")])
def test_a_real_tie_is_a_question(sheet, names):
    columns = {"Text": TEXTS, names[0]: first(KINDS, 20), names[1]: as_labels("x1", "x2")}
    with pytest.raises(
        io.ReadError, match=f"'{names[0]}', '{names[1]}' could hold.*`tag_columns=`"
    ):
        sheet(columns)
    assert sheet(columns, vocabulary=["x1", "x3"]).layout["tag_columns"] == [names[1]]


def test_with_a_vocabulary_an_empty_column_is_waiting(sheet):
    columns = {"Text": TEXTS, "Project": every(2, ["north", "south"]), "Category": ""}
    data = sheet(columns, vocabulary=["pears", "bikes"])
    assert (data.layout["tag_columns"], data.feature_names) == (["Category"], ["Text", "Project"])


def test_several_columns_may_hold_the_labels(sheet):
    numbered = {
        "Code 1": first(KINDS),
        "Code 2": first(["soon"] * N, 9),
        "Code 3": first(["z"] * N, 1),
    }
    assert sheet({"Text": TEXTS, **numbered}).tags[0] == [KINDS[0], "soon", "z"]
    for no in ("", 0):
        ticks = {kind: first([1 if k == kind else no for k in KINDS]) for kind in sorted({*KINDS})}
        assert sheet({"Text": TEXTS, **ticks}).tags[:40] == [[kind] for kind in KINDS[:40]]


@pytest.mark.parametrize(
    "blank",
    [
        "Uncategorized",
        "(not labelled)",
        "Non catégorisé",
        "Sin categoría",
        "未分类",
        "-",
        "NA",
        "?",
    ],
)
def test_a_placeholder_is_an_empty_cell(sheet, blank):
    data = sheet({"Was": TEXTS, "Wahl": first(KINDS, blank=blank)})
    assert tidy_labels(data, (), ())[0].tags == [[kind] if kind else [] for kind in first(KINDS)]


def test_a_named_placeholder_is_one_too(sheet):
    data = sheet({"Was": TEXTS, "Wahl": first(KINDS, blank="later")}, unlabeled=["later"])
    assert data.layout["tag_columns"] == ["Wahl"]


def test_every_other_column_is_a_feature_or_is_named(sheet):
    left_out = {
        "Ticket no.": range(5000, 5000 + N),
        "Ref": [f"T-{n * 7919:x}" for n in range(1, N + 1)],
        "Created at": "2024-03-01 10:00",
        "Booked": [f"{n % 28 + 1}/03/2024" for n in range(N)],
        "Currency": "EUR",
        "Subcategory": first([f"{kind} {n % 2}" for n, kind in enumerate(KINDS)]),
        "Team": first([f"team {kind}" for kind in KINDS], blank="nobody yet"),
        "Spare": "",
    }
    used = {"Description": TEXTS, "Department": ["north", "south"] * 60, "Amount": AMOUNTS}
    data = sheet({**left_out, **used, "Category": first(KINDS)})
    assert list(data.X) == list(used)
    assert (data.X["Description"], data.X["Amount"].tolist()) == (TEXTS, AMOUNTS)
    assert all(repr(name) in " ".join(data.notes) for name in left_out)


def test_a_description_stays_though_the_rows_of_variants_lack_it(sheet):
    columns = {"Title": first(TEXTS, 44), "Size": ["S", "M"] * 60, "Tags": first(KINDS)}
    assert sheet(columns).feature_names == ["Title", "Size"]


def test_a_slip_in_a_column_that_nobody_asked_for_is_a_missing_value(sheet):
    with pytest.warns(UserWarning, match="'Amount' count as missing: on line 5"):
        data = sheet({"Text": TEXTS, "Amount": [1, 2, 3, "pending"] * 30, "label": first(KINDS)})
    assert np.isnan(data.X["Amount"][3])


def test_a_model_reads_later_files_in_the_same_way(sheet, tmp_path):
    pages = [f"<style>p {{x}}</style><p>R<b>y</b>e &amp; tea</p><p>{n} < 200</p>" for n in range(N)]
    data = sheet({"Seite": pages, "Betrag": AMOUNTS, "Wahl": first(KINDS), "Team": first(KINDS)},
                 reading={"tag_columns": "Wahl"})  # fmt: skip
    (path := tmp_path / "new.csv").write_text(f"Betrag,Other,Seite\n2,x,{pages[0]}\n")
    later = io.read(path, like=json.loads(json.dumps(data.layout)) | {"skip_tags": True})
    assert later.X["Seite"] == data.X["Seite"][:1] == ["Rye & tea 0 < 200"]
    assert list(later.X) == list(data.X) == ["Seite", "Betrag"]


def test_a_header_of_long_questions_and_none_at_all(sheet):
    columns = {"Was ist bei Ihnen heute schiefgelaufen?": TEXTS, "Worum geht es da?": first(KINDS)}
    for header in (True, False):
        data = sheet(columns, header=header)
        assert (data.X, data.tags[0]) == (TEXTS, KINDS[:1])


def test_the_columns_of_an_earlier_copy_change_nothing(sheet):
    ours = {"suggested": KINDS, "confidence": "0.75", "flag": every(3, ["unsure"])}
    amounts = [str(amount).replace(".", ",") for amount in AMOUNTS]
    own = {"Was": [*TEXTS[:-2], "", "Total"], "Betrag": [*amounts[:-2], "", "9"]}
    data = sheet({**own, "Kategorie": "", **ours}, sep=";")
    assert (data.layout["tag_columns"], data.feature_names) == (["Kategorie"], list(own))
    assert (data.cells["suggested"], data.X["Betrag"].tolist()) == (KINDS[:-2], AMOUNTS[:-2])
    assert sheet({**own, **ours}, sep=";").layout["tag_columns"] == []
