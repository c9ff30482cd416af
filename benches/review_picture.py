"""Takes the manual's screenshot of the review page, part of the way through generated tickets."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from openpyxl import Workbook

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


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture
    rows = [
        (f"The {thing} {trouble}.{ending}", label)
        for label, troubles in TROUBLES.items()
        for trouble, thing, ending in product(troubles.split("|"), THINGS, ENDINGS)
    ]
    rows = np.random.default_rng(0).permutation(rows).tolist()
    rows.insert(212, [SHOWN, "damaged item"])
    texts, truth = map(list, zip(*rows, strict=True))
    with TemporaryDirectory() as folder:
        book, sheet = Workbook(), Path(folder, "tickets.xlsx")
        given = [label if row < 20 else None for row, label in enumerate(truth)]
        for cells in [("message", "topic"), *zip(texts, given, strict=True)]:
            book.active.append(cells)
        book.save(sheet)
        review = Review(texts, given, task="classify", journal=f"{sheet}.journal")
        review.skip(212)
        while len(review.steps) < 120:
            for row, _, _ in review.ask(10, k=0):
                review.answer(row, truth[row])
            review.estimate()
        with review_page(sheet) as page:
            page.set_viewport_size({"width": 1100, "height": 740})
            page.keyboard.type("g214\n")
            page.wait_for_selector("#cells:has-text('its lid') mark")
            page.wait_for_selector("#similar b")
            page.screenshot(path=picture)


if __name__ == "__main__":
    main()
