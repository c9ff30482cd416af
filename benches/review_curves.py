"""Quality against the number of answers, for three ways of choosing the rows to ask about.

Each run starts with no labels and the labels' names. The data's own labels answer, in rounds of
50, and the model is `Review.model` whichever way chose the rows. Every answer counts, including
the random rows that `Review` mixes in. Test rows are never among the rows to choose from.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from data import DATA
from data.tagging import nlupp
from data.tagging.cooking import cooking
from options import add_choice, parser_for
from report.files import cached
from report.pictures import answer_curves
from report.tables import print_table
from scantly import Review, io

ROUND = 50


class Problem(NamedTuple):
    task: str
    texts: list[str]
    labels: list[Any]
    test_texts: list[str]
    test_labels: list[Any]
    vocabulary: Any
    checkpoints: Sequence[int]
    random_only: Sequence[int] = ()
    """Later checkpoints, to find how many random rows reach the same quality."""


def banking77() -> Problem:
    train, test = (io.read(DATA / "banking77" / name) for name in ("train.csv", "test.csv"))
    parts = [train.X, [tag for [tag] in train.tags], test.X, [tag for [tag] in test.tags]]
    return Problem("classify", *parts, train.tag_names, range(0, 501, 100), (700, 1000, 1300))


def cooking_titles() -> Problem:
    data = cooking()
    parts = [data.X, data.named(data.Y), data.X_test, data.named(data.Y_test)]
    return Problem("tag", *parts, list(data.names), (0, 100, 300, 500))


def nlupp_queries() -> Problem:
    data = nlupp.nlupp(n_training_folds=14)
    parts = [data.X, data.named(data.Y), data.X_test, data.named(data.Y_test)]
    return Problem("tag", *parts, nlupp.descriptions(), (0, 100, 200, 300))


def by_review(review: Review, texts: list[str], left: NDArray) -> list[int]:
    return [question.row for question in review.ask(ROUND, k=0)]


def by_margin(review: Review, texts: list[str], left: NDArray) -> list[int]:
    """The smallest gap between the two likeliest classes, or between a tag and the threshold."""
    _, chances = review.model.predict_top_k([texts[row] for row in left], 10)
    if review.task == "classify":
        margins = chances[:, 0] - chances[:, 1]
    else:
        margins = np.abs(chances - review.model.threshold_).min(axis=1)
    return left[np.argsort(margins, kind="stable")[:ROUND]].tolist()


def at_random(review: Review, texts: list[str], left: NDArray) -> list[int]:
    return left[:ROUND].tolist()


SETS = {"Banking77": banking77, "Cooking": cooking_titles, "NLU++": nlupp_queries}
WAYS = {"Review": by_review, "margin": by_margin, "random": at_random}


def curve(problem: Problem, choose: Callable[..., list[int]], seed: int) -> dict[int, float]:
    """The test rows' accuracy or nDCG@5, in per cent, at each checkpoint."""
    texts, scores = problem.texts, {}
    review = Review(texts, task=problem.task, vocabulary=problem.vocabulary, random_state=seed)
    left = np.random.default_rng(seed).permutation(len(texts))
    for checkpoint in [*problem.checkpoints, *problem.random_only * (choose is at_random)]:
        while len(review.steps) < checkpoint:
            rows = choose(review, texts, left)
            left = left[~np.isin(left, rows)]
            for row in rows:
                review.answer(row, problem.labels[row])
        scores[checkpoint] = 100 * review.model.score(problem.test_texts, problem.test_labels)
    return scores


def answers_to_reach(level: float, scores: dict[int, NDArray]) -> str:
    """Where the mean curve, straight between its checkpoints, first reaches the level."""
    means = np.maximum.accumulate([runs.mean() for runs in scores.values()])
    return f"{np.interp(level, means, [*scores]):.0f}" if means[-1] >= level else "not reached"


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sets", SETS)
    add_choice(parser, "--ways", WAYS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--reuse", action="store_true", help="Keep the runs that are saved.")
    parser.add_argument("--picture", type=Path)
    options, panels = parser.parse_args(), {}
    for name in options.sets:
        problem, curves = SETS[name](), {}
        for way in options.ways:
            runs = [
                cached(
                    f"review-{name}-{way}-{seed}",
                    options.reuse,
                    partial(curve, problem, WAYS[way], seed),
                )
                for seed in range(options.seeds)
            ]
            curves[way] = {count: np.array([run[count] for run in runs]) for count in runs[0]}
        measure = "accuracy" if problem.task == "classify" else "nDCG@5"
        panels[f"{name}: {measure}, %"] = curves
        counts = max(curves.values(), key=len)
        rows = [
            [way, *(f"{runs.mean():.1f} ± {runs.std(ddof=1):.1f}" for runs in scores.values())]
            for way, scores in curves.items()
        ]
        print_table(f"{name}: {measure}, mean ± deviation", ["answers", *map(str, counts)], rows)
        if problem.task == "classify":
            rows = [[way, answers_to_reach(85, scores)] for way, scores in curves.items()]
            print_table(f"{name}: answers to reach 85%", ["way", "answers"], rows)
    if options.picture:
        answer_curves(panels, options.picture)


if __name__ == "__main__":
    main()
