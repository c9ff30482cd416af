"""What learners are given: the training data, and the part of its labels that a fit may see."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import classes
from scantly._evidence.trust import Testimony
from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.sentences import StoredEncoder
from scantly._features.vectoriser import FeatureBuilder, Vectoriser
from scantly._heads import class_constants
from scantly._heads.kernel import Kernel
from scantly._heads.pool import N_NEIGHBOURS, Inputs
from scantly._heads.splits import Fold, Splits
from scantly._support.validation import Matrix, row_major


@dataclass(frozen=True)
class Problem:
    """Features and labels. Rows past those of `splits`, such as tags' names, are never hidden."""

    inputs: Inputs
    Y: Matrix
    """Sparse. A row's candidate classes share its 1, and an unlabelled row is empty."""
    weights: NDArray
    splits: Splits
    seed: int
    rejected: Matrix | None = None
    """The labels that are known to be wrong, like Y."""
    features: Vectoriser | None = None
    """What made `inputs`, unless they are the pool's blocks."""
    evidence: Testimony | None = None
    """The votes of rules and hints: on these rows or, among tags, on all the rows of X."""

    @property
    def X(self) -> Matrix:
        return self.inputs.X

    @cached_property
    def counts(self) -> NDArray:
        """How many rows have each label, its name aside."""
        return np.bincount(
            self.Y.indices[: self.Y.indptr[len(self.splits.copies)]], minlength=self.Y.shape[1]
        )

    def on(self, features: Vectoriser, X: Matrix) -> "Problem":
        """The same labels with other features."""
        shared = self.Y, self.weights, self.splits, self.seed, self.rejected
        return Problem(Inputs([X]), *shared, features)

    def with_rows(self, X: Matrix, Y: Matrix) -> Self:
        weights = np.concatenate([self.weights, np.ones(X.shape[0])])
        rejected = self.rejected
        if rejected is not None:
            rejected = sp.vstack([rejected, sp.csr_matrix(Y.shape)], format="csr")
        X, Y = (sp.vstack(pair, format="csr") for pair in [(self.X, X), (self.Y, Y)])
        return replace(self, inputs=Inputs([X]), Y=Y, weights=weights, rejected=rejected)

    def weights_in(self, fold: Fold | None) -> NDArray:
        """Zero for the rows that a fold may not train on. None is the final fit."""
        weights = self.weights.copy()
        if fold is not None:
            weights[: len(fold.trains)] *= fold.trains
        return weights

    def reveal(self, fold: Fold | None) -> "Visible":
        return Visible(fold, self.weights_in(fold), scored=fold is not None)


@dataclass
class Visible:
    """One round of fitting the heads in turn. None of them may read a label of weight zero."""

    fold: Fold | None
    weights: NDArray
    scored: bool
    """Whether the heads' scores of the training rows are wanted."""
    scores: dict[str, NDArray] = field(default_factory=dict)
    """Those of the earlier heads, by name."""

    def keep(self, name: str, scores: NDArray, scale: float | None) -> None:
        self.scores[name] = scores


@dataclass(frozen=True, kw_only=True)
class TagProblem(Problem):
    blocks: BlockCache
    builder: FeatureBuilder
    """That of the first linear head."""
    tuned: list[Any]
    """The linear learners that the search arrived at."""
    kernel: bool | str
    """The estimator's argument."""
    name_vectors: dict[StoredEncoder, NDArray]
    """A row for each tag, if any name means something."""
    name_words: list[str]
    """Each tag's name, if they are to be looked for in the text."""
    waiting: NDArray
    """The rows of X that nobody has tagged yet."""
    rows_at: Callable[[NDArray], Rows]
    """Any rows of X, with their sentence vectors."""


@dataclass(frozen=True, kw_only=True)
class ClassProblem(Problem):
    """The labelled rows come first, and `splits` covers only those."""

    candidates: NDArray
    """Rows × classes. An unlabelled row has all that were not rejected for it."""
    kernel: Kernel
    """Its anchors are the rows, and then the names of the classes `named`."""
    named: NDArray
    shares: list[float]
    """Of each block in the distance between two rows."""
    alpha: float
    """The ridge of the kernel head."""
    has_text: bool
    proportions: NDArray | None

    @property
    def n_labelled(self) -> int:
        return len(self.splits.copies)

    @property
    def has_meaning(self) -> bool:
        """Whether rows are compared by sentence vectors."""
        return bool(self.inputs.pool and self.inputs.pool.features.encoders)

    @property
    def n_neighbours(self) -> int:
        """With more than half an average class, the graph would join the classes."""
        n_rows, n_classes = self.candidates.shape
        topics = self.has_meaning and n_classes > class_constants.FEW_CLASSES
        most = class_constants.NEIGHBOURS_AMONG_TOPICS if topics else N_NEIGHBOURS
        return min(most, n_rows // (2 * n_classes))

    @cached_property
    def has_graph(self) -> bool:
        """Whether there is anything to spread over, and the pool has room for it."""
        pooled = self.inputs.pool is not None and len(self.inputs.pool.rows) == len(self.weights)
        return pooled and self.n_neighbours > 1 and self.candidates.sum() > len(self.weights)

    def reveal(self, fold: Fold | None) -> "ClassVisible":
        hidden = np.flatnonzero([] if fold is None else ~fold.trains)
        candidates = self.candidates.copy()
        candidates[hidden] = True
        return ClassVisible(fold, self.weights_in(fold), True, candidates=candidates, hidden=hidden)


@dataclass(kw_only=True)
class ClassVisible(Visible):
    candidates: NDArray
    hidden: NDArray
    """The labelled rows that stand for new ones."""
    scales: dict[str, float] = field(default_factory=dict)
    """What each head's own scores were multiplied by."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the heads have to report."""
    first: NDArray = field(init=False)
    """The scores of the first head, which learns from the labels alone."""
    evidence: NDArray = field(init=False)
    """The best scores so far, from which later heads take the unlabelled rows' classes."""
    counts: NDArray = field(init=False)
    """About how many labelled rows each class has."""

    def scale_of(self, scores: NDArray) -> float:
        unlabelled = self.weights == 0
        if unlabelled.sum() <= len(self.hidden):
            return per_lead(scores)
        # Rows that no label reaches all tie, and alone they would blow the other scores up.
        return min(per_lead(scores[unlabelled]), 2 * per_lead(scores))

    def keep(self, name: str, scores: NDArray, scale: float | None) -> None:
        self.scales[name] = self.scale_of(scores) if scale is None else scale
        self.scores[name] = self.scales[name] * scores

    def posterior(self, scores: NDArray) -> NDArray:
        """Each row's chances among its candidates. A hidden row has none, as if it were new."""
        sharpness = class_constants.SURENESS * per_lead(scores)
        masses = classes.posterior(row_major(scores), self.candidates, sharpness)
        masses[self.hidden] = 0
        return masses


def per_lead(scores: NDArray) -> float:
    """The factor that makes the best class lead the second by 1 on average."""
    return 1 / max(classes.mean_lead(row_major(scores)), 1e-6)
