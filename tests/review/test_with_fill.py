"""Answers reach `fill` and `train`, whichever file they were given on, and no export loses work."""

import csv
import json
import os
import stat
from contextlib import suppress
from pathlib import Path

import pytest

from cli.sheets import dishes, edit, load, save
from review.tickets import read_sheet, tickets
from scantly.cli import main


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with suppress(SystemExit):
            main([*arguments, "--encoder", "none"])
        return capsys.readouterr().err

    return run


def answer(server, answers):
    for row, label in answers.items():
        revision = server.call("state")["revision"]
        server.call("answer", revision=revision, row=row, accept=[label], reject=[])
    return server


def export(server):
    return json.loads(server.request(f"{server.address.path}api/export", "{}")[1])


def answered(path):
    return {row["Dish"]: row["suggested"] for row in load(path) if row["source"] == "answered"}


def test_answers_follow_their_rows_into_copies_and_later_sheets(serve, run):
    rows = [row | {"Price": f"{at % 7}.50"} for at, row in enumerate(dishes())]
    save("may.csv", rows).chmod(0o600)
    run("fill", "may.csv", "-o", "copy.csv")
    answer(serve("may.csv"), {60: "cake", 61: "pie"}).kill()
    server = answer(serve("copy.csv"), {62: "cake"})
    expected = {rows[at]["Dish"]: label for at, label in [(60, "cake"), (61, "pie"), (62, "cake")]}
    # The page is still open, and a spreadsheet has dropped the prices' last zero.
    june = [row | {"Price": row["Price"][:-1]} for row in load("copy.csv")[::-1]]
    save("june.csv", [*june, *dishes(9, 0, seed=1)])
    assert "3 answered in a review" in run("fill", "june.csv", "-o", "done.csv")
    assert answered("done.csv") == expected
    assert "3 answered" in run("train", "may.csv", "-o", "m", "--label-columns", "Kind")
    assert answered(export(server)["sheet"]) == expected
    save("other.csv", dishes(seed=2))
    assert "answered" not in run("fill", "other.csv", "-o", "other-done.csv")
    if os.name == "posix":
        assert stat.S_IMODE(Path("may.csv.journal").stat().st_mode) == 0o600


def test_of_an_answer_and_a_correction_the_later_holds(serve, run):
    save("a.csv", dishes())
    answer(serve("a.csv"), {60: "cake"}).kill()
    run("fill", "a.csv", "-o", "b.csv")
    edit("b.csv", {60: {"suggested": "pie"}, 61: {"suggested": "pie"}})
    answer(serve("b.csv"), {61: "cake"}).kill()
    run("fill", "b.csv", "-o", "c.csv")
    found = [(row["suggested"], row["source"], row["flag"]) for row in load("c.csv")[60:62]]
    assert found == [("pie", "corrected", "labels disagree"), ("cake", "answered", None)]


def test_an_answer_stays_with_the_unlabelled_one_of_equal_rows(serve, run):
    rows = dishes()
    save("a.csv", [*rows, rows[0] | {"Kind": None}])
    answer(serve("a.csv"), {90: "cake"}).kill()
    save("a.csv", load("a.csv")[::-1])
    run("fill", "a.csv", "-o", "b.csv")
    first, *_, last = load("b.csv")
    assert (first["suggested"], last["suggested"]) == ("cake", rows[0]["Kind"])


def test_each_label_column_has_a_journal_of_its_own(serve, run):
    save("a.csv", [row | {"Size": None} for row in dishes()])
    answer(serve("a.csv", "--label-columns", "Kind"), {60: "cake"}).kill()
    server = serve("a.csv", "--label-columns", "Size")
    assert server.call("labels") == [[]]
    answer(server, {60: "big", 61: "small"}).kill()
    assert Path("a.csv.Size.journal").exists()
    for column, labels in [("Kind", {"cake"}), ("Size", {"big", "small"})]:
        run("fill", "a.csv", "-o", f"{column}.csv", "--label-columns", column)
        assert set(answered(f"{column}.csv").values()) == labels
    named = ("--label-columns", "Size", "--journal", "a.csv.journal")
    assert "is about the column 'Kind'" in run("review", "a.csv", *named)


def test_an_export_replaces_only_what_it_wrote_itself(serve, run):
    save("a.csv", dishes())
    Path("done.scantly").write_text("an earlier model")
    server = answer(serve("a.csv", "-o", "done.csv"), {60: "cake"})
    first = export(server)
    assert Path("done.scantly").read_text() == "an earlier model"
    assert [Path(first[kind]).name for kind in ("sheet", "model")] == ["done.csv", "done-2.scantly"]
    second = export(answer(server, {60: "pie"}))
    assert (second["sheet"], second["model"]) == (first["sheet"], first["model"])
    edit("done.csv", {61: {"suggested": "tart"}})
    third = export(server)
    assert "left alone" in third["notices"][0]
    assert (load("done.csv")[61]["suggested"], Path(third["sheet"]).name) == ("tart", "done-3.csv")
    server.kill()
    assert "pass --overwrite" in run("review", "a.csv", "-o", "done.csv")


def test_a_review_with_rules_and_hints_exports_columns_that_form_a_tree(serve, tmp_path):
    texts, labels = tickets(90)
    rows = [("text", "Area", "Topic", "Guess")]
    for row, (text, [own]) in enumerate(zip(texts, labels, strict=True)):
        area = "post" if own == "delivery" else "web"
        rows.append((text, *((area, own) if row < 30 else ("", "")), own if row % 2 else ""))
    with open(sheet := tmp_path / "tree.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    (rules := tmp_path / "rules.csv").write_text("label,contains\nbilling,invoice\n")
    options = ["--label-columns", "Area,Topic", "--rules", rules, "--hint-columns", "Guess"]
    server = serve(sheet, *options)
    assert ["Guess", labels[41][0]] in server.do("open", number=43)["card"]["facts"]
    server.do("rename", column=1, old="billing", new="money")
    done = read_sheet(
        json.loads(server.request(f"{server.address.path}api/export", "{}")[1])["sheet"]
    )
    paths = {(row["Area suggested"], row["Topic suggested"]) for row in done}
    assert paths == {("web", "money"), ("web", "login"), ("post", "delivery")}
    ruled = [row for row in done[30:] if "invoice" in row["text"]]
    assert {row["Topic source"] for row in ruled} == {"rule"}
