"""How long the review page takes to show the next row, with 10,000 rows.

Chromium drives the real page of a real `scantly review`, which has its default settings. A time
runs from the key's press until the frame with the next row has been drawn, and includes writing
the answer to disk. Needs Playwright, and `chromium` on PATH.
"""

import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page

from measure.browser import review_page
from options import add_choice, parser_for
from report.tables import print_table
from review_curves import SETS, Problem

N_ROWS, N_LABELLED = 10_000, 500
# A task that is queued from an animation frame runs once that frame is drawn.
STOPWATCH = """() => {
  window.waited = new Promise((resolve) => {
    let pressed;
    addEventListener("keydown", (event) => { pressed = event.timeStamp; }, { once: true });
    const stop = () => resolve(performance.now() - pressed);
    new MutationObserver((_, observer) => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(stop));
    }).observe(document.getElementById("row"), { childList: true });
  });
}"""


def write_sheet(problem: Problem, path: Path) -> None:
    texts, truth = problem.texts + problem.test_texts, problem.labels + problem.test_labels
    rows = np.random.default_rng(0).permutation(len(texts))[:N_ROWS]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for at, row in enumerate(rows):
            labels = np.atleast_1d(truth[row]) if at < N_LABELLED else []
            writer.writerow([texts[row], "|".join(labels)])


def answer(page: Page) -> tuple[float, bool]:
    """The milliseconds that it took, and whether a refit ran from before it until after it."""
    was_fitting = page.request.get(f"{page.url}api/state").json()["fitting"]
    page.evaluate(STOPWATCH)
    with page.expect_response("**/api/answer") as reply:
        page.keyboard.press("Enter")
    return page.evaluate("waited"), was_fitting and reply.value.json()["fitting"]


def waits(problem: Problem, n_answers: int, pause: float) -> list[tuple[float, bool]]:
    with TemporaryDirectory() as folder:
        write_sheet(problem, sheet := Path(folder, "rows.csv"))
        with review_page(sheet, "--task", problem.task) as page:
            return [time.sleep(pause) or answer(page) for _ in range(n_answers)]


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sets", ["Banking77", "Cooking"])
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pause", type=float, default=0.4, help="Seconds between answers.")
    options, rows = parser.parse_args(), []
    for name in options.sets:
        found = waits(SETS[name](), options.answers, options.pause)
        for when, wanted in [("during a refit", True), ("between refits", False)]:
            if times := [wait for wait, fitting in found if fitting == wanted]:
                figures = np.percentile(times, [50, 95, 100]).round().astype(int)
                rows.append([name, when, len(times), *figures])
    header = ["rows", "when", "answers", "median", "95th percentile", "slowest"]
    print_table("Milliseconds from a key to the next row", header, rows)


if __name__ == "__main__":
    main()
