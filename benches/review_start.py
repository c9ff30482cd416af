"""How right the finished sheet is after so many rows were read, from no labels and no list of them.

The sheet's own labels answer, ten rows between fits. From themes, the user reads the three examples
that the page shows of each theme, and labels each, as the page lets them. On the card payments, one
answer may cover all equal rows, rightly or not. Every row that is shown counts as read.
The ways "card" and "text only" also run with the first release on the path.
"""

import warnings
from typing import Any

import numpy as np

import scantly
from data.sheets import THEMED, column
from options import add_choice, parser_for
from report.tables import print_table

ROUND, N_EXAMPLES = 10, 3
CHECKPOINTS, CARD_ANSWERS = (60, 200), 100


def accuracy(review: scantly.Review, X: Any, truth: list[str]) -> float:
    pairs = zip(review.labels, review.model.predict(X).tolist(), truth, strict=True)
    return 100 * np.mean([(given or guess) == true for given, guess, true in pairs])


def on_the_card(review: scantly.Review, truth: list[str], n: int, covers: bool = False) -> None:
    while n > 0:
        for row, reason, _ in review.ask(min(n, ROUND), k=0):
            if row in {step.row for step in review.steps}:
                continue
            if covers and reason != "random":
                cover(review, row, truth[row])
            else:
                review.answer(row, truth[row])
            n -= 1


def cover(review: scantly.Review, row: int, label: str) -> None:
    from scantly.review._changes import Move, Step
    from scantly.review._page.equals import equal_rows

    equals = equal_rows(review._rows, review._log.finder.keys)[row]
    rows = [row, *(other for other in equals if other != row and review._answers.is_open(other))]
    review._take(Move(tuple(Step(own, (label,)) for own in rows), action="equal"))


def from_nothing(texts: list[str], truth: list[str], way: str, seed: int) -> list[float]:
    review, scores = scantly.Review(texts, task="classify", random_state=seed), []
    for theme in scantly.themes(texts, random_state=seed) if way == "themes" else ():
        for row in theme.examples[:N_EXAMPLES]:
            review.answer(row, truth[row])
    for checkpoint in CHECKPOINTS:
        on_the_card(review, truth, checkpoint - len(review.steps))
        scores.append(accuracy(review, texts, truth))
    return scores


def on_payments(label: str, way: str, seed: int) -> float:
    X, truth = column("cards-may", "Description"), column("cards-may", label)
    if way != "text only":
        amounts = np.array(column("cards-may", "Amount"), float)
        X = {"Description": X, "Amount": amounts, "Department": column("cards-may", "Department")}
    review = scantly.Review(X, task="classify", random_state=seed)
    on_the_card(review, truth, CARD_ANSWERS, covers=way == "equal rows")
    return accuracy(review, X, truth)


def main() -> None:
    parser = parser_for(__doc__, ["sheets", "payments"])
    add_choice(parser, "--ways", ["card", "themes", "text only", "equal rows"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    seeds = range(options.seeds)
    warnings.simplefilter("ignore")
    if "sheets" in options.parts:
        rows = []
        for way in (way for way in options.ways if way in ("card", "themes")):
            means = []
            for sheet, names in THEMED.items():
                texts, truth = (column(sheet, name) for name in names)
                means.append(np.mean([from_nothing(texts, truth, way, s) for s in seeds], axis=0))
            for count, own in zip(CHECKPOINTS, np.transpose(means), strict=True):
                rows.append([way, count, *(f"{mean:.1f}" for mean in [*own, own.mean()])])
        print_table("Accuracy, %", ["start", "rows read", *THEMED, "mean"], rows)
    if "payments" in options.parts:
        labels = ["Category", "Subcategory"]
        rows = [
            [way, *(f"{np.mean([on_payments(own, way, s) for s in seeds]):.1f}" for own in labels)]
            for way in options.ways
            if way != "themes"
        ]
        print_table(f"Card payments after {CARD_ANSWERS} answers, %", ["way", *labels], rows)


if __name__ == "__main__":
    main()
