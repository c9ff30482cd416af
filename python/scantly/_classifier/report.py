"""What a Classifier says about itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.examples import Examples
from scantly._classifier.judging import HeldOut
from scantly._game.choice import BIASED
from scantly._support.intervals import caution, mean_interval
from scantly._support.wording import counted

# The share of the labelled rows that is worth a caution.
_NOTABLE = 0.05


def accuracy_report(
    examples: Examples,
    held: HeldOut,
    logits: NDArray,
    judges: NDArray,
    optimism: float,
    clustering: float | None,
) -> dict[str, Any]:
    """The accuracy, its interval and any caution. A row that cannot be hidden counts as a miss."""
    if not len(held.rows):
        doubt = (
            "No labelled row could be held out, so the model's accuracy is unknown and its "
            "probabilities are not calibrated. Label a second row of each class."
        )
        return {"held_out": {}, "held_out_rows": 0, "intervals": {}, "caution": doubt}
    weights, n_lone = examples.weights[held.rows], int((~judges).sum())
    hits = examples.labels[held.rows, logits.argmax(axis=1)]
    missed = examples.weights[~judges] * weights.sum() / examples.weights[judges].sum()
    hits, weights = np.append(hits, np.zeros(n_lone)), np.append(weights, missed)
    accuracy = max(0.0, float(np.average(hits, weights=weights)) - optimism)
    low, high = mean_interval(hits, weights)
    interval = [max(0.0, low - optimism), high]
    doubts = [caution(len(held.rows), interval)]
    if clustering is not None and clustering > BIASED:
        doubts.append("The labelled rows cluster, so the other rows may well fare worse.")
    if (examples.labels.sum(axis=1) > 1).mean() > _NOTABLE:
        doubts.append("Any candidate counts as right, so the true accuracy is lower.")
    if n_lone > _NOTABLE * len(judges):
        doubts.append(
            f"The only labelled row of a class counts as a miss, and there are {n_lone:,} of those."
        )
    return {
        "held_out": {"accuracy": accuracy},
        "held_out_rows": len(held.rows),
        "intervals": {"accuracy": interval},
        "caution": " ".join(filter(None, doubts)) or None,
    }


def head_report(
    examples: Examples, held: HeldOut, names: list[str], weights: NDArray
) -> dict[str, Any]:
    """Each head's weight and its held-out accuracy alone, and a sentence on them."""
    heads = {}
    for name, weight, scores in zip(names, weights.tolist(), held.scores, strict=True):
        hits = examples.labels[held.rows, scores.argmax(axis=1)]
        alone = float(np.average(hits, weights=examples.weights[held.rows])) if len(hits) else None
        heads[name] = {"weight": weight, "accuracy": alone}
    order = [names[at] for at in np.argsort(-weights, kind="stable") if weights[at] > 0]
    heeded = ", ".join(order) or "none"
    if len(held.rows):
        reason = f"The heads were weighed on {counted(len(held.rows), 'held-out row')}"
    else:
        reason = "No row could be held out, so the heads have their usual weights"
    return {"heads": heads, "reason": f"{reason}. In order of weight, they are: {heeded}."}


def count_rows(candidates: NDArray) -> dict[str, int]:
    sizes = candidates.sum(axis=1)
    exact, unknown = int((sizes == 1).sum()), int((sizes == candidates.shape[1]).sum())
    return {"labeled": exact, "ambiguous": len(sizes) - exact - unknown, "unlabeled": unknown}
