"""The heads that learn from rules and hints, and so reach the rows on which those are silent."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._evidence.trust import Testimony
from scantly._features.cache import BlockCache
from scantly._features.vectoriser import FeatureBuilder, Vectoriser
from scantly._game.regularizer import softmax_over
from scantly._heads import class_constants, tag_constants
from scantly._heads.class_constants import GUESSING
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Fit, Head, Learner, Noise
from scantly._heads.kernel_ridge import KernelSystem
from scantly._heads.names import FixedLearner, NameHead
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible, Problem, TagProblem, per_lead
from scantly._heads.splits import Splits
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

NAME = "guesses"
_MOST_ANCHORS, _MOST_ROWS = 1500, 4000
_MATCHING_ROUNDS = 30
_CLARITIES = np.linspace(1, 0.1, 10).tolist()


def _lifts(testimony: Testimony) -> Matrix:
    return testimony.voters.lifts(testimony.votes, testimony.trust().weights)


@dataclass(frozen=True)
class Guessed(Head, stored_as="guessed"):
    """Kernel ridge on some of the pool's rows."""

    rows: Annotated[NDArray, Array("i", "anchors")]
    coefficients: Annotated[NDArray, Array(np.float32, "anchors", "labels")]
    intercept: Annotated[NDArray, Array(np.float32, "labels")]
    held_out: Annotated[NDArray, Array(np.float32, "kept rows", "labels")] | None
    """The scores of the pool's rows without their own votes, unless few of them are anchors."""

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        assert inputs.pool
        kernel = inputs.pool.kernel.take(self.rows)
        scores = kernel.times(inputs.blocks, self.coefficients, job) + self.intercept
        if self.held_out is not None:
            itself = inputs.neighbours.itself
            scores[itself >= 0] = self.held_out[itself[itself >= 0]]
        return scores

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        n_rows = len(pool.rows) if pool else 0
        is_whole = self.held_out is None or len(self.held_out) == n_rows
        return is_whole and bool(len(self.rows)) and 0 <= min(self.rows) <= max(self.rows) < n_rows


def _some_of_each(kinds: NDArray) -> NDArray:
    """The first rows of each kind, in equal numbers as far as a kind has them."""
    ranks = np.empty(len(kinds), int)
    for kind in np.unique(kinds):
        ranks[kinds == kind] = np.arange(np.count_nonzero(kinds == kind))
    return np.sort(np.argsort(ranks, kind="stable")[:_MOST_ANCHORS])


class GuessLearner(Learner):
    """Expectation maximisation over every row's class, given its votes and the other rows.

    Each round's scores leave the row out, so a vote is never counted twice.
    """

    name = NAME
    problem: ClassProblem

    def __init__(self, problem: ClassProblem, job: Job, lifts: Matrix) -> None:
        super().__init__(problem, job)
        assert problem.inputs.pool
        voted = np.ravel(lifts.sum(axis=1) > 0)
        self._pool = problem.inputs.pool
        labelled: NDArray = problem.weights > 0
        self._rows = _some_of_each(np.where(labelled, 2, voted)[: len(self._pool.rows)])
        self._n_votes = int(np.count_nonzero(voted[self._rows] & ~labelled[self._rows]))
        self.share = self._n_votes / (self._n_votes + GUESSING.label_worth * labelled.sum())
        weights = np.where(labelled | voted, 1.0, GUESSING.silent_weight)
        self._system = KernelSystem(
            problem.kernel.take(self._rows),
            job,
            alpha=GUESSING.alpha * problem.alpha,
            n_outputs=problem.Y.shape[1],
            weights=weights[self._rows],
        )
        self.clarity = self._clarity(lifts[self._rows].toarray(), job)

    def _clarity(self, lifts: NDArray, job: Job) -> float:
        """From 0 to 1: how sure the features may be of a class, by how well they foretell votes."""
        if not (voted := np.ravel(lifts.any(axis=1))).any():
            return 1.0
        beliefs = softmax(lifts, axis=1)
        usual = beliefs[voted].mean(axis=0)
        scores = self._system.solve((beliefs - usual) * voted[:, None], job).held_out(job)[voted]
        scores *= GUESSING.sureness * per_lead(scores)
        odds = np.exp(lifts[voted] - lifts[voted].max(axis=1, keepdims=True))

        def likelihood(clarity: float) -> float:
            chances = softmax(clarity * scores + np.log(usual), axis=1)
            return float(np.log((chances * odds).sum(axis=1)).sum())

        return max(_CLARITIES, key=likelihood)

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        assert self.problem.evidence
        rows, weights = self._rows, self._system.weights
        candidates, labelled = visible.candidates[rows], visible.weights[rows] > 0
        lifts = _lifts(self.problem.evidence.hiding(visible.hidden))[rows].toarray()
        first = visible.first[rows] * min(per_lead(visible.first), class_constants.SHARPNESS)
        anchors = labelled | lifts.any(axis=1)
        told = np.where(labelled[:, None], candidates, lifts > 0)[anchors]
        wanted = (told / told.sum(axis=1, keepdims=True)).sum(axis=0)
        # A class that nothing names must be among the rows on which all are silent.
        silence = GUESSING.silence * ((wanted == 0) & ~anchors[:, None])
        informed = weights * (anchors | silence.any(axis=1))
        sureness = GUESSING.sureness * self.clarity
        prior = sureness * (1 - min(self.share, GUESSING.most_share)) * first + silence
        logits = prior
        for _ in range(GUESSING.rounds):
            beliefs = softmax_over(candidates, logits + lifts)
            usual = informed @ beliefs / max(informed.sum(), 1e-9)
            fit = self._system.solve((beliefs - usual) * (informed > 0)[:, None], job)
            own = fit.held_out(job)
            unit = sureness * per_lead(own)
            logits = prior + self.share * unit * own
            offsets = _matching(logits[anchors], wanted)
            logits, informed = logits + offsets, weights
        intercept = (offsets / unit).astype(np.float32)
        scores = np.empty(visible.first.shape, np.float32)
        scores[rows] = own
        if len(rest := np.setdiff1d(np.arange(len(scores)), rows)):
            scores[rest] = fit.model.scores([X[rest] for X in self.problem.inputs.blocks], job)
        scores += intercept
        # The later heads learn from this one too.
        visible.first = visible.evidence = (1 - self.share) * visible.first + self.share * scores
        visible.counts = visible.counts + self._n_votes * beliefs.mean(axis=0)
        held_out = scores[:n_pooled] if (n_pooled := len(self._pool.rows)) <= _MOST_ROWS else None
        coefficients = fit.model.coefficients.astype(np.float32)
        return Fit(Guessed(rows[fit.model.rows], coefficients, intercept, held_out), scores)


