"""How far each voter can be trusted, from how often people's labels agree with it.

A voter of skill s is right with chance b + s·(1 − b), where b is how often its label is right on
any row; below 0, with chance b·(1 + s). The voters of one source share a style, which is a bump
over the skills, and a few of them stray from it. So a rule that no labelled row matches is judged
by the other rules, and one bad rule does not condemn them. The posterior is exact on a grid.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._evidence import constants
from scantly._evidence.voters import RULES, Voters
from scantly._support.validation import Matrix

_SKILLS = np.linspace(-0.98, 0.98, 50)
_BUMPS = softmax(
    -0.5 * ((_SKILLS - np.array(constants.STYLES)[:, None]) / constants.STYLE_WIDTH) ** 2, axis=1
)
_STYLES = (1 - constants.STRAYS) * _BUMPS + constants.STRAYS / len(_SKILLS)


class Trust(NamedTuple):
    """A number for each voter."""

    checked: NDArray
    """The rows on which it votes and people have spoken."""
    agreed: NDArray
    reliability: NDArray
    """How often it can be expected to be right."""
    weights: NDArray
    """What its vote adds to a logit; 0 if the labels show it to be useless."""


@dataclass(frozen=True)
class Testimony:
    """The votes on some training rows, beside what people said of those rows."""

    voters: Voters
    votes: Matrix
    truth: Matrix
    """Rows × labels. A row that nobody labelled is empty."""
    denied: Matrix
    """Rows × voters: where people rejected every label that the voter stands for."""

    def rejecting(self, rejected: Matrix) -> "Testimony":
        """With these rows × labels rejected too."""
        denied = sp.csr_matrix(rejected @ self.reach.T)
        denied.data = 1.0 * (denied.data >= self.reach.getnnz(axis=1)[denied.indices])
        return replace(self, denied=self.denied + denied)

    def take(self, rows: NDArray) -> "Testimony":
        return Testimony(self.voters, self.votes[rows], self.truth[rows], self.denied[rows])

    def hiding(self, rows: NDArray) -> "Testimony":
        """Without what people said of these rows."""
        shown = np.ones((self.truth.shape[0], 1))
        shown[rows] = 0
        truth, denied = (sp.csr_matrix(M.multiply(shown) > 0) for M in (self.truth, self.denied))
        return replace(self, truth=truth.astype(float), denied=denied.astype(float))

    @property
    def reach(self) -> Matrix:
        return self.voters.reach

    @property
    def labelled(self) -> NDArray:
        return self.truth.getnnz(axis=1) > 0

    @property
    def hits(self) -> NDArray:
        """For each voter, how many rows people gave a label that it stands for."""
        return sp.csr_matrix(self.truth @ self.reach.T).getnnz(axis=0)

    def verdicts(self) -> tuple[Matrix, Matrix]:
        """Rows × voters: the votes that people's labels bear out, and those that they belie."""
        right = self.votes.multiply(self.truth @ self.reach.T > 0)
        checked = self.votes.multiply(self.labelled[:, None]) + self.votes.multiply(self.denied) > 0
        return sp.csr_matrix(right > 0), sp.csr_matrix(checked > right)

    def trust(self) -> Trust:
        agreed, belied = (votes.getnnz(axis=0) for votes in self.verdicts())
        base = self._base_rates()[:, None]
        right = base + _SKILLS * np.where(_SKILLS > 0, 1 - base, base)
        fits = softmax(agreed[:, None] * np.log(right) + belied[:, None] * np.log1p(-right), axis=1)
        by_style, posterior = fits @ _STYLES.T, np.empty(fits.shape)
        heeded = self.reach.getnnz(axis=1) > 0
        for source in np.unique(sources := self.voters.sources):
            own = sources == source
            prior = constants.STYLES_OF_RULES if source == RULES else constants.STYLES_OF_HINTS
            styles = softmax(np.log(prior) + np.log(by_style[own]).sum(axis=0))
            posterior[own] = fits[own] * ((styles / by_style[own]) @ _STYLES)
            # In a column of noise, some label is always lucky.
            heeded[own] &= source == RULES or styles @ (np.array(constants.STYLES) > 0) > 0.5
        heeded &= posterior @ (_SKILLS > constants.LEAST_SKILL) > 0.5
        skills = posterior @ _SKILLS.clip(min=0)
        # A label that few labelled rows have is still at least as common as the votes for it.
        common = np.maximum(base[:, 0], self.votes.getnnz(axis=0) / self.votes.shape[0])
        weights = np.log1p(skills / (1 - skills) / common) * heeded
        return Trust(agreed + belied, agreed, (posterior * right).sum(axis=1), weights)

    def _base_rates(self) -> NDArray:
        n_labels = self.reach.shape[1] + (not self.voters.exclusive)
        even = constants.EVEN_ROWS * (self.reach.getnnz(axis=1) / n_labels)
        rates = (self.hits + even) / (self.labelled.sum() + constants.EVEN_ROWS)
        return rates.clip(1e-6, 1 - 1e-3)
