"""What a person does on the page."""

import re

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"

expect.set_options(timeout=20_000)


def shown_row(page):
    """The page numbers rows as a spreadsheet does, where the header is the first."""
    return int(re.search(r"\d+", page.inner_text("#row"))[0]) - 2


def expect_answers(page, count):
    expect(page.locator("#counts")).to_contain_text(re.compile(rf"^{count} answer"))


def type_label(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def go_to(page, row):
    page.keyboard.press("g")
    page.keyboard.type(f"{row + 2}\n")
    # The row before may have had the same reason, so wait for the number too.
    expect(page.locator("#row")).to_have_text(re.compile(rf"^\D*{row + 2}\b"))
    expect(page.locator("#reason")).to_have_text("You opened this row")


def export(page):
    page.keyboard.press("e")
    expect(page.locator("#exported-title")).to_have_text("Exported")
    paths = page.locator("#exported code").all_inner_texts()
    page.keyboard.press("Escape")
    return paths


def expect_last(page, words):
    expect(page.locator("#last")).to_contain_text(words)


def name_in_dialog(page, text):
    expect(page.locator("#asked")).to_be_focused()
    page.keyboard.type(f"{text}\n")
    expect(page.locator("#asking")).to_be_hidden()


def expect_tidy(page):
    """Nothing is wider than the window, and no markup has become an element."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("img").count() == 1
    assert page.title() != "run"
