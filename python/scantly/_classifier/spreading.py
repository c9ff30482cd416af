"""Spreads the labels over a graph of neighbours, and lets a new row's neighbours vote.

The spreading is GAME's problem with no features. Its solver finds the beliefs q that minimise
γ tr(qᵀLq) + Σ KL(qᵢ ‖ πᵢ), and the penalty for missing any known class proportions.
"""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import game
from scantly._game.regularizer import Regularizer, prior_over
from scantly._heads.kernel import Kernel
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

N_NEIGHBOURS = 10
GAP = 0.01
_MOST_EPOCHS = 300
_PROPORTION_WEIGHT = 1000.0
# Nearer than this, a row is the training row itself.
_SAME = 1e-5


class Neighbours(NamedTuple):
    """Each row's nearest examples other than itself, nearest first."""

    examples: NDArray
    distances: NDArray
    itself: NDArray
    """The example that each row is, or −1."""

    @classmethod
    def among(cls, kernel: Kernel, job: Job) -> "Neighbours":
        itself = np.arange(len(kernel))
        if len(kernel) < 2:
            return cls(np.zeros((1, 1), int), np.zeros((1, 1)), itself)
        return cls(*kernel.nearest(None, min(N_NEIGHBOURS, len(kernel) - 1), job), itself)

    @classmethod
    def of(cls, blocks: list[Matrix], kernel: Kernel, job: Job) -> "Neighbours":
        examples, distances = kernel.nearest(blocks, min(N_NEIGHBOURS + 1, len(kernel)), job)
        itself = np.where(distances[:, 0] < _SAME, examples[:, 0], -1)
        places = np.arange(max(1, examples.shape[1] - 1))
        places = places + (itself[:, None] >= 0) * (len(kernel) > 1)
        examples, distances = (np.take_along_axis(a, places, 1) for a in (examples, distances))
        return cls(examples, distances, itself)

    def links(self, k: int, falloff: float, n_examples: int) -> Any:
        """Rows × examples, for the `k` nearest. A link weakens with its share of the longest."""
        distances = np.maximum(self.distances[:, :k], 0).astype(np.float64)
        n_rows, k = distances.shape
        weights = np.exp(-falloff * distances / np.maximum(distances[:, -1:], _SAME))
        parts = weights.ravel(), self.examples[:, :k].ravel(), np.arange(0, n_rows * k + 1, k)
        return sp.csr_matrix(parts, (n_rows, n_examples), copy=True).sorted_indices()

    def graph(self, k: int, falloff: float) -> Any:
        """Symmetric, with a mean degree of 1."""
        links = self.links(k, falloff, len(self.examples))
        graph = links + links.T
        return (graph * (graph.shape[0] / graph.sum())).tocsr()


class Spread(NamedTuple):
    beliefs: NDArray
    objective: float
    gap: float


def spread(
    graph: Any,
    graph_weight: float,
    chances: NDArray,
    candidates: NDArray,
    proportions: NDArray | None,
    job: Job,
) -> Spread:
    """`chances` are the prior π, before the candidates restrict it."""
    n_rows, n_classes = candidates.shape
    targets = np.empty((n_classes, 0)) if proportions is None else proportions[:, None].copy()
    regularizer = Regularizer(
        prior=prior_over(candidates, chances),
        row_weights=np.ones(n_rows),
        graph=graph,
        graph_weight=graph_weight,
        expectation_features=np.ones((n_rows, targets.shape[1])),
        expectation_targets=targets,
        expectation_weight=_PROPORTION_WEIGHT,
        smoothing=1.0,
    )
    scores = np.zeros(candidates.shape)
    found = game.worst_case(scores, regularizer, job, gap=GAP, max_epochs=_MOST_EPOCHS)
    return Spread(found.labels, -found.value, found.gap)


@dataclass(frozen=True)
class Vote(Record, stored_as="vote"):
    """The logarithm of the mean belief of a row's neighbours."""

    beliefs: Annotated[NDArray, Array(np.float32, "examples", "classes")]
    n_neighbours: int
    falloff: float
    scale: float = 1.0

    def scores(self, blocks: list[Matrix], neighbours: Neighbours, job: Job) -> NDArray:
        links = neighbours.links(self.n_neighbours, self.falloff, len(self.beliefs))
        votes = links @ self.beliefs / np.asarray(links.sum(axis=1))
        return self.scale * np.log(np.maximum(votes, 0) + 0.01 / votes.shape[1])

    def _check_state(self) -> None:
        if not 1 <= self.n_neighbours <= N_NEIGHBOURS:
            raise ValueError("the number of neighbours is out of range")
