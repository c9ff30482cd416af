"""What a fitted model makes of the votes on a row."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit, logit, logsumexp

from scantly._evidence.constants import DECIDED
from scantly._evidence.voters import RULES, Voters
from scantly._modelfile.schema import Array, Record
from scantly._support.validation import Matrix

# No head rules a tag out so firmly that a vote could not bring it back.
_LEAST_CHANCE = 0.01
_LEAD = 0.01


@dataclass(frozen=True)
class Evidence(Record, stored_as="evidence"):
    voters: Voters
    weights: Annotated[NDArray, Array(np.float64, "voters")]
    """What a vote adds to the logits of its labels."""
    decides: Annotated[NDArray, Array(bool, "voters")]
    """The rules whose labels win, whatever the heads say."""
    silences: Annotated[NDArray, Array(np.float64, "hint columns")]
    """What a filled cell of hints adds to the logits of the tags that it lacks."""
    aside: list[str]
    """The columns that are read for their votes, and are no features."""
    least: float = DECIDED

    def informed(self, scores: NDArray, votes: Matrix) -> NDArray:
        """The heads' logits of classes, or their chances of tags, once the votes are heard."""
        if not votes.nnz:
            return scores
        return (self._of_classes if self.voters.exclusive else self._of_tags)(scores, votes)

    def _of_classes(self, logits: NDArray, votes: Matrix) -> NDArray:
        logits = logits + self.voters.lifts(votes, self.weights).toarray()
        # Rules that disagree on a row decide nothing there.
        counts = (votes @ self.decides.astype(float))[:, None]
        wanted = (self.voters.lifts(votes, self.decides).toarray() == counts) & (counts > 0)
        rows = np.flatnonzero(wanted.any(axis=1) & ~wanted.all(axis=1))
        inside, outside = (np.where(own[rows], logits[rows], -np.inf) for own in (wanted, ~wanted))
        short = logit(self.least) - logsumexp(inside, axis=1) + logsumexp(outside, axis=1)
        behind = outside.max(axis=1) - inside.max(axis=1) + _LEAD
        logits[rows] += wanted[rows] * np.maximum(short, behind).clip(min=0)[:, None]
        return logits

    def _of_tags(self, chances: NDArray, votes: Matrix) -> NDArray:
        rows = np.flatnonzero(votes.getnnz(axis=1))
        votes, sources = votes[rows], self.voters.sources
        lifts = self.voters.lifts(votes, self.weights).toarray()
        own = np.where(lifts > 0, np.maximum(chances[rows], _LEAST_CHANCE), chances[rows])
        for source, silence in enumerate(self.silences):
            named = self.voters.lifts(votes, sources == source).toarray() > 0
            lifts += silence * (named.any(axis=1, keepdims=True) & ~named)
        own = np.where(lifts != 0, expit(logit(own.clip(0, 1)) + lifts), own)
        decided = self.voters.lifts(votes, self.decides).toarray() > 0
        chances = chances.copy()
        chances[rows] = np.maximum(own, self.least * decided)
        return chances

    def by_rule(self, votes: Matrix) -> Matrix:
        """Rows × labels: those that a heeded rule names. A parent names the classes under it."""
        heeded = (self.voters.sources == RULES) & (self.weights > 0)
        return sp.csr_matrix(self.voters.lifts(votes, heeded) > 0).sorted_indices()

    def reasons(self, votes: Matrix, label: int) -> list[tuple[str, float]]:
        """What each vote on one row adds to this label's logit, or to that of a rival class."""
        backs = self.voters.reach[votes.indices][:, label].toarray().ravel() > 0
        amounts = self.weights[votes.indices] * np.where(backs, 1, -self.voters.exclusive)
        return list(zip(map(self.voters.describe, votes.indices), amounts.tolist(), strict=True))

    def _check_state(self) -> None:
        sizes = len(self.voters.sources), len(self.voters.hint_columns)
        if (len(self.weights), len(self.silences)) != sizes or not 0 < self.least < 1:
            raise ValueError("the rules and hints do not match their weights")
