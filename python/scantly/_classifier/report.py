"""What a Classifier says about itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.examples import Examples
from scantly._game.randomness import clustering_score, verdict
from scantly._game.regularizer import best_candidates
from scantly._game.report import NOTABLE, UNTESTED, cautions
from scantly._heads.class_constants import NEIGHBOURS
from scantly._heads.problem import ClassProblem
from scantly._support.intervals import mean_interval
from scantly._support.wording import counted


def accuracy_report(
    examples: Examples,
    rows: NDArray,
    logits: NDArray,
    testable: NDArray,
    optimism: float,
    clustering: float | None,
) -> dict[str, Any]:
    """The accuracy, its interval and any caution. A row that cannot be hidden counts as a miss."""
    if not len(rows):
        doubt = f"{UNTESTED} Label a second row of each class."
        return {"held_out": {}, "held_out_rows": 0, "intervals": {}, "caution": doubt}
    weights, n_lone = examples.weights[rows], int((~testable).sum())
    hits = examples.labels[rows, logits.argmax(axis=1)]
    missed = examples.weights[~testable] * weights.sum() / examples.weights[testable].sum()
    hits, weights = np.append(hits, np.zeros(n_lone)), np.append(weights, missed)
    accuracy = max(0.0, float(np.average(hits, weights=weights)) - optimism)
    low, high = mean_interval(hits, weights)
    interval = [max(0.0, low - optimism), high]
    ambiguous = (examples.labels.sum(axis=1) > 1).mean() > NOTABLE
    return {
        "held_out": {"accuracy": accuracy},
        "held_out_rows": len(rows),
        "intervals": {"accuracy": interval},
        "caution": cautions(len(rows), interval, clustering, ambiguous, n_lone, len(testable)),
    }


def head_report(
    names: list[str], worth: NDArray, scores: NDArray, candidates: NDArray, weights: NDArray
) -> dict[str, Any]:
    """Each head's weight and its held-out accuracy alone, and a sentence on them."""
    heads = {}
    for name, weight, own in zip(names, worth.tolist(), scores, strict=True):
        hits = candidates[np.arange(len(own)), own.argmax(axis=1)]
        alone = float(np.average(hits, weights=weights)) if len(hits) else None
        heads[name] = {"weight": weight, "accuracy": alone}
    order = [names[at] for at in np.argsort(-worth, kind="stable") if worth[at] > 0]
    heeded = ", ".join(order) or "none"
    if len(weights):
        reason = f"The heads were weighed on {counted(len(weights), 'held-out row')}"
    else:
        reason = "No row could be held out, so the heads have their usual weights"
    return {"heads": heads, "reason": f"{reason}. In order of weight, they are: {heeded}."}


def randomness_report(problem: ClassProblem, logits: NDArray) -> dict[str, Any]:
    """Whether the labelled rows cluster in the graph."""
    if not problem.has_graph:
        return verdict(None)
    likeliest = best_candidates(problem.candidates, logits)
    graph = problem.inputs.neighbours.graph(problem.n_neighbours, NEIGHBOURS.falloff)
    return verdict(clustering_score(graph, problem.weights > 0, likeliest, problem.seed))
