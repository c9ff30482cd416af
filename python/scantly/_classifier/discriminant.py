"""Linear discriminants from beliefs about every row's class, labelled or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._classifier.features import Part
from scantly._classifier.opening import Opening
from scantly._classifier.spreading import Neighbours
from scantly._core import kernel
from scantly._features.sentences import Sentences
from scantly._features.words import Words
from scantly._heads.kernel import product
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# A wider block is left out, and a dense one of more columns gets no covariance.
_MOST_WEIGHTS, _MOST_COVARIANCE_COLUMNS = 5_000_000, 1500


def _times(X: Matrix, weights: NDArray, job: Job) -> NDArray:
    return X @ weights if sp.issparse(X) else product(X, weights, job)


@dataclass(frozen=True)
class BlockWeights(Record, stored_as="block weights"):
    block: int
    weights: Annotated[NDArray, Array(np.float32, "width", "classes")]


@dataclass(frozen=True)
class Discriminant(Record, stored_as="discriminant"):
    terms: list[BlockWeights]
    intercept: Annotated[NDArray, Array(np.float64, "classes")]
    scale: float = 1.0

    def scores(self, blocks: list[Matrix], neighbours: Neighbours | None, job: Job) -> NDArray:
        scores = np.tile(self.intercept, (blocks[0].shape[0], 1))
        for term in self.terms:
            scores += _times(blocks[term.block].astype(np.float64), term.weights, job)
        return self.scale * scores


def likeness_to_names(parts: Sequence[Part], n_examples: int, job: Job) -> Discriminant:
    """A row's cosine with each class's name in the first block, less that name's mean."""
    X = parts[0].matrix
    names = X[n_examples:].T
    weights = np.ascontiguousarray(names.toarray() if sp.issparse(X) else names)
    mean = np.asarray(X[:n_examples].mean(axis=0, dtype=np.float64)).reshape(1, -1)
    return Discriminant([BlockWeights(0, weights)], -product(mean, weights, job)[0])


class Discriminants:
    """Each class is a Gaussian. All share a covariance, in which blocks are independent."""

    def __init__(self, parts: Sequence[Part], n_examples: int, n_classes: int, job: Job) -> None:
        # Beside sentence vectors, the centres of words add only noise.
        meaning = any(isinstance(part.block, Sentences) for part in parts)
        self._blocks = {
            at: (part.matrix[:n_examples], part.share)
            for at, part in enumerate(parts)
            if part.matrix.shape[1] * n_classes <= _MOST_WEIGHTS
            and not (meaning and isinstance(part.block, Words | Opening))
        }
        self._squares = {
            at: product(X.T.astype(np.float64), X, job)
            for at, (X, _) in self._blocks.items()
            if not sp.issparse(X) and X.shape[1] <= _MOST_COVARIANCE_COLUMNS
        }
        self._lengths = {
            at: np.asarray((X.power(2) if sp.issparse(X) else X**2).sum(axis=1)).reshape(-1, 1)
            for at, (X, _) in self._blocks.items()
        }

    def fit(self, masses: NDArray, shrinkage: float, job: Job) -> tuple[Discriminant, NDArray]:
        """The head, and the examples' scores with about their own pull on the centres removed.

        `masses` is examples × classes. A row of it sums to 1, or to 0 if the row must not count.
        The covariance is shrunk toward a multiple of I.
        """
        masses = masses.astype(np.float32)
        totals = masses.sum(axis=0, dtype=np.float64) + 1e-6
        shares = (masses / totals).astype(np.float32)
        terms, intercept, scores = [], np.zeros(len(totals)), np.zeros(masses.shape, np.float32)
        for at, (X, share) in self._blocks.items():
            weights = centres = _times(X.T, shares, job)
            if at in self._squares and shrinkage < 1:
                absent = X[~masses.any(axis=1)].astype(np.float64)
                within = self._squares[at] - product(absent.T, absent, job)
                within -= product(centres * totals, centres.T, job)
                weights = _whitened(centres, within, shrinkage, job)
            weights = np.ascontiguousarray(share * weights, np.float32)
            intercept -= np.einsum("ij,ij->j", weights, centres, dtype=np.float64) / 2
            terms.append(BlockWeights(at, weights))
            scores += _times(X, weights, job)
            if sp.issparse(X):
                # Among rare words, a row's own would hold it to whichever class it began in.
                scores -= np.float32(share) * shares * self._lengths[at]
        # A class with no row has no centre, and this head must neither favour nor rule it out.
        return Discriminant(terms, intercept), scores + intercept.astype(np.float32)


def _whitened(centres: NDArray, within: NDArray, shrinkage: float, job: Job) -> NDArray:
    size, variance = len(within), np.trace(within) / len(within)
    # Where each class is one row, the variance within them is rounding error.
    if variance <= 1e-4 * np.square(centres, dtype=np.float64).sum() / size:
        return centres
    root = np.triu(within) * ((1 - shrinkage) / variance) + shrinkage * np.eye(size)
    kernel.inverse_root(root, job)
    return product(root, product(root.T, centres, job), job)
