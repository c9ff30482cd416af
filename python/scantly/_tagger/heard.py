"""Held-out guesses, once the rules, the hints and the tree have been heard."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._evidence.told import Told
from scantly._labels.ranking import spread
from scantly._support.runtime import Job
from scantly._tagger.guesses import Guesses

_BATCH_SCORES = 2**22


def weigh_votes(
    told: Told, guesses: Guesses | None, used: NDArray, hashes: NDArray, n_tags: int
) -> None:
    if guesses is None:
        return told.weigh(used[:0], np.zeros((0, n_tags), np.float32), hashes)
    guesses = guesses.where(np.flatnonzero(guesses.truth.getnnz(axis=1))[: told.most_rows])
    told.weigh(used[guesses.rows], spread(guesses.tags, guesses.keys, n_tags), hashes)


def heard(told: Told, guesses: Guesses | None, used: NDArray) -> Guesses | None:
    if guesses is None or not told:
        return guesses
    (n_rows, n_tags), ranked = guesses.truth.shape, []
    for rows in np.array_split(np.arange(n_rows), 1 + n_rows * n_tags // _BATCH_SCORES):
        chances = spread(guesses.tags[rows], guesses.keys[rows], n_tags)
        chances = told.held_out(used[guesses.rows[rows]], chances)
        chances = told.tree.closed(chances) if told.tree else chances
        ranked.append(tagger.top_k(chances, guesses.tags.shape[1], Job(1)))
    tags, keys = map(np.concatenate, zip(*ranked, strict=True))
    return replace(guesses, tags=tags, keys=keys)