def _matching(logits: NDArray, wanted: NDArray) -> NDArray:
    """Offsets that give these rows the classes' `wanted` totals, or the rounds would drift."""
    named, offsets = wanted > 0, np.zeros(len(wanted))
    for _ in range(_MATCHING_ROUNDS if named.sum() > 1 else 0):
        found = softmax((logits + offsets)[:, named], axis=1).sum(axis=0)
        offsets[named] += np.log((wanted[named] + 1) / (found + 1))
        offsets[named] -= offsets[named].mean()
    return offsets


def offer_for_classes(problem: ClassProblem, job: Job) -> list[Learner]:
    if not (problem.evidence and problem.inputs.pool):
        return []
    lifts = _lifts(problem.evidence)
    unlabelled = slice(problem.n_labelled, len(problem.inputs.pool.rows))
    return [GuessLearner(problem, job, lifts)] if lifts[unlabelled].sum() else []


def make_room(usual: NDArray, learners: list[Learner]) -> NDArray:
    """The heads' usual weights, once this one has its share of their sum."""
    shares = np.array([one.share for one in learners])
    for one in learners:
        if isinstance(one, GuessLearner):
            sureness = GUESSING.final_share * GUESSING.sureness * one.clarity
            usual = usual * (1 - one.share + one.share * sureness / usual.sum())
    others = usual * (1 - GUESSING.most_share * shares.sum())
    others[0] = usual[0] * (1 - shares.sum())
    return others + (shares > 0) * (usual.sum() - others.sum())


def offer_for_tags(problem: TagProblem, job: Job) -> list[Learner]:
    """It learns only from rows that nobody has tagged, so its scores of the others are fair."""
    if not problem.evidence:
        return []
    votes = sp.csr_matrix(_lifts(problem.evidence) > 0, dtype=np.float64)
    drawn = np.random.default_rng(problem.seed).permutation(problem.waiting)
    voted = votes.getnnz(axis=1)[drawn] > 0
    if not voted.any():
        return []
    drawn = np.sort(np.append(drawn[voted][:_MOST_ROWS], drawn[~voted][:_MOST_ROWS]))
    rows = replace(problem.rows_at(drawn), unlabelled=np.ones(len(drawn), bool))
    votes = votes[drawn]
    blocks = BlockCache(rows, problem.blocks.encoders, job)
    builder = FeatureBuilder.for_each_head(blocks)[0]
    words, _ = built = builder.build(builder.usual())
    parts = [built, *(Vectoriser.of([blocks.sentences(one)], [1.0]) for one in blocks.encoders)]
    # No vote is weak evidence of no tag.
    weights = np.where(votes.getnnz(axis=1), 1.0, tag_constants.SILENT_WEIGHT)
    splits = Splits([], np.arange(len(weights)), True)
    learners: list[Learner] = []
    for features, X in parts:
        blankout = tag_constants.GUESS_BLANKOUT if features is words else 0
        noise = Noise(tag_constants.GUESS_NOISE, blankout)
        taught = Problem(Inputs([X]), votes, weights, splits, problem.seed)
        head = _rescaled(FlatLearner(taught, job).but(noise=noise).final(), X, votes, job)
        own = problem.on(features, features.transform(problem.blocks.rows, job))
        share = votes.nnz / (votes.nnz + GUESSING.label_worth * problem.Y.nnz) / len(parts)
        prior = tag_constants.GUESSES._replace(root=share * tag_constants.GUESSES.root)
        learners.append(FixedLearner(own, job).but(name=NAME, head=head, prior=prior, share=share))
    return learners


def _rescaled(flat: Any, X: Matrix, votes: Matrix, job: Job) -> Head:
    """So that a tag's usual score is 0, and that of a row with a vote for it is a sure one."""
    scores, n_voted = flat.scores(Inputs([X]), job), votes.getnnz(axis=0)
    usual = np.where(votes.toarray(), 0, scores).sum(axis=0) / np.maximum(len(scores) - n_voted, 1)
    leads = np.ravel(votes.multiply(scores - usual).sum(axis=0)) / np.maximum(n_voted, 1)
    factors = tag_constants.SCORE_SCALE / np.maximum(leads, 0.1)
    weights, intercept = flat.weights * factors, (flat.intercept - usual) * factors
    return NameHead(weights.astype(np.float32), intercept.astype(np.float32))
