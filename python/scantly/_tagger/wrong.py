"""Finds the given tags that are most likely wrong."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.answers import WrongLabel
from scantly._heads.tag_constants import USUAL_MISTAKES
from scantly._support.validation import Matrix
from scantly._tagger.unseen import Portion, in_batches

_BATCH_SCORES = 2**22


def find_wrong(
    portions: Iterable[Portion],
    known: Matrix,
    names: NDArray,
    threshold: float,
    by_name: bool,
    limit: int,
) -> list[WrongLabel]:
    """By Bayes' rule, between a tag that fits its row and one that was put there by accident."""
    counts = known.getnnz(axis=0)
    # A slip is as often a common tag as any tag of the list.
    slips = USUAL_MISTAKES * (counts + counts.mean()) / (2 * known.shape[0])
    found = [np.zeros((4, 0))]
    for portion in in_batches(portions, _BATCH_SCORES // len(names)):
        chances = portion.scorer.matrix()
        rows, tags = known[portion.rows].nonzero()
        scores = slips[tags] / (slips[tags] + chances[rows, tags])
        chances[rows, tags] = 0
        others = np.where(chances.max(axis=1) >= threshold, chances.argmax(axis=1), -1)
        # Heads that know a tag from no other row have nothing to doubt it by.
        doubted = (portion.counts[tags] > 0) | by_name
        found.append(np.array([portion.rows[rows], tags, others[rows], scores])[:, doubted])
    table = np.hstack(found)
    table = table[:, np.lexsort((table[1], table[0], -table[3]))[:limit]]
    labels = [*names.tolist(), None]
    return [
        WrongLabel(int(row), labels[int(tag)], labels[int(other)], score)
        for row, tag, other, score in table.T.tolist()
    ]
