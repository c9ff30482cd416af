"""Fits every head once, on the labels that a fold reveals."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._classifier.discriminant import Discriminants, likeness_to_names
from scantly._classifier.examples import Examples
from scantly._classifier.features import Part, Setting, kernel_of
from scantly._classifier.labelled import SHARPNESS, LabelledFit, fit_labelled
from scantly._classifier.spreading import N_NEIGHBOURS, Neighbours, Spread, Vote, spread
from scantly._classifier.word_counts import WordCounts
from scantly._features.words import Words
from scantly._game.regularizer import softmax_over
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

LABELS = "labelled rows"
# With these, the weights of all heads are about 1.
LABEL_SCALE = SHARPNESS / 3
_SURENESS = 4.0
_SHRINKAGE = 0.3
_CLUSTER_ROUNDS = 4
_NAME_SHARE = 0.45
_OWN_SHARE = 0.5


class Way(NamedTuple):
    """A way of spreading."""

    falloff: float
    graph_weight: float
    prior_sharpness: float


WAYS = {
    "neighbours": Way(1.0, 100.0, SHARPNESS),
    # For classes that wind through the space, where the labelled head misleads.
    "chains of neighbours": Way(8.0, 1000.0, 0.0),
}
USUAL_WEIGHTS = {
    "text": {
        LABELS: 1.3,
        "neighbours": 1.4,
        "discriminant": 0.4,
        "word counts": 0.7,
        "clusters": 0.5,
    },
    "other": {LABELS: 1.0, "neighbours": 0.3, "chains of neighbours": 0.7},
}


@dataclass(frozen=True)
class Frequencies(Record, stored_as="frequencies"):
    logarithms: Annotated[NDArray, Array(np.float64, "classes")]

    def scores(self, blocks: list[Matrix], neighbours: Neighbours | None, job: Job) -> NDArray:
        return np.tile(self.logarithms, (blocks[0].shape[0], 1))


class Heads(NamedTuple):
    labelled: LabelledFit
    others: dict[str, Any]
    scores: dict[str, NDArray]
    """Each head's, for every example."""
    spreads: dict[str, Spread]


def _per_lead(scores: NDArray) -> float:
    """The factor that makes the best class lead the second by 1 on average."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return 1 / max(float((best - second).mean()), 1e-6)


def _sharpened(candidates: NDArray, scores: NDArray) -> NDArray:
    return softmax_over(candidates, scores * np.float32(_SURENESS * _per_lead(scores)))


class Trainer:
    """Holds what does not depend on the labels, for all the folds to share."""

    def __init__(
        self,
        examples: Examples,
        parts: list[Part],
        setting: Setting,
        named: NDArray,
        units: NDArray,
        proportions: NDArray | None,
        job: Job,
    ) -> None:
        self.examples, self.setting, self.units = examples, setting, units
        self.named, self.proportions = named if setting.use_names else named[:0], proportions
        self.kernel = kernel_of(parts, setting.sharpness)
        self.pool = self.kernel.take(np.arange(min(len(examples), examples.room)))
        self.neighbours = Neighbours.among(self.pool, job)
        self.discriminants = Discriminants(parts, len(examples), examples.n_classes, job)
        self.incomplete = len(examples) > examples.n_labelled or examples.ambiguous
        # With more neighbours than half an average class, the graph would join the classes.
        self.n_neighbours = min(N_NEIGHBOURS, len(examples) // (2 * examples.n_classes))
        spreads = self.incomplete and self.n_neighbours > 1 and len(examples) <= examples.room
        self.ways = list(WAYS)[: 1 if setting.text else None] if spreads else []
        self.graphs = {
            name: self.neighbours.graph(self.n_neighbours, WAYS[name].falloff) for name in self.ways
        }
        self.words = next((at for at, p in enumerate(parts) if isinstance(p.block, Words)), None)
        self.by_name: NDArray | float = 0.0
        if spreads and len(self.named) == examples.n_classes:
            likeness = likeness_to_names(parts, len(examples), job)
            self.by_name = _NAME_SHARE * likeness.scores(self.pool.anchors, None, job)

    @cached_property
    def usual_weights(self) -> dict[str, float]:
        usual = USUAL_WEIGHTS["text" if self.setting.text else "other"]
        return usual if self.ways else {LABELS: 3.0}

    def fit(self, trains: NDArray, job: Job) -> Heads:
        """`trains` marks the labelled examples whose labels are revealed."""
        examples, rows = self.examples, np.flatnonzero(trains)
        hidden, rest = np.flatnonzero(~trains), np.setdiff1d(np.arange(len(examples)), rows)
        labelled = fit_labelled(
            self.kernel,
            examples,
            rows,
            self.named,
            self.units,
            self.setting.alpha,
            job.part(0, 0.3),
        )
        job = job.part(0.3, 0.3)
        own = np.empty(examples.candidates.shape, np.float32)
        own[rows] = labelled.held_out
        own[rest] = labelled.model.scores(self.kernel.take(rest).anchors, job)
        candidates = examples.candidates.copy()
        candidates[hidden] = True
        counts = softmax_over(candidates[rows], SHARPNESS * own[rows]).sum(axis=0, dtype=float)
        # A class that is known by its name alone is taken to be as common as the rarest other.
        counts = 1 + np.maximum(counts, min(counts[counts > 0], default=0))
        heads = Heads(labelled, {}, {LABELS: LABEL_SCALE * own}, {})

        def add(name: str, head: Any, scores: NDArray) -> None:
            scale = _per_lead(scores[rest] if len(rest) > len(hidden) else scores)
            heads.others[name], heads.scores[name] = replace(head, scale=scale), scale * scores

        evidence = own
        for name in self.ways:
            way = WAYS[name]
            prior = softmax(way.prior_sharpness * (own + self.by_name), axis=1)
            found = spread(
                self.graphs[name], way.graph_weight, prior, candidates, self.proportions, job
            )
            beliefs = _balanced(found.beliefs, counts, self.proportions)
            vote = Vote(beliefs, self.n_neighbours, way.falloff)
            add(name, vote, vote.scores([], self.neighbours, job))
            heads.spreads[name] = found
            if way.prior_sharpness:
                evidence = heads.scores[name].astype(np.float32) + _OWN_SHARE * _per_lead(own) * own

        def believed(scores: NDArray) -> NDArray:
            masses = _sharpened(candidates, scores)
            # A hidden row stands for a new one, which the head has not seen in any way.
            masses[hidden] = 0
            return masses

        masses = believed(evidence)
        add("discriminant", *self.discriminants.fit(masses, _SHRINKAGE, job))
        if self.ways and self.words is not None:
            counted = WordCounts.fit(self.words, self.pool.anchors[self.words], masses)
            add("word counts", counted, counted.scores(self.pool.anchors, self.neighbours, job))
        if len(examples) > examples.n_labelled:
            scores = own
            for _ in range(_CLUSTER_ROUNDS):
                head, scores = self.discriminants.fit(believed(scores), 1.0, job)
            add("clusters", head, scores)
        frequencies = heads.others["frequencies"] = Frequencies(np.log(counts))
        heads.scores["frequencies"] = np.broadcast_to(frequencies.logarithms, own.shape)
        return heads


def _balanced(beliefs: NDArray, counts: NDArray, proportions: NDArray | None) -> NDArray:
    """Spreading favours classes in dense regions. This takes back half of that lead."""
    if proportions is None:
        beliefs = beliefs * np.sqrt(counts / (beliefs.sum(axis=0) + 1e-9))
    return (beliefs / beliefs.sum(axis=1, keepdims=True)).astype(np.float32)
