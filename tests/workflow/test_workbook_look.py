"""A workbook's copy highlights flagged rows and offers the labels, however often it is made."""

import pytest
from openpyxl import Workbook, load_workbook

from scantly._workflow.writeback import Original
from scantly._workflow.writeback.cells import Look
from scantly.io._read import read_sheet

COLUMNS = {
    "suggested": ["a", "b"],
    "confidence": [1.0, 0.25],
    "flag": [None, "unsure"],
    "source": ["given", "model"],
    "choices": ["a (100%)", "b (25%)"],
}


@pytest.fixture
def book():
    book = Workbook()
    for row in [("text", "label"), ("rye", "a"), ("tea", None)]:
        book.active.append(row)
    return book


def copied(book, folder, labels=("a", "b"), rounds=1):
    book.save(path := folder / "0.xlsx")
    for number in range(1, rounds + 1):
        ours = {name: name for name in COLUMNS} if number > 1 else None
        original = Original(path, read_sheet(path), ours=ours)
        look = Look(["flag"], ["confidence"], {"suggested": labels})
        original.write(path := folder / f"{number}.xlsx", COLUMNS, look)
    return load_workbook(path), original.check(None)


@pytest.mark.parametrize("rounds", [1, 3])
def test_flags_chances_and_a_short_list(book, tmp_path, rounds):
    copy, _ = copied(book, tmp_path, rounds=rounds)
    sheet = copy.active
    assert (copy.sheetnames, sheet.max_column, sheet["D3"].number_format) == (["Sheet"], 7, "0%")
    (rules,) = sheet.conditional_formatting
    (rule,) = rules.rules
    assert (rules.sqref, rule.formula) == ("A2:G3", ["LEN($E2)>0"])
    assert rule.dxf.fill.bgColor.rgb == "FFFFF2CC"
    (offer,) = sheet.data_validations.dataValidation
    assert (offer.sqref, offer.formula1, offer.showErrorMessage) == ("C2:C3", '"a,b"', False)


@pytest.mark.parametrize("labels", [["a, b", "=c"], [f"label {n}" for n in range(300)]])
def test_other_lists_lie_on_a_sheet_of_ours_that_is_never_read_as_data(book, tmp_path, labels):
    book.create_sheet("Scantly")["A1"] = "the user's own"
    copy, _ = copied(book, tmp_path, labels, rounds=3)
    assert copy.sheetnames == ["Sheet", "Scantly", "scantly_"]
    (offer,) = copy.active.data_validations.dataValidation
    title, cells = offer.formula1.replace("$", "").split("!")
    assert [(c.value, c.data_type) for (c,) in copy[title][cells]] == [(x, "s") for x in labels]
    assert copy["Scantly"]["A1"].value == "the user's own"


def test_a_filter_over_empty_columns_already_holds_the_new_ones(book, tmp_path):
    book.active.auto_filter.ref = "A1:Z1000"
    copy, notices = copied(book, tmp_path)
    assert (copy.active["C1"].value, copy.active.auto_filter.ref) == ("suggested", "A1:Z1000")
    assert notices == []


def test_a_filter_over_other_rows_is_left_alone(book, tmp_path):
    book.active.auto_filter.ref = "A90:B95"
    copy, notices = copied(book, tmp_path)
    assert (copy.active.auto_filter.ref, notices) == ("A90:B95", [])


def test_a_protected_sheet_stays_so_but_takes_corrections(book, tmp_path):
    book.active.protection.password = "secret"
    copy, (notice,) = copied(book, tmp_path)
    assert "protected" in notice
    locked = [copy.active[cell].protection.locked for cell in ("B3", "C3", "D3")]
    assert (copy.active.protection.sheet, locked) == (True, [True, False, True])
