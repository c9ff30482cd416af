"""Takes the manual's screenshots of the review page, on generated tickets."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from openpyxl import Workbook
from playwright.sync_api import expect

from measure.browser import review_page
from options import parser_for
from scantly import Review

# Each trouble is joined with every thing and ending.
TROUBLES = {
    "late delivery": "has still not arrived|was due on Monday|is stuck at the depot|never turned up"
    "|has been in transit for weeks|missed its slot again|is taking ages",
    "damaged item": "came with a crack|arrived in a crushed box|is scratched on one side"
    "|was in pieces|has a dent|leaks|was soaked through",
    "wrong item": "is not the one I chose|came in another colour|is a different model"
    "|was swapped for a cheaper one|is not the size I picked|belongs to someone else",
    "refund": "went back weeks ago and I have no money yet|was returned but not credited"
    "|is not for me, so please pay me back|should have been reimbursed by now",
    "payment": "was charged twice|cost more than the price shown|is missing from my invoice"
    "|would not go through on my card|was billed without the discount",
    "change order": "should go to my new address|is no longer needed, so do not send it"
    "|was ordered twice by mistake|needs to come on Friday instead",
    "how to use": "will not pair with my phone|came with no instructions|shows an odd light"
    "|is hard to set up|needs cleaning and I do not know how",
}
THINGS = ["kettle", "desk lamp", "coffee grinder", "speaker", "blender", "heater", "air purifier"]
ENDINGS = ["", " Can you help?", " What should I do?", " It was meant as a gift."]
SHOWN = "The coffee grinder arrived two weeks late, and its lid is cracked. Can I send it back?"


def write_book(path: Path, texts: list[str], labels: list[Any]) -> Path:
    book = Workbook()
    for cells in [("message", "topic"), *zip(texts, labels, strict=True)]:
        book.active.append(cells)
    book.save(path)
    return path


def picture_themes(sheet: Path, picture: Path) -> None:
    """With one word for the thing, since its name would make the themes."""
    rows = [
        (f"{start} item {trouble}.", label)
        for label, troubles in TROUBLES.items()
        for trouble, start in product(troubles.split("|"), ["The", "My", "This"])
    ]
    write_book(sheet, [text for text, _ in rows], [None] * len(rows))
    with review_page(sheet, "--task", "classify") as (page, _):
        page.set_viewport_size({"width": 1100, "height": 610})
        page.click("#see-themes")
        for count in range(3):
            expect(page.locator("#themes .done")).to_have_count(count)
            boxes = page.locator("#examples input")
            expect(boxes).to_have_count(3)
            labels = [rows[int(box.get_attribute("data-key") or 0)][1] for box in boxes.all()]
            usual = max(labels, key=labels.count)
            page.keyboard.type("".join(str(at) for at, own in enumerate(labels, 1) if own == usual))
            page.fill("#theme-label", usual)
            page.click("#adopt" if count < 2 else "#theme-name")
            if count < 2 and len(set(labels)) > 1:
                page.get_by_role("button", name="Next theme").click()
        page.screenshot(path=picture)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    pictures = parser.parse_args().folder
    rows = [
        (f"The {thing} {trouble}.{ending}", label)
        for label, troubles in TROUBLES.items()
        for trouble, thing, ending in product(troubles.split("|"), THINGS, ENDINGS)
    ]
    rows = np.random.default_rng(0).permutation(rows).tolist()
    rows.insert(212, [SHOWN, "damaged item"])
    texts, truth = map(list, zip(*rows, strict=True))
    with TemporaryDirectory() as folder:
        picture_themes(Path(folder, "new tickets.xlsx"), pictures / "review-themes.png")
        given = [label if row < 20 else None for row, label in enumerate(truth)]
        sheet = write_book(Path(folder, "tickets.xlsx"), texts, given)
        review = Review(texts, given, task="classify", journal=f"{sheet}.journal")
        review.skip(212)
        while len(review.steps) < 120:
            for row, _, _ in review.ask(10, k=0):
                review.answer(row, truth[row])
            review.estimate()
        with review_page(sheet) as (page, _):
            page.set_viewport_size({"width": 1100, "height": 720})
            page.keyboard.type("g214\n")
            page.wait_for_selector("#cells:has-text('its lid') mark")
            page.wait_for_selector("#similar b")
            page.screenshot(path=pictures / "review.png")


if __name__ == "__main__":
    main()
