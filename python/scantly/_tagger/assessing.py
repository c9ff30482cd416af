"""Trains a tagger, and measures it on rows that informed none of its choices."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from scantly._heads.splits import Fold
from scantly._support.runtime import Job, side_by_side
from scantly._tagger.examples import Examples
from scantly._tagger.judging import Guesses, figures
from scantly._tagger.parts import Options
from scantly._tagger.training import Trained, train
from scantly._tagger.tuning import spare_fold

# With fewer rows, none can be spared, so the whole fit is repeated without each fold in turn.
_ENOUGH_TO_RESERVE, _RESERVED_SHARE = 1000, 0.2
_MOST_REFITS, _ENOUGH_TO_JUDGE = 5, 400
_GUESSES = 64


def train_and_assess(
    examples: Examples, options: Options, job: Job
) -> tuple[Trained, dict[str, Any]]:
    """The model, and the report's figures."""
    n_rows, copies = len(examples.weights), examples.splits.copies
    if len(np.unique(copies)) >= _ENOUGH_TO_RESERVE:
        reserved = examples.draw(_RESERVED_SHARE, options.seed + 1)
        if (spare := spare_fold(examples.splits, examples.Y.shape[1])) is not None:
            reserved = np.isin(copies, copies[spare.held])
        trained, judged = train(examples, reserved, options, job), []
        if (guesses := trained.guesses) is not None:
            fresh = reserved[guesses.rows]
            others = guesses if fresh.all() else guesses.where(~fresh)
            judged = [(guesses.where(fresh), others.threshold(trained.gains))] * int(fresh.any())
        method = "leave-one-out" if trained.leaves_one_out else "folds"
        return trained, figures(judged, copies, method)
    folds = _outer_folds(examples)
    share = 1 / (len(folds) + 1)
    trained = train(examples, np.zeros(n_rows, bool), options, job.part(0, share))
    folds = [] if trained.guesses is None else folds
    judged = side_by_side(partial(_judge_refit, examples, options), folds, job.part(share, 1))
    # The refits have fewer rows and lean low. The model's own guesses lean high.
    own = [] if trained.guesses is None else [(trained.guesses, trained.threshold)]
    return trained, figures(judged, copies, "folds", figures(own, copies, "folds")["intervals"])


def _outer_folds(examples: Examples) -> list[Fold]:
    folds, tagged = examples.splits.folds, examples.Y.getnnz(axis=1) > 0
    size = -(-len(folds) // _MOST_REFITS) if examples.splits.partition else 1
    outer: list[Fold] = []
    for start in range(0, min(len(folds), size * _MOST_REFITS), size or 1):
        some = folds[start : start + size]
        trains = np.logical_and.reduce([fold.trains for fold in some])
        if tagged[trains].any() and sum(len(fold.held) for fold in outer) < _ENOUGH_TO_JUDGE:
            outer.append(Fold(trains, np.concatenate([fold.held for fold in some])))
    return outer


def _judge_refit(
    examples: Examples, options: Options, fold: Fold, job: Job
) -> tuple[Guesses, float]:
    inner = replace(examples, job=Job(job.threads)).take(np.flatnonzero(fold.trains))
    trained = train(inner, np.zeros(len(inner.weights), bool), options, job)
    scorer = trained.scorer(examples.rows.take(fold.held), inner.job).times(trained.gains)
    truth, weights = examples.Y[fold.held], examples.weights[fold.held]
    return Guesses(fold.held, *scorer.top_k(_GUESSES), truth, weights), trained.threshold
