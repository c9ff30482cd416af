"""How long the review page takes to show the next row or a search, and the server's memory.

Chromium drives the real page of a real `scantly review`, which has its default settings. A time
runs from the key's press until the frame with the result has been drawn, and for a card includes
writing the answer to disk. Needs Playwright, `chromium` on PATH, and Linux for the memory.
"""

import csv
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page

from measure.browser import review_page
from measure.processes import peak_bytes
from options import add_choice, parser_for
from report.tables import print_table
from review_curves import SETS, Problem

N_LABELLED = 500
SEARCHES = ["card", "money", "how", "my account", "not", "why", "time", "can i", "need", "top"]
# A task that is queued from an animation frame runs once that frame is drawn.
STOPWATCH = """(id) => {
  window.waited = new Promise((resolve) => {
    let pressed;
    addEventListener("keydown", (event) => { pressed = event.timeStamp; }, { once: true });
    const stop = () => resolve(performance.now() - pressed);
    new MutationObserver((_, observer) => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(stop));
    }).observe(document.getElementById(id), { childList: true });
  });
}"""


def write_sheet(problem: Problem, n_rows: int, path: Path) -> None:
    """Texts that must be used again get a number, so that no two rows are equal."""
    texts, truth = problem.texts + problem.test_texts, problem.labels + problem.test_labels
    rows = np.resize(np.random.default_rng(0).permutation(len(texts)), n_rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for at, row in enumerate(rows):
            labels = np.atleast_1d(truth[row]) if at < N_LABELLED else []
            text = texts[row] if at < len(texts) else f"{texts[row]} {at // len(texts)}"
            writer.writerow([text, "|".join(labels)])


def timed(page: Page, changing: str, request: str) -> float:
    """The milliseconds from Enter until that element has changed."""
    page.evaluate(STOPWATCH, changing)
    with page.expect_response(f"**/api/{request}"):
        page.keyboard.press("Enter")
    return page.evaluate("waited")


def is_fitting(page: Page) -> bool:
    return page.request.get(f"{page.url}api/state").json()["fitting"]


def measure(page: Page, n_answers: int, pause: float) -> dict[str, list[float]]:
    """The searches come straight after the answers, so a refit runs during most of them."""
    times = defaultdict(list)
    for _ in range(n_answers):
        time.sleep(pause)
        was_fitting, wait = is_fitting(page), timed(page, "row", "answer")
        is_busy = was_fitting and is_fitting(page)
        times[f"next card, {'during a refit' if is_busy else 'between refits'}"].append(wait)
    page.keyboard.press("r")
    for way in ("Words", "Meaning"):
        page.get_by_role("button", name=way).click()
        for words in SEARCHES * 2:
            time.sleep(pause)
            # Without the event that would start a search of its own once typing pauses.
            page.locator("#query").evaluate("(box, words) => { box.value = words; }", words)
            page.focus("#query")
            times[f"search by {way.lower()}"].append(timed(page, "found-rows", "rows"))
    return times


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sets", ["Banking77", "Cooking"])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--pause", type=float, default=0.4, help="Seconds between keys.")
    options, rows, sizes = parser.parse_args(), [], []
    for name, n_rows in product(options.sets, options.rows):
        problem = SETS[name]()
        with TemporaryDirectory() as folder:
            write_sheet(problem, n_rows, sheet := Path(folder, "rows.csv"))
            start = time.perf_counter()
            with review_page(sheet, "--task", problem.task) as (page, server):
                opening = time.perf_counter() - start
                found = measure(page, options.answers, options.pause)
                sizes.append([name, n_rows, round(opening), round(peak_bytes(server) / 1e6)])
        for what, times in sorted(found.items()):
            figures = np.percentile(times, [50, 95, 100]).round().astype(int)
            rows.append([name, n_rows, what, len(times), *figures])
    header = ["set", "rows", "what", "times", "median", "95th percentile", "slowest"]
    print_table("Milliseconds from a key to its result", header, rows)
    print_table("The server", ["set", "rows", "seconds to open", "peak megabytes"], sizes)


if __name__ == "__main__":
    main()
