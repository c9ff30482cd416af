"""fill on its own copy keeps what people did there, and learns nothing from its own guesses."""

import shutil
from pathlib import Path

import pytest

from cli.sheets import FORMATS, OURS, dishes, edit, load, save


@pytest.fixture
def fill(scantly):
    def run(source, output, *options, status=0):
        return scantly("fill", source, "-o", output, "--encoder", "none", *options, status=status)

    return run


def ours(row, names=("suggested", "source", "flag")):
    return tuple(row[name] for name in names)


@pytest.mark.parametrize("ending", FORMATS)
def test_corrections_outlive_sorting_new_rows_and_further_rounds(fill, ending):
    first, second, third, fourth = (f"{name}.{ending}" for name in "abcd")
    fill(save(first, dishes()), second)
    rows = edit(second, {60: {"suggested": "cake"}, 61: {"suggested": "Cake "}})
    typed = {rows[at]["Dish"] for at in (60, 61)}
    save(second, [*sorted(load(second)[3:], key=lambda row: row["Dish"]), *dishes(20, 0, seed=1)])
    report = fill(second, third, "--json").json()
    assert report["labels"] == {"given": 42, "corrected": 2}
    assert (report["rows"], report["filled"]) == (107, 63)
    fill(third, fourth)
    after = load(third)
    assert list(after[0])[: 2 + len(OURS)] == ["Dish", "Kind", *OURS]
    assert not [name for name in after[0] if name.endswith("_2")]
    corrected = [ours(row) for row in after if row["Dish"] in typed]
    assert corrected in ([(name, "corrected", None)] * 2 for name in ("cake", "Cake"))
    assert all(row["suggested"] and row["choices"].startswith(row["suggested"]) for row in after)
    assert load(fourth) == after


@pytest.mark.parametrize("ending", FORMATS)
def test_an_untouched_copy_of_tags_comes_out_the_same(fill, ending):
    fill(save(f"a.{ending}", dishes(tags=True)), f"b.{ending}")
    report = fill(f"b.{ending}", f"c.{ending}", "--json").json()
    assert (report["labels"], report["changed"]) == ({"given": 45}, [])
    assert load(f"c.{ending}") == load(f"b.{ending}")


def test_tags_can_be_retyped_reordered_and_taken_away(fill):
    fill(save("a.csv", dishes(tags=True)), "b.csv")
    reordered = ";".join(load("b.csv")[51]["suggested"].split("; ")[::-1])
    typed = ["Soup,bread", reordered, None, "cake; soup"]
    edit("b.csv", {at: {"suggested": cell} for at, cell in enumerate(typed, 50)})
    for source, output in ["bc", "cd"]:
        fill(f"{source}.csv", f"{output}.csv")
        rows = load(f"{output}.csv")[50:54]
        assert [row["source"] for row in rows] == ["corrected", "model", "corrected", "corrected"]
        assert [rows[at]["suggested"] for at in (0, 2, 3)] == ["soup; bread", None, "cake; soup"]


def test_a_deleted_class_is_not_suggested_again_unless_the_column_was_cleared(fill):
    fill(save("a.csv", dishes()), "b.csv")
    deleted = edit("b.csv", {70: {"suggested": None}})[70]["suggested"]
    result = fill("b.csv", "c.csv")
    assert "The suggestion changed on 1 row: line 72." in result.out
    fill("c.csv", "d.csv")
    row = load("d.csv")[70]
    assert (row["suggested"] != deleted, row["source"]) == (True, "model")
    assert row["choices"].endswith(f"{deleted} (rejected)")
    edit("b.csv", {at: {"suggested": None} for at in range(90)})
    fill("b.csv", "e.csv")
    assert load("e.csv")[70]["suggested"] == deleted


def test_a_correction_of_a_given_label_is_flagged_until_the_label_column_agrees(fill):
    fill(save("a.csv", dishes()), "b.csv")
    given = edit("b.csv", {0: {"suggested": "cake"}})[0]["Kind"]
    assert "Two labels disagree on 1 row" in fill("b.csv", "c.csv").err
    row = load("c.csv")[0]
    assert (*ours(row), row["Kind"]) == ("cake", "corrected", "labels disagree", given)
    assert f"{given} (overruled)" in row["choices"]
    edit("c.csv", {0: {"Kind": "cake"}})
    fill("c.csv", "d.csv")
    assert ours(load("d.csv")[0]) == ("cake", "corrected", None)


def test_what_a_spreadsheet_makes_of_a_label_is_no_correction(fill):
    codes = {"bread": "007", "drink": "true", "soup": "=x"}
    fill(save("a.csv", [row | {"Kind": codes.get(row["Kind"])} for row in dishes()]), "b.csv")
    saved = {"007": "7", "true": "TRUE", "'=x": "=x"}
    save("b.csv", [row | {"suggested": saved[row["suggested"]]} for row in load("b.csv")])
    assert fill("b.csv", "c.csv", "--json").json()["labels"] == {"given": 45}


