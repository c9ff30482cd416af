"""Scores training rows as if they were new, with heads that are trained again without them.

A model gives its own rows the tags that they have and little else, so it can neither doubt those
tags nor say how likely others are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.memory import Memory
from scantly._features.block import Rows
from scantly._heads.head import Member, Noise
from scantly._heads.pool import Inputs
from scantly._heads.problem import Problem
from scantly._heads.splits import make_splits
from scantly._support.runtime import batches
from scantly._support.validation import Matrix
from scantly._tagger.scoring import Scorer

# Heads trained on a smaller share of the training rows would know too much less than the model.
_LEAST_SHARE = 0.5
_FEW_ROWS, _MANY_FOLDS, _FEW_FOLDS = 6000, 10, 5


class Portion(NamedTuple):
    rows: NDArray
    scorer: Scorer
    counts: NDArray
    """The rows of each tag that its heads were trained on."""
    in_sample: bool = False


def in_batches(portions: Iterable[Portion], most: int) -> Iterator[Portion]:
    for whole in portions:
        for some in batches(len(whole.rows), most):
            yield whole._replace(rows=whole.rows[some], scorer=whole.scorer[some])


def portions(
    members: Sequence[Member],
    scorer: Scorer,
    known: Matrix,
    counts: NDArray,
    given: Rows,
    memory: Memory | None,
) -> Iterator[Portion]:
    """Every row once, with heads that have not seen it, unless it is marked `in_sample`."""
    every = np.arange(len(scorer))
    prints = memory.hashes_of(given, scorer.job) if memory else every
    seen, share = (every[:0], 0.0) if memory is None or not counts.any() else memory.seen(prints)
    if len(fresh := np.setdiff1d(every, seen, assume_unique=True)):
        yield Portion(fresh, scorer[fresh] if len(seen) else scorer, counts)
    if memory is None or not len(seen):
        return
    scorer, Y = scorer[seen], known[seen]
    n_folds = _MANY_FOLDS if len(seen) < _FEW_ROWS else _FEW_FOLDS
    splits = make_splits(n_folds, None, prints[seen], memory.seed)
    splits = splits.take(np.arange(len(seen)), Y.getnnz(axis=1) > 0)
    if share < _LEAST_SHARE or sum(len(fold.held) for fold in splits.folds) < len(seen):
        yield Portion(seen, scorer, counts, in_sample=True)
        return
    for fold in splits.folds:
        rows, held = np.flatnonzero(fold.trains), np.sort(fold.held)
        inner, trains, heads = splits.take(rows, fold.trains), scorer[rows], []
        for member, X in zip(members, trains.features, strict=True):
            shared = Y[rows], np.ones(len(rows)), inner, memory.seed, trains.banned
            problem = Problem(Inputs([X]), *shared)
            heads.append(member.head.refitted(problem, member.noise or Noise(), scorer.job))
        yield Portion(seen[held], replace(scorer[held], heads=heads), Y[rows].getnnz(axis=0))
