"""Drives the themes, the overview, the table and the card, in a narrow window."""

import csv
import json
import re

from playwright.sync_api import expect

from review.driving import (
    MARKUP,
    expect_answers,
    expect_last,
    expect_tidy,
    export,
    go_to,
    name_in_dialog,
    shown_row,
    type_label,
)
from review.tickets import read_sheet, tickets, write_sheet

NARROW = {"width": 360, "height": 640}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def example_rows(page):
    boxes = page.locator("#examples input")
    return boxes.evaluate_all("boxes => boxes.map(box => Number(box.dataset.key))")


def test_from_themes_to_classes_that_are_renamed_split_and_merged(serve, tab, tmp_path):
    texts, labels = tickets(90)
    texts = [
        f"{t} {MARKUP}" if own == ["login"] else t for t, own in zip(texts, labels, strict=True)
    ]
    page = tab(serve(write_sheet(tmp_path / "open.csv", texts, labels, 0), "--task", "classify"))
    page.set_viewport_size(NARROW)
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.type("/x")
    expect(page.locator("#search")).to_have_value("x")
    expect(page.locator("#offered li")).to_have_count(6)

    press(page, "Escape", "t")
    expect(page.locator("#theme")).to_be_visible()
    expect(page.locator("#adopt")).to_be_disabled()
    expect_tidy(page)
    dismissed = page.inner_text("#theme-name")
    press(page, "d")
    expect(page.locator("#themes .dismissed")).to_have_count(1)
    press(page, "u")
    expect(page.locator("#themes .dismissed")).to_have_count(0)
    expect(page.locator("#theme-name")).to_have_text(dismissed)
    ticked = {}
    for done in range(1, 7):
        rows = example_rows(page)
        [label] = labels[rows[0]]
        expect(page.locator("#examples .name").first).to_have_text(texts[rows[0]])
        expect_tidy(page)
        belonging = [row for row in rows[: 2 if done == 1 else 3] if labels[row] == [label]]
        press(page, *(f"{rows.index(row) + 1}" for row in belonging))
        ticked |= dict.fromkeys(belonging, label)
        type_label(page, label)
        expect(page.locator("#themes .done")).to_have_count(done)
        if belonging != rows:
            expect(page.locator("#theme-help")).to_contain_text("Do the others belong")
            press(page, "m")
            expect(page.locator("#examples label")).to_have_count(6)
            press(page, "d")
    expect(page.locator("#no-themes-title")).to_have_text("That was the last theme")
    expect(page.locator("#counts")).to_contain_text(f"{len(ticked)} of 90 rows")
    page.get_by_role("button", name="Rows that fit no class").press("Enter")
    expect(page.locator("#theme")).to_be_visible()
    assert ticked.keys().isdisjoint(example_rows(page))

    press(page, "l")
    expect(page.locator("#overview-title")).to_have_text("label: 3 classes")
    page.get_by_role("button", name="login").focus()
    press(page, "n")
    name_in_dialog(page, MARKUP)
    expect(page.locator("#label-rows .link", has_text=MARKUP)).to_be_visible()
    expect_tidy(page)
    page.get_by_role("button", name="billing").focus()
    press(page, "s")
    expect(page.locator("#asking .picks li")).to_have_count(4)
    page.keyboard.type("delivery\n")
    expect(page.locator("#asking")).to_contain_text("is in use already")
    press(page, "Control+a")
    name_in_dialog(page, "refunds")
    asked_again = [row for row, label in ticked.items() if label == "billing"]
    moved = []
    while asked_again:
        expect(page.locator("#prompt")).to_contain_text(f"{len(asked_again)} left to ask")
        asked_again.remove(row := shown_row(page))
        moved += [] if len(moved) > 1 else [row]
        type_label(page, "refunds" if row in moved else "billing")
    expect(page.locator("#reason")).not_to_contain_text("split")

    press(page, "l")
    expect(page.locator("#overview-title")).to_have_text("label: 4 classes")
    page.get_by_role("button", name="delivery").focus()
    press(page, "m")
    name_in_dialog(page, "bill")
    expect_last(page, "Merged “delivery” into “billing”")
    expect(page.locator("#label-rows tr")).to_have_count(3)
    press(page, "u")
    expect(page.locator("#label-rows tr")).to_have_count(4)

    rows = read_sheet(export(page)[0])
    said = {at: row["suggested"] for at, row in enumerate(rows) if row["source"] == "answered"}
    names = {row: MARKUP if label == "login" else label for row, label in ticked.items()}
    assert said == names | dict.fromkeys(moved, "refunds")


