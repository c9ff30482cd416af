"""Weighs the votes beside the heads, on rows whose labels the heads did not see."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._evidence import constants
from scantly._evidence.evidence import Evidence
from scantly._evidence.trust import Testimony
from scantly._evidence.voters import RULES
from scantly._support.validation import Matrix

_SCALES = np.linspace(0.1, 1.5, 8)
# So that one wrong label cannot outweigh all the others.
_SLIPS = 0.01
_DOUBTING_TAGS = 10


def weigh(testimony: Testimony, aside: list[str], rows: NDArray, scores: NDArray) -> Evidence:
    """`scores` are the held-out logits of classes, or chances of tags, of the labelled `rows`."""
    voters, trust, held = testimony.voters, testimony.trust(), testimony.take(rows)
    sources, silences = voters.sources, np.zeros(len(voters.hint_columns))
    # The heads that learn from labels hold back a class that no labelled row has.
    unseen = (testimony.hits == 0) & (voters.exclusive and testimony.truth.nnz > 0)
    weights = trust.weights + constants.UNSEEN_LIFT * (unseen & (trust.weights > 0))
    for at in range(0 if voters.exclusive else len(silences)):
        silences[at] = _silence(testimony, (sources == at) & (trust.weights > 0))
    plain = Evidence(voters, weights, np.zeros(len(sources), bool), silences, aside)
    usual = np.where(sources == RULES, constants.SCALE_OF_RULES, constants.SCALE_OF_HINTS)
    scales, truth = usual, held.truth.toarray() > 0

    def scaled(scales: NDArray) -> Evidence:
        of_hints = scales[len(voters.rules) :: len(voters.names) + 1]
        return replace(plain, weights=plain.weights * scales, silences=plain.silences * of_hints)

    def loss(scales: NDArray) -> float:
        found = scaled(scales).informed(scores, held.votes)
        if voters.exclusive:
            chances = (softmax(found, axis=1) * truth).sum(axis=1)
        else:
            chances = np.where(truth, found, 1 - found)
        firsts = np.unique(sources, return_index=True)[1]
        unusual = (scales - usual)[firsts] / constants.SCALE_SPREAD
        return float(unusual @ unusual / 2 - np.log(chances + _SLIPS / truth.shape[1]).sum())

    for source in np.unique(sources[trust.weights > 0]) if held.votes.nnz else ():
        scales = min((np.where(sources == source, scale, scales) for scale in _SCALES), key=loss)
    evidence = scaled(scales)

    contested = contests(evidence, testimony.votes).getnnz(axis=0)
    is_clear = contested <= constants.MOST_CONTESTED * testimony.votes.getnnz(axis=0)
    decides = (sources == RULES) & (trust.weights > 0)
    decides &= trust.reliability >= constants.LEAST_TO_DECIDE
    decides &= is_clear | (trust.agreed >= constants.ENOUGH_CHECKED)
    return replace(evidence, decides=decides & ~_outdone(evidence, held, scores))


def contests(evidence: Evidence, votes: Matrix) -> Matrix:
    """Rows × voters: the rules' votes that a heeded rule for another class contradicts."""
    voters = evidence.voters
    rules = np.flatnonzero((voters.sources == RULES) & voters.exclusive)
    heeded = rules[evidence.weights[rules] > 0]
    cast, found = votes[:, heeded], sp.coo_matrix(votes[:, rules])
    allies = sp.csr_matrix(cast @ (voters.reach[heeded] @ voters.reach[rules].T > 0))
    n_allies = np.ravel(allies[found.row, found.col]) if found.nnz else found.data
    rivals = cast.getnnz(axis=1)[found.row] > n_allies
    return sp.csr_matrix((found.data[rivals], (found.row[rivals], found.col[rivals])), votes.shape)


def _outdone(evidence: Evidence, held: Testimony, scores: NDArray) -> NDArray:
    """The voters that are wrong on more of their held-out rows than the heads are."""
    right, wrong = held.verdicts()
    if evidence.voters.exclusive:
        chosen = scores == scores.max(axis=1, keepdims=True)
    else:
        chosen = scores >= 0.5 * scores.max(axis=1, keepdims=True)
    backed = sp.csr_matrix(chosen) @ evidence.voters.reach.T > 0
    return (wrong > backed).getnnz(axis=0) > (right > backed).getnnz(axis=0)


def _silence(testimony: Testimony, voters: NDArray) -> float:
    """The logarithm of the share of people's tags that a column's filled cells lack."""
    named = sp.csr_matrix(testimony.voters.lifts(testimony.votes, voters) > 0)
    true = testimony.truth[named.getnnz(axis=1) > 0].nnz
    found = sp.csr_matrix(testimony.truth.multiply(named) > 0).nnz
    return float(np.log1p(-found / (true + _DOUBTING_TAGS)))