@pytest.mark.parametrize(
    ("own", "added"),
    [
        (["source"], ["suggested", "confidence", "flag", "source_2", "choices", "spot_check"]),
        (["flag", "source"], [f"{name}_2" for name in OURS]),
        (["suggested"], [f"{name}_2" for name in OURS]),
    ],
)
def test_the_users_own_columns_are_never_taken_for_ours(fill, own, added):
    rows = [row | dict.fromkeys(own, "model") for row in dishes()]
    fill(save("a.csv", rows), "b.csv")
    edit("b.csv", {60: {added[0]: "cake"}})
    fill("b.csv", "c.csv")
    after = load("c.csv")
    assert list(after[0])[: 2 + len(own) + len(added)] == ["Dish", "Kind", *own, *added]
    assert {row[name] for row in after for name in own} == {"model"}
    assert ours(after[60], added[::3]) == ("cake", "corrected")


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_columns_that_people_put_among_ours_stay(fill, ending):
    fill(save(f"a.{ending}", dishes()), copy := f"b.{ending}")
    rows = load(copy)
    rows[60] |= {"suggested": "cake", "remark": 'said "no", twice\nthen left'}
    names = ["Dish", "Kind", "suggested", "remark", *list(rows[0])[3:]]
    save(copy, [{name: row.get(name) for name in names} for row in rows])
    fill(copy, f"c.{ending}")
    after = load(f"c.{ending}")
    assert list(after[0]) == names
    assert ours(after[60], ["source", "remark"]) == ("corrected", rows[60]["remark"])


def test_a_copy_for_one_label_column_is_not_another_ones(fill):
    rows = [row | {"Size": row["Kind"] and "SML"[at % 3]} for at, row in enumerate(dishes())]
    fill(save("a.csv", rows), "b.csv", "--label-columns", "Kind")
    before = edit("b.csv", {60: {"suggested": "cake"}})
    fill("b.csv", "c.csv", "--label-columns", "Size")
    after = load("c.csv")
    assert {row["suggested_2"] for row in after} <= set("SML")
    assert [row["suggested"] for row in after[58:61]] == [
        *(row["suggested"] for row in before[58:60]),
        "cake",
    ]


def test_a_copy_with_no_header_is_known_by_its_content(fill):
    Path("a.tsv").write_text("".join(f"{r['Dish']}\t{r['Kind'] or ''}\n" for r in dishes()))
    fill("a.tsv", "b.tsv")
    fill("b.tsv", "c.tsv")
    assert Path("c.tsv").read_text() == Path("b.tsv").read_text()


def test_train_and_predict_know_the_corrections_too(fill, scantly):
    fill(save("a.csv", dishes()), "b.csv")
    edit("b.csv", {at: {"suggested": "cake"} for at in (60, 61)})
    notes = scantly("train", "b.csv", "-o", "m", "--label-columns", "Kind").err
    assert "45 in the label column, 2 typed over a suggestion" in notes
    assert "cake" in scantly("info", "m", "--json").json()["classes"]
    save("b.csv", [*load("b.csv"), {"Dish": "tea cup"}, {"Dish": " ", "Kind": "?"}])
    edit("b.csv", {91: {"Kind": None, "choices": "(?)"}})
    scantly("predict", "m", "b.csv", "--keep-columns", "-o", "c.csv")
    rows = load("c.csv")
    assert list(rows[0]) == list(load("b.csv")[0])
    assert ours(rows[0]) == (rows[0]["Kind"], "given", None)
    assert ours(rows[60]) == ("cake", "corrected", None)
    assert ours(rows[90])[:2] == ("drink", "model")


def test_no_command_gives_a_class_to_an_empty_row(fill, scantly):
    fill(save("a.csv", dishes()), "b.csv", "--save-model", "m")
    save("new.csv", [{"id": "a", "Dish": "tea cup"}, {"id": "b", "Dish": None}])
    assert [row["class"] for row in scantly("predict", "m", "new.csv").rows()] == ["drink", ""]
    rows = scantly("predict", "m", "new.csv", "--keep-columns").rows()
    assert [ours(row) for row in rows] == [("drink", "model", ""), ("", "", "no text")]


@pytest.mark.parametrize("name", ["classes", "tags", "payments", "payees"])
def test_the_copies_and_journals_of_the_release_go_on(fill, name):
    shutil.copytree(Path(__file__).parents[1] / "released/journal1" / name, ".", dirs_exist_ok=True)
    ending = "xlsx" if name == "payees" else "csv"
    exported = load(f"sheet-reviewed.{ending}")
    answered = {at: row["suggested"] for at, row in enumerate(exported) if row["reviewed"]}
    assert (len(answered), answered[30]) == (12, "other")
    for source in ["sheet", "filled", "sheet-reviewed"]:
        if source == "sheet-reviewed":
            Path(f"sheet.{ending}.journal").unlink()
        fill(f"{source}.{ending}", output := f"from-{source}.{ending}")
        rows = load(output)
        assert {
            at: r["suggested"] for at, r in enumerate(rows) if r["source"] == "answered"
        } == answered
        assert [column for column in rows[0] if column.startswith("sugg")] == ["suggested"]
    assert [row["reviewed"] for row in rows] == [row["reviewed"] for row in exported]
