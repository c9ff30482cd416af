"""Finds the rows that teach most.

Kernel ridge on the answers and the labels' names picks out the rows that it is least sure of. Read
as a Gaussian process, it also says how much an answer to one of them would tell about the others.
Each choice is the row that removes the most variance from them, given the choices before it. That
passes over both oddities and near copies, and it needs no labels to begin.
"""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from scantly._heads.kernel import product
from scantly._trust.standing import Ridge
from scantly.review._answers import Answers
from scantly.review._space import Space

_RIDGE = 0.1
# These bound the work, however many rows there are.
_MOST_ANCHORS, _MOST_UNSURE, _MOST_CHOICES = 3000, 1500, 500
_MOST_SCORED = {"classify": 10_000, "tag": 4000}
_UNSURE_SHARE = 0.5
# A bulk answer must not crowd out the others.
_MOST_A_MOVE = 100


def most_teaching(
    n: int, open_rows: NDArray, answers: Answers, space: Space, rng: np.random.Generator
) -> list[int]:
    """`n` of `open_rows`, or all of them, best first."""
    rows = rng.permutation(open_rows)[: max(n, _MOST_SCORED[answers.task.name])]
    if not (n and len(rows)):
        return []
    anchors, job = _anchors(answers, rng), space.job
    explained = np.zeros((min(len(rows), _MOST_UNSURE), 0), np.float32)
    if anchors or space.names:
        kernel = space.kernel(anchors, with_names=True)
        ridge, size = Ridge(kernel, _RIDGE, job), len(explained)
        if (targets := _targets(anchors, answers, space)).any() and anchors:
            scores = ridge.scores(space.blocks(rows), targets)
            sureness = answers.task.sureness(*np.partition(scores, -2, axis=1)[:, -2:].T)
            rows = rows[np.argsort(sureness, kind="stable")]
            size = min(size, max(n, int(_UNSURE_SHARE * len(rows))))
        explained = kernel.times(space.blocks(rows[:size]), ridge.root, job, "upper")
    unsure = rows[: len(explained)]
    identity = np.eye(len(unsure), dtype=np.float32)
    covariance = space.kernel(unsure).times(space.blocks(unsure), identity, job, "upper")
    if explained.size:
        covariance -= product(explained, explained.T, job)
    chosen = _most_telling(covariance, min(n, len(unsure), _MOST_CHOICES))
    return [*rows[chosen].tolist(), *np.delete(rows, chosen).tolist()][:n]


def _anchors(answers: Answers, rng: np.random.Generator) -> list[int]:
    """The latest steps first. Skipped rows count, so that their like is not asked about next."""
    stepped = [step.row for move in reversed(answers.moves) for step in move.steps[:_MOST_A_MOVE]]
    given = rng.permutation(np.flatnonzero([len(labels) for labels in answers.given])).tolist()
    sure = [row for row in given if not answers.is_open(row)]
    return list(dict.fromkeys(stepped + sure))[:_MOST_ANCHORS]


def _targets(anchors: list[int], answers: Answers, space: Space) -> NDArray:
    """Candidates share their row's 1. A spare column gives a lone label a rival."""
    rows = [answers.of(row).labels for row in anchors]
    rows += [(answers.renamed(name),) for name in space.names]
    columns = {label: at for at, label in enumerate(dict.fromkeys(chain(*rows)))}
    targets = np.zeros((len(rows), len(columns) + 1), np.float32)
    for at, labels in enumerate(rows):
        share = 1 / max(len(labels), 1) if answers.task.exclusive else 1
        targets[at, [columns[label] for label in labels]] = share
    return targets


def _most_telling(covariance: NDArray, n: int) -> list[int]:
    chosen: list[int] = []
    for _ in range(n):
        noisy = covariance.diagonal().clip(0) + _RIDGE
        gains = np.einsum("ij,ij->i", covariance, covariance) / noisy
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best] / noisy[best], covariance[best])
    return chosen
