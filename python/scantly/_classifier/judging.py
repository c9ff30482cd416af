"""Hides the labels fold by fold, to weigh the heads and to judge the result."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.combining import Mixture, fit_mixture
from scantly._classifier.examples import Examples
from scantly._classifier.heads import Trainer
from scantly._heads.splits import Fold
from scantly._support.runtime import Job, side_by_side

_ENOUGH_ROWS = 1500
_MOST_CELLS = 1_000_000
_PARTS = 5
# A designed sample with one row for each class cannot say how good the model is.
_MOSTLY = 0.8
# Larger fits have enough work for all the threads, and would need much memory side by side.
_MOST_SIDE_BY_SIDE = 3000


def judges_among(examples: Examples, named: NDArray) -> NDArray:
    """The labelled examples that may be hidden: those whose class would still be known."""
    if not examples.n_labelled or examples.lone().mean() > _MOSTLY:
        return np.zeros(examples.n_labelled, bool)
    return ~examples.lone(~np.isin(np.arange(examples.n_classes), named))


class HeldOut(NamedTuple):
    rows: NDArray
    """Labelled examples."""
    scores: NDArray
    """Heads × rows × classes."""


def hold_out(
    trainer: Trainer, folds: list[Fold], judges: NDArray, names: list[str], job: Job
) -> HeldOut:
    """The scores of the heads `names`, from as many folds as it takes to hide enough rows."""
    chosen, total = [], 0
    most = max(_ENOUGH_ROWS, _MOST_CELLS // trainer.examples.n_classes)
    for trains, held in folds:
        kept, held = held[~judges[held]], held[judges[held]][:most]
        trains = trains.copy()
        trains[kept] = True
        if len(held) and total < _ENOUGH_ROWS and (trains.any() or len(trainer.named)):
            chosen.append(Fold(trains, held))
            total += len(held)

    def scores_in(fold: Fold, job: Job) -> NDArray:
        scores = trainer.fit(fold.trains, job).scores
        return np.array([scores[name][fold.held] for name in names], np.float32)

    at_once = 0 if len(judges) <= _MOST_SIDE_BY_SIDE else 1
    nothing = np.empty((len(names), 0, trainer.examples.n_classes), np.float32)
    scores = np.concatenate([nothing, *side_by_side(scores_in, chosen, job, at_once)], axis=1)
    rows = np.concatenate([np.empty(0, int), *(fold.held for fold in chosen)])
    # Some splitters hold a row out more than once.
    rows, firsts = np.unique(rows, return_index=True)
    return HeldOut(rows, scores[:, firsts])


def weigh(held: HeldOut, examples: Examples, usual: NDArray) -> tuple[Mixture, NDArray]:
    """The mixture, and each held-out row's logits by one that was fitted without the row."""
    candidates, weights = examples.labels[held.rows], examples.weights[held.rows]
    mixture = fit_mixture(held.scores, candidates, weights, usual)
    logits, parts = mixture.logits(held.scores), examples.copies[held.rows] % _PARTS
    # Among very many rows, one has no effect on a few weights.
    for part in np.unique(parts) if len(parts) < _ENOUGH_ROWS else ():
        rest = parts != part
        other = fit_mixture(held.scores[:, rest], candidates[rest], weights[rest], usual, mixture)
        logits[~rest] = other.logits(held.scores[:, ~rest])
    return mixture, logits
