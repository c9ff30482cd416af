"""How many of the suggested tags are ones that had been dropped."""

from typing import Any, NamedTuple

import numpy as np

from data import tagging
from data.split import Split
from scantly import Tagger


class Suggestions(NamedTuple):
    """In order, with the likeliest first."""

    right: np.ndarray
    scores: np.ndarray


def from_tagger(data: Split, whole: Any, limit: int, threads: int, by_name: bool) -> Suggestions:
    """`whole` is the training rows' Y before any tag was dropped."""
    given = data.named(data.Y) if by_name else data.Y
    found = Tagger(n_jobs=threads).fit(data.X, given).missing_tags(data.X, given, limit)
    columns = {name if by_name else column: column for column, name in enumerate(data.names)}
    right = [whole[row, columns[tag]] > 0 for row, tag, _ in found]
    return Suggestions(np.array(right), np.array([score for _, _, score in found]))


def from_scores(scores: np.ndarray, data: Split, whole: Any, limit: int) -> Suggestions:
    """The best of the scores, one for each training row and tag, among the tags not given."""
    open_scores = np.where(data.Y.astype(bool).toarray(), -np.inf, scores).ravel()
    best = np.argpartition(open_scores, -limit)[-limit:]
    best = best[np.argsort(-open_scores[best])]
    right = np.asarray(whole[np.unravel_index(best, scores.shape)]).ravel() > 0
    return Suggestions(right, open_scores[best])


def on_thinned_set(name: str, threads: int) -> Suggestions:
    """The first thousand, for a set whose name ends in "-thinned"."""
    whole = tagging.load(name.removesuffix("-thinned")).Y
    return from_tagger(tagging.load(name), whole, 1000, threads, by_name=False)
