"""The fitted heads of a Classifier, and what they make of new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.combining import Mixture
from scantly._classifier.discriminant import Discriminant
from scantly._classifier.heads import LABEL_SCALE, LABELS
from scantly._classifier.spreading import Neighbours, Vote
from scantly._classifier.word_counts import WordCounts
from scantly._features.block import Block, Rows
from scantly._heads.kernel import Kernel
from scantly._heads.kernel_ridge import KernelRidge
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_BATCH_ROWS = 8192
_NEAREST_FOR_NOVELTY = 3


@runtime_checkable
class ClassHead(Protocol):
    def scores(self, blocks: list[Matrix], neighbours: Neighbours, job: Job) -> NDArray:
        """Rows × classes."""


def novelty_signs(scores: NDArray, labelled: Neighbours, examples: Neighbours) -> NDArray:
    """Rows × 3: how poorly the best class fits, and how far the nearest rows of each kind are."""
    distances = (n.distances[:, :_NEAREST_FOR_NOVELTY].mean(axis=1) for n in (labelled, examples))
    return np.column_stack([-scores.max(axis=1), *distances]).astype(np.float64)


@dataclass(frozen=True)
class Ensemble(Record, stored_as="ensemble"):
    blocks: list[Block]
    labelled: KernelRidge
    others: list[ClassHead]
    names: list[str]
    """The labelled head's, and then the others'."""
    mixture: Mixture
    offsets: Annotated[NDArray, Array(np.float64, "classes")]
    """Added to the logits, to meet known class proportions."""
    pool: Kernel
    """The examples among which neighbours are found."""
    pool_rows: Annotated[NDArray, Array("i", "examples")]
    novelty_terms: Annotated[NDArray, Array(np.float64, 4)]
    """A factor for each sign of novelty, and a constant."""

    def head_scores(self, rows: Rows, job: Job) -> NDArray:
        """Heads × rows × classes."""
        blocks = self._transform(rows, job)
        neighbours = Neighbours(np.empty((0, 0), int), np.empty((0, 0)), np.empty(0, int))
        if any(isinstance(head, Vote | WordCounts) for head in self.others):
            neighbours = Neighbours.of(blocks, self.pool, job)
        others = [head.scores(blocks, neighbours, job) for head in self.others]
        return np.array([LABEL_SCALE * self.labelled.scores(blocks, job), *others], np.float64)

    def logits(self, rows: Rows, job: Job) -> NDArray:
        parts = [self.mixture.logits(self.head_scores(some, job)) for some in _batches(rows)]
        return np.concatenate(parts) + self.offsets

    def novelty(self, rows: Rows, job: Job) -> NDArray:
        parts = []
        for some in _batches(rows):
            blocks = self._transform(some, job)
            nearest = (Neighbours.of(blocks, k, job) for k in (self.labelled.kernel, self.pool))
            parts.append(novelty_signs(self.labelled.scores(blocks, job), *nearest))
        return np.concatenate(parts) @ self.novelty_terms[:-1] + self.novelty_terms[-1]

    def similar_rows(self, row: Rows, k: int, job: Job) -> NDArray:
        nearest = self.pool.nearest(self._transform(row, job), min(k, len(self.pool)), job)[0]
        return self.pool_rows[nearest[0]]

    def _transform(self, rows: Rows, job: Job) -> list[Matrix]:
        return [block.transform(rows, job) for block in self.blocks]

    def _check_state(self) -> None:
        widths = [block.width for block in self.blocks]
        terms = [t for head in self.others if isinstance(head, Discriminant) for t in head.terms]
        sound = (
            widths == self.pool.widths == self.labelled.kernel.widths
            and len(self.pool) == len(self.pool_rows)
            and len(self.names) == len(self.mixture.weights) == 1 + len(self.others)
            and self.names[0] == LABELS
            and len(self.labelled.intercept) == len(self.offsets)
            and all(len(h.beliefs) == len(self.pool) for h in self.others if isinstance(h, Vote))
            and all(len(term.weights) == widths[term.block] for term in terms)
            and all(
                (h.counts.shape[0], len(h.masses)) == (widths[h.block], len(self.pool))
                for h in self.others
                if isinstance(h, WordCounts)
            )
        )
        if not sound:
            raise ValueError("the heads do not match one another")


def _batches(rows: Rows) -> Iterator[Rows]:
    for start in range(0, len(rows) or 1, _BATCH_ROWS):
        yield rows.take(np.arange(start, min(len(rows), start + _BATCH_ROWS)))