def test_search_filters_bulk_answers_and_a_rule(serve, tab, tmp_path):
    texts, labels = tickets(200)
    texts[199] += f" {MARKUP}"
    page = tab(serve(write_sheet(tmp_path / "rows.csv", texts, labels, 30)))
    page.set_viewport_size(NARROW)
    found = page.locator("#found")
    press(page, "r")
    expect(found).to_have_text("200 rows")
    expect(page.locator("#table-state")).to_have_text("Up to date")
    expect(page.locator("#found-rows tr")).to_have_count(50)
    page.locator("#more").press("Enter")
    expect(page.locator("#found-rows tr")).to_have_count(150)

    type_label(page, "REF199")
    expect(found).to_have_text("1 row")
    expect(page.locator("#found-rows p")).to_have_text(texts[199])
    expect(page.locator("#found-rows mark")).to_have_text("ref199")
    expect(page.locator("#found-rows input")).to_be_focused()
    press(page, " ", "y")
    expect_last(page, "Saved the labels of 1 row.")
    expect(page.locator("#found-rows .said")).to_have_text(labels[199][0])
    expect_tidy(page)

    page.fill("#query", "courier")
    page.select_option("#filter-source", "model")
    matching = [row for row in range(30, 199) if "courier" in texts[row]]
    expect(found).to_have_text(f"{len(matching)} rows")
    page.locator("#all").focus()
    press(page, "a", "b")
    name_in_dialog(page, "couriers")
    expect_last(page, f"Saved the labels of {len(matching)} rows.")
    expect(found).to_have_text("No row matches")
    press(page, "u")
    expect(page.locator("#counts")).to_contain_text("31 of 200")

    page.select_option("#filter-source", "")
    page.fill("#query", "")
    page.select_option("#filter-label", "login")
    expect(found).to_have_text(f"{labels.count(['login'])} rows")
    page.select_option("#filter-confidence", "Under 50%")
    expect(found).to_have_text("No row matches")
    page.select_option("#filter-confidence", "")
    page.select_option("#filter-flag", "no text")
    expect(found).to_have_text("No row matches")
    page.select_option("#filter-flag", "")
    page.select_option("#filter-label", "Any label")

    page.fill("#query", "ref19")
    expect(found).to_have_text("11 rows")
    press(page, "Enter")
    expect(page.locator("#found-rows input").first).to_be_focused()
    press(page, "ArrowDown", "Enter")
    expect(page.locator("#reason")).to_have_text("You opened this row")
    assert shown_row(page) == 190
    press(page, "r")
    page.fill("#query", "ref18")
    expect(page.locator("#found-rows mark").first).to_have_text("ref18")
    press(page, "Escape", "m")
    name_in_dialog(page, MARKUP)
    press(page, "l")
    expect(page.locator("#rule-list li")).to_contain_text(MARKUP)
    expect(page.locator("#overview-state")).to_have_text("Up to date")
    expect(page.locator("#overview-note")).to_contain_text("95% intervals")
    expect_tidy(page)
    page.get_by_role("button", name="Remove").press("Enter")
    expect(page.locator("#rules")).to_be_hidden()
    page.get_by_role("button", name="billing").press("Enter")
    expect(page.locator("#filter-label")).to_have_value("billing")


def test_two_questions_equal_rows_fixed_keys_and_a_spot_check(serve, tab, tmp_path):
    texts, labels = tickets(100)
    texts[70:], labels[70:] = ["parcel late again"] * 30, [["delivery"]] * 30
    topics = [f"{'Post' if own == 'delivery' else 'Web'} > {own}" for [own] in labels]
    moods = ["calm" if row % 2 else "cross" for row in range(100)]
    with open(sheet := tmp_path / "two.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text", "Amount <i>", "Topic", "Mood"])
        for row, text in enumerate(texts):
            table.writerow(
                [text, f"{row}.50", *([topics[row], moods[row]] if row < 16 else ["", ""])]
            )
    server = serve(sheet, "--label-columns", "Topic,Mood", "--task", "classify")
    page, order = tab(server), list(dict.fromkeys(topics))
    page.set_viewport_size(NARROW)

    go_to(page, 80)
    expect(page.locator("#facts")).to_have_text("Amount <i>80.50")
    expect(page.locator("#prompt b")).to_have_text("Topic")
    expect(page.locator("#options [role=option] bdi")).to_have_text(order)
    expect(page.locator("#equal-text")).to_contain_text("29 other rows")
    press(page, "a")
    type_label(page, "post deliv")
    expect(page.locator("#prompt b")).to_have_text("Mood")
    expect_tidy(page)
    press(page, "1")
    expect_last(page, "line 82 and 29 equal rows: Post > delivery · cross")
    expect(page.locator("#counts")).to_contain_text("1 answer · 46 of 100")
    press(page, "u")
    expect(page.locator("#counts")).to_contain_text("0 answers · 16 of 100")
    press(page, "Enter", "Enter")
    expect_answers(page, 1)

    press(page, "p")
    checked = []
    for count in range(1, 51):
        expect(page.locator("#checking")).to_contain_text(f"random row {count} of 50")
        checked.append(row := shown_row(page))
        press(page, f"{order.index(topics[row]) + 1}", "2" if row % 2 else "1")
    expect(page.locator("#checking")).to_contain_text("The spot check is done")
    expect(page.locator("#estimate")).to_contain_text("50 random rows")
    for journal in tmp_path.glob("*.journal"):
        lines = list(map(json.loads, journal.read_text().splitlines()))
        assert [line["row"] for line in lines if line.get("random")] == checked

    press(page, "e")
    figure = re.compile(r"Accuracy of Topic on the filled rows: \d+%.*50 random rows")
    expect(page.locator("#exported-text")).to_contain_text(figure)
    rows = read_sheet(page.locator("#exported code").first.inner_text())
    assert [rows[row]["Mood suggested"] for row in checked] == [moods[row] for row in checked]
    assert [at for at, row in enumerate(rows) if row["spot_check"] == "done"] == sorted(checked)
