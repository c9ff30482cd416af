"""Scores rows with a model's heads, each on its own features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._evidence.evidence import Evidence
from scantly._evidence.tree import Tree
from scantly._heads.head import Calibration, FusedHead, Head
from scantly._heads.pool import Inputs
from scantly._support.runtime import Job, batches
from scantly._support.validation import Matrix

# Times their frequency, the chance of the tags that a beam does not reach: below all others.
_UNREACHED = np.float32(1e-20)
_BATCH_SCORES = 2**22


@dataclass(frozen=True)
class Scorer:
    """Gives chances; with no calibrations, the first head's own scores."""

    heads: Sequence[Head]
    features: Sequence[Matrix]
    """The rows, as each head reads them."""
    calibrations: Sequence[Calibration] | None
    featureless: NDArray
    """The chances for a row that has no feature."""
    job: Job
    banned: Matrix | None = None
    """Rows × tags: the pairs that are known to be wrong, whose chance is 0."""
    evidence: Evidence | None = None
    votes: Matrix | None = None
    tree: Tree | None = None
    gains: NDArray | None = None
    """Where they cannot go into the calibration, since the three above read plain chances."""

    def __len__(self) -> int:
        return self.features[0].shape[0]

    def __getitem__(self, rows: slice | NDArray) -> "Scorer":
        banned = None if self.banned is None else self.banned[rows]
        votes = None if self.votes is None else self.votes[rows]
        return replace(self, features=[X[rows] for X in self.features], banned=banned, votes=votes)

    def times(self, gains: NDArray | None) -> "Scorer":
        """With each tag's chances multiplied by its gain."""
        if gains is None or self.calibrations is None:
            return self
        if self.evidence or self.tree:
            return replace(self, gains=gains)
        first, *others = self.calibrations
        scaled = replace(first, table=np.vstack([first.table[:-1], first.table[-1] * gains]))
        return replace(self, calibrations=[scaled, *others], featureless=self.featureless * gains)

    def _empty_rows(self) -> NDArray:
        X, *others = self.features
        return np.flatnonzero(X.getnnz(axis=1) == 0 if sp.issparse(X) and not others else [])

    def matrix(self) -> NDArray:
        scores = self._every_score()
        if self.evidence:
            scores = self.evidence.informed(scores, self.votes)
        if self.banned is not None:
            banned = self.banned @ self.tree.ancestry().T if self.tree else self.banned
            scores[banned.nonzero()] = 0
        scores = self.tree.closed(scores) if self.tree else scores
        return scores if self.gains is None else scores * self.gains

    def _every_score(self) -> NDArray:
        first, *others = self.heads
        if self.calibrations and not others and isinstance(first, FusedHead):
            chances = first.chances(self.features[0], self.calibrations[0], self.job)
        else:
            pairs = zip(self.heads, self.features, strict=True)
            each = [np.require(h.scores(Inputs([X]), self.job), np.float32, "C") for h, X in pairs]
            if self.calibrations is None:
                return each[0]
            chances = tagger.combine(each, self.calibrations, self.job)
        if not (others or chances.all()):
            np.copyto(chances, _UNREACHED * self.featureless, where=chances == 0)
        chances[self._empty_rows()] = self.featureless
        return chances

    def top_k(self, k: int) -> tuple[NDArray, NDArray]:
        k, (first, *others) = min(k, len(self.featureless)), self.heads
        plain = not (others or self.evidence or self.tree) and self.banned is None
        if isinstance(first, FusedHead) and self.calibrations is None:
            return first.top_k(self.features[0], k, None, self.job)
        if isinstance(first, FusedHead) and self.calibrations and plain:
            tags, chances = first.top_k(self.features[0], k, self.calibrations[0], self.job)
            if tags.shape[1] == k and chances.all():
                if len(empty := self._empty_rows()):
                    tags[empty], chances[empty] = tagger.top_k(self.featureless[None], k, self.job)
                return tags, chances
        runs = batches(len(self) or 1, _BATCH_SCORES // len(self.featureless))
        ranked = (tagger.top_k(self[rows].matrix(), k, self.job) for rows in runs)
        tags, chances = map(np.concatenate, zip(*ranked, strict=True))
        return tags, chances
