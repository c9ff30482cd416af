"""GAME as a head: it spreads the labels over a graph, and a new row's neighbours then vote.

The spreading is GAME's problem with no features. Its solver finds the beliefs q that minimise
γ tr(qᵀLq) + Σ KL(qᵢ ‖ πᵢ), and the penalty for missing any known class proportions.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._core import game
from scantly._game.regularizer import Regularizer, prior_over
from scantly._heads import class_constants as constants
from scantly._heads.head import Fit, Head, Learner
from scantly._heads.names import likeness_to_names
from scantly._heads.pool import N_NEIGHBOURS, Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible, per_lead
from scantly._modelfile.compact import rounded_shares
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job

GAP = 0.01
_MOST_EPOCHS = 300
_PROPORTION_WEIGHT = 1000.0


@dataclass(frozen=True)
class Vote(Head, stored_as="vote"):
    """The logarithm of the mean belief of a row's neighbours."""

    beliefs: Annotated[NDArray, Array(np.float32, "examples", "labels")]
    n_neighbours: int
    falloff: float

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        links = inputs.neighbours.links(self.n_neighbours, self.falloff, len(self.beliefs))
        votes = links @ self.beliefs / np.asarray(links.sum(axis=1))
        return np.log(np.maximum(votes, 0) + 0.01 / votes.shape[1])

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        in_range = 1 <= self.n_neighbours <= N_NEIGHBOURS
        return in_range and pool is not None and len(pool.rows) == len(self.beliefs)


class GameLearner(Learner):
    problem: ClassProblem

    def __init__(
        self, problem: ClassProblem, job: Job, name: str, way: constants.Spreading
    ) -> None:
        super().__init__(problem, job)
        self.name, self._way = name, way
        self._graph = problem.inputs.neighbours.graph(problem.n_neighbours, way.falloff)
        self._by_name: NDArray | float = 0.0
        if likeness := likeness_to_names(problem, job):
            self._by_name = constants.NAME_SHARE * likeness.scores(problem.inputs, job)

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        problem, way, first = self.problem, self._way, visible.first
        proportions = problem.proportions
        prior = softmax(way.prior_sharpness * (first + self._by_name), axis=1)
        targets = np.empty((first.shape[1], 0)) if proportions is None else proportions[:, None]
        regularizer = Regularizer(
            prior=prior_over(visible.candidates, prior),
            row_weights=np.ones(len(first)),
            graph=self._graph,
            graph_weight=way.graph_weight,
            expectation_features=np.ones((len(first), targets.shape[1])),
            expectation_targets=targets.copy(),
            expectation_weight=_PROPORTION_WEIGHT,
            smoothing=1.0,
        )
        no_scores = np.zeros(first.shape)
        found = game.worst_case(no_scores, regularizer, job, gap=GAP, max_epochs=_MOST_EPOCHS)
        visible.notes[self.name] = {"objective": -found.value, "duality_gap": found.gap}
        beliefs = found.labels
        if proportions is None:
            # Spreading favours classes in dense regions. This takes back half of that lead.
            beliefs = beliefs * np.sqrt(visible.counts / (beliefs.sum(axis=0) + 1e-9))
        beliefs = rounded_shares(beliefs / beliefs.sum(axis=1, keepdims=True))
        vote = Vote(beliefs, problem.n_neighbours, way.falloff)
        scores = vote.scores(problem.inputs, job)
        scale = visible.scale_of(scores)
        if way.prior_sharpness:
            own = constants.FIRST_SHARE * per_lead(first) * first
            visible.evidence = (scale * scores).astype(np.float32) + own
        return Fit(vote, scores, scale)


def offer(problem: ClassProblem, job: Job) -> list[Learner]:
    near = constants.NEIGHBOURS_IN_MEANING if problem.has_meaning else constants.NEIGHBOURS
    ways = {"neighbours": near}
    if not problem.has_text:
        ways["chains of neighbours"] = constants.CHAINS
    return [GameLearner(problem, job, *way) for way in ways.items()] if problem.has_graph else []
