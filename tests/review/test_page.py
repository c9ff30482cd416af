"""Drives the real page in Chromium."""

import re

import openpyxl
from playwright.sync_api import expect

import scantly
from review.driving import MARKUP, expect_answers, export, go_to, shown_row, type_label
from review.tickets import read_sheet, tickets, write_sheet

TEXTS, LABELS = tickets(300)


def test_answer_undo_reload_restart_and_export_by_keyboard(serve, tab, sheet):
    before, server = sheet.read_bytes(), serve(sheet)
    page = tab(server)
    first = shown_row(page)
    expect(page.locator("#cells")).to_have_text(f"text{TEXTS[first]}")
    expect(page.locator("#options .active bdi")).to_have_text(LABELS[first][0])
    expect(page.locator("#why")).to_contain_text(f"For {LABELS[first][0]}:")
    expect(page.locator("#similar b").first).to_have_text(LABELS[first][0])
    page.keyboard.press("2")
    expect_answers(page, 1)
    page.keyboard.press("u")
    expect_answers(page, 0)
    assert shown_row(page) == first
    page.keyboard.press("Enter")
    expect_answers(page, 1)
    second = shown_row(page)
    page.reload()
    expect_answers(page, 1)
    assert shown_row(page) == second
    type_label(page, "=1+1")
    expect_answers(page, 2)
    skipped = shown_row(page)
    page.keyboard.press("s")
    expect(page.locator("#last")).to_contain_text("Skipped")

    server.kill()
    expect(page.locator("#problem")).to_contain_text("The review has stopped")
    page = tab(serve(sheet))
    expect_answers(page, 2)
    page.keyboard.press("u")
    expect(page.locator("#last")).to_contain_text("=1+1")
    assert shown_row(page) == skipped
    for count in range(3, 27):
        type_label(page, LABELS[shown_row(page)][0][:4])
        expect_answers(page, count)
    expect(page.locator("#estimate")).to_contain_text("5 random rows")
    expect(page.locator("#plot circle")).to_be_visible()

    copy, model = export(page)
    rows = read_sheet(copy)
    assert sheet.read_bytes() == before
    assert [(row["text"], row["label"]) for row in rows] == [
        (row["text"], row["label"]) for row in read_sheet(sheet)
    ]
    assert sum(row["reviewed"] == "yes" for row in rows) == 26
    assert rows[second]["suggested"] == "'=1+1"
    assert sum([row["suggested"]] != own for row, own in zip(rows, LABELS, strict=True)) < 5
    assert scantly.load(model).predict(["parcel courier late"]).tolist() == ["delivery"]
    assert export(page)[0] == copy.replace("-reviewed", "-reviewed-2")


def test_tags_in_a_workbook_with_markup_and_formulas(serve, tab, tmp_path):
    texts, tags = tickets(60, most_labels=2)
    book = openpyxl.Workbook()
    book.active.append(["text", "tags"])
    for at, (text, own) in enumerate(zip(texts, tags, strict=True)):
        book.active.append([text, "; ".join(own) if at < 40 else None])
    book.active.append([f"{MARKUP} invoice refund", "billing"])
    book.active.append([f"{MARKUP} invoice"])
    book.create_sheet("sums")["A1"] = "=2+3"
    book.save(tmp_path / "book.xlsx")
    (tmp_path / "tags.tsv").write_text(
        "label\tdescription\nbilling\t<img src=y>\ndelivery\t\nlogin\t\n"
    )
    page = tab(serve(tmp_path / "book.xlsx", "--vocabulary", tmp_path / "tags.tsv"))
    page.set_viewport_size({"width": 360, "height": 640})

    go_to(page, 60)
    expect(page.locator("#cells dd")).to_have_text(f"{MARKUP} invoice refund")
    expect(page.locator("#options [aria-selected=true] bdi")).to_have_text(["billing"])
    expect(page.locator("#options small", has_text="<img src=y>")).to_be_visible()
    type_label(page, MARKUP)
    expect(page.locator("#options [aria-selected=true] bdi")).to_have_text(["billing", MARKUP])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text(MARKUP)
    go_to(page, 61)
    expect(page.locator("#similar bdi").first).to_have_text(f"{MARKUP} invoice refund")
    expect(page.locator("#similar b").first).to_have_text(f"billing, {MARKUP}")
    assert page.locator("main img").count() == 0
    assert page.title() != "run"

    go_to(page, tags.index(["login"]))
    page.keyboard.press("3")
    type_label(page, "=SUM(A1:A9)")
    expect(page.locator("#options [aria-selected=true] bdi")).to_have_text(["=SUM(A1:A9)"])
    page.click("#save")
    expect_answers(page, 2)

    copy = openpyxl.load_workbook(export(page)[0])
    cell = copy.active.cell(tags.index(["login"]) + 2, 3)
    assert (cell.value, cell.data_type) == ("=SUM(A1:A9)", "s")
    assert copy.active["C62"].value == f"billing; {MARKUP}"
    assert copy["sums"]["A1"].value == "=2+3"


def test_two_tabs_from_no_labels_to_the_end(serve, tab, tmp_path):
    server = serve(
        write_sheet(tmp_path / "few.csv", TEXTS[:4], LABELS[:4], 0), "--task", "classify"
    )
    page, stale = tab(server), tab(server)
    stale.route("**/api/state", lambda route: None, times=1)
    with stale.expect_request("**/api/state"):
        pass
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.type("one\n")
    expect_answers(page, 1)
    stale.keyboard.type("other\n")
    expect(stale.locator("#problem")).to_contain_text("another tab")
    expect_answers(stale, 1)
    assert shown_row(stale) == shown_row(page)

    assert len(export(page)) == 1
    type_label(page, "two")
    expect_answers(page, 2)
    page.keyboard.press("Shift+1")
    page.keyboard.press("Shift+2")
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text(re.compile("one or two|two or one"))
    page.keyboard.press("n")
    expect(page.locator("#finished-title")).to_have_text("Nothing is left to ask")
    rows = read_sheet(export(page)[0])
    assert [row["reviewed"] for row in rows] == ["yes"] * 4
