"""The heads that go by the labels' names, and so need no labelled row."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.block import dense
from scantly._features.sentences import Sentences
from scantly._features.stems import Stems
from scantly._features.vectoriser import Vectoriser
from scantly._heads import class_constants
from scantly._heads import tag_constants as constants
from scantly._heads.discriminant import BlockWeights, Discriminant
from scantly._heads.head import Fit, Head, HeldOut, Holding, Learner
from scantly._heads.kernel import product
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, TagProblem, Visible
from scantly._heads.splits import Fold, rows_of
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# The mean of few rows is shrunk, as if this many more had a cosine of 0.
_SHRINKING_ROWS = 5


@dataclass(frozen=True)
class NameHead(Head, stored_as="name"):
    """How close a row's meaning is to each name."""

    weights: Annotated[NDArray, Array(np.float32, "features", "labels")]
    """Each name's sentence vector, or zeros for a tag whose name says nothing."""
    intercept: Annotated[NDArray, Array(np.float32, "labels")]

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        return tagger.scores(inputs.X, self, None, job)

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        return [len(self.weights)] == widths


@dataclass(frozen=True)
class LiteralHead(Head, stored_as="literal"):
    """How much of each name a row spells out."""

    shares: Annotated[Matrix, Array(np.float32, "labels", "stems", sparse=True)]
    """Each stem's share of each name."""

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        return (inputs.X @ self.shares.T).power(constants.LITERAL_POWER).toarray()

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        return [self.shares.shape[1]] == widths


class FixedLearner(Learner):
    """For a head that no row's tags have shaped, so that all its scores are held out."""

    head: Head

    def fit(self, visible: Visible, job: Job) -> Fit:
        return Fit(self.head)

    def held_out(self, folds: list[Fold], holding: Holding) -> HeldOut:
        scores = self.head.scores(Inputs([self.problem.X[rows_of(folds)]]), self.job)
        return HeldOut.of(scores, holding.width, self.job)

    def leaves_one_out(self) -> bool:
        return True


def offer_meaning(problem: TagProblem, job: Job) -> list[Learner]:
    learners: list[Learner] = []
    for encoder, names in problem.name_vectors.items():
        features, X = Vectoriser.of([problem.blocks.sentences(encoder)], [1.0])
        usual = X.sum(axis=0, dtype=np.float64) / (len(X) + _SHRINKING_ROWS)
        intercept = -constants.NAME_CENTRING * np.einsum("td,d->t", names, usual)
        head = NameHead(np.ascontiguousarray(names.T), intercept.astype(np.float32))
        prior = constants.NAME._replace(scale=len(problem.name_vectors))
        learner = FixedLearner(problem.on(features, X), job)
        learners.append(learner.but(name="name", head=head, prior=prior))
    return learners


def offer_words(problem: TagProblem, job: Job) -> list[Learner]:
    if not problem.name_words:
        return []
    stems = Stems.of(problem.name_words, job)
    names = stems.of_texts(problem.name_words, job)
    # A stem that many names have counts for less.
    worth = names @ sp.diags(np.log1p(names.shape[0] / np.maximum(names.getnnz(axis=0), 1)))
    totals = np.maximum(np.asarray(worth.sum(axis=1)).ravel(), 1e-9)
    shares = sp.csr_matrix(sp.diags(1 / totals) @ worth, dtype=np.float32).sorted_indices()
    X = stems.transform(problem.blocks.rows, job)
    learner = FixedLearner(problem.on(Vectoriser([stems], [1.0]), X), job)
    prior = constants.LITERAL if problem.name_vectors else constants.LITERAL_ALONE
    return [learner.but(name="literal", head=LiteralHead(shares), prior=prior)]


def likeness_to_names(problem: ClassProblem, job: Job) -> Discriminant | None:
    """A row's cosine with each class's name, less that name's mean. All must have a name.

    It reads the sentence vectors, or else the first block.
    """
    if len(problem.named) < problem.Y.shape[1] or problem.inputs.pool is None:
        return None
    blocks = problem.inputs.pool.features.blocks
    read = [at for at, block in enumerate(blocks) if isinstance(block, Sentences)] or [0]
    terms, intercept = [], np.zeros(len(problem.named))
    for at in read:
        X = problem.inputs.blocks[at]
        share = problem.shares[at] / sum(problem.shares[other] for other in read)
        names = dense(problem.kernel.anchors[at][X.shape[0] :])
        terms.append(BlockWeights(at, np.ascontiguousarray(share * names.T, np.float32)))
        mean = np.asarray(X.mean(axis=0, dtype=np.float64)).reshape(1, -1)
        intercept -= product(mean, terms[-1].weights, job)[0]
    return Discriminant(terms, intercept)


class NamesLearner(Learner):
    """Held-out rows say how far the names can be trusted, which the first head cannot learn."""

    name = class_constants.NAMES

    def __init__(self, problem: ClassProblem, job: Job, head: Discriminant) -> None:
        super().__init__(problem, job)
        self._fit = Fit(head, head.scores(problem.inputs, job))

    def fit(self, visible: Visible, job: Job) -> Fit:
        return self._fit


def offer_for_classes(problem: ClassProblem, job: Job) -> list[Learner]:
    head = likeness_to_names(problem, job) if problem.has_meaning else None
    return [NamesLearner(problem, job, head)] if head else []
