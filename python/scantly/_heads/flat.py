"""The flat head: one dense linear model over all tags, trained under marginalised noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import rmcv, tagger
from scantly._heads.head import Calibration, Fit, FusedHead, Head, HeldOut, Holding, Learner, Noise
from scantly._heads.pool import Pool
from scantly._heads.problem import Problem, TagProblem, Visible
from scantly._heads.splits import Fold, rows_of
from scantly._heads.tag_constants import REJECTED
from scantly._modelfile.schema import Array
from scantly._rmcv.costs import Shape, expected_epochs
from scantly._support.memory import require_memory
from scantly._support.ridge import Sums, Targets
from scantly._support.runtime import Job, side_by_side
from scantly._support.validation import Matrix

# Rankings settle long before the residual is small.
_FOLD_TOLERANCE, _FINAL_TOLERANCE = 0.08, 0.02
_MOST_EPOCHS = 40
# Systems up to these sizes are solved exactly, which also gives leave-one-out scores.
_EXACT_SPARSE, _EXACT_DENSE = 1200, 8000
_CACHED_GRAM = 2048


@dataclass(frozen=True)
class Flat(FusedHead, stored_as="flat"):
    weights: Annotated[NDArray, Array(np.float32, "features", "labels")]
    intercept: Annotated[NDArray, Array(np.float32, "labels")]

    @classmethod
    def of(cls, model: Any) -> "Flat":
        return cls(np.asarray(model.weights, np.float32), np.asarray(model.intercept, np.float32))

    def chances(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        return tagger.scores(X, self, calibration, job)

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        return tagger.score_top_k(X, self, k, calibration, job)

    def weights_of(self, label: int, features: NDArray) -> NDArray:
        return self.weights[features, label]

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        return [len(self.weights)] == widths

    def refitted(self, problem: Problem, noise: Noise, job: Job) -> Head:
        return FlatLearner(problem, job).but(noise=noise).final()


class _FoldFit(NamedTuple):
    scores: NDArray
    """Those of the held-out rows, at the base rates of all the rows."""
    lengths: NDArray
    """Of each feature's weights."""


def _key_of(fold: Fold | None) -> object:
    return None if fold is None else (id(fold.trains), len(fold.held))


def _ridge_of(noise: Noise) -> Noise:
    return Noise(noise.gaussian, noise.blankout, noise.per_feature_noise)


class FlatLearner(Learner):
    noise: Noise = Noise()

    def __init__(self, problem: Problem, job: Job) -> None:
        super().__init__(problem, job)
        self._shape = Shape.of(problem.X, problem.Y.shape[1])
        n_rows, n_features = problem.X.shape
        self._solver = "primal" if n_features <= n_rows else "dual"
        limit = _EXACT_SPARSE if sp.issparse(problem.X) else _EXACT_DENSE
        self._small = min(n_rows, n_features) <= limit
        self._descent = {"max_epochs": _MOST_EPOCHS, "seed": problem.seed}
        self._cache: dict[tuple[object, ...], Any] = {}
        require_memory(
            (12 + 4 * job.threads) * n_features * self._shape.n_tags
            + 8 * job.threads * problem.X.size,
            f"A flat model of {n_features:,} features and {self._shape.n_tags:,} tags",
            "Use tree=True, fewer features or fewer threads.",
        )

    def _cached(self, what: object, fold: Fold | None, compute: Callable[[], Any]) -> Any:
        key = (what, _key_of(fold))
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    def _forget(self, spent: Callable[[object, object], bool]) -> None:
        for key in [key for key in self._cache if spent(*key)]:
            del self._cache[key]

    def _variance(self, noise: Noise, fold: Fold | None, job: Job) -> tuple[NDArray, NDArray]:
        """v, and the weighted sums of squares behind it."""
        X, weights = self.problem.X, self.problem.weights_in(fold)
        _, squares = self._cached("sums", fold, lambda: rmcv.column_sums(X, weights, job))
        # A fold's noise shrinks with its rows, so that its scores are on the final model's scale.
        level = noise.gaussian * (squares.sum() / self.problem.weights.sum() or 1.0)
        return level + noise.blankout * squares, squares

    def _moments(self, fold: Fold | None, job: Job) -> Sums:
        def compute() -> Sums:
            return Sums.of(self.problem.X, self.problem.Y, self.problem.weights_in(fold), job)

        small = self._shape.n_features <= _CACHED_GRAM
        return self._cached("moments", fold, compute) if small or fold is None else compute()

    def _solve_exactly(
        self, variance: NDArray, fold: Fold | None, rows: NDArray | None, job: Job
    ) -> tuple[Flat, Any]:
        """The model, and the leverages of `rows`."""
        X = self.problem.X
        if self._solver == "primal":
            scored = None if rows is None else X[rows]
            model = rmcv.primal_rough(self._moments(fold, job), variance, scored, job)
            return Flat.of(model), model.leverage
        targets = Targets(self.problem.Y, self.problem.weights_in(fold), variance)
        model = rmcv.dual_solve(X, targets, None, rows is not None, job)
        return Flat.of(model), None if model.leverage is None else model.leverage[rows]

    def _descends(self, variance: NDArray, squares: NDArray, fold: Fold | None) -> bool:
        """Whether coordinate descent is to be preferred to an exact solve."""
        if not self._small:
            return True
        if fold is None or not sp.issparse(self.problem.X):
            return False
        epochs = expected_epochs(squares, variance, self._shape.n_rows, _FOLD_TOLERANCE)
        descent = self._shape.coordinate(epochs, 1).operations
        return epochs <= _MOST_EPOCHS and descent <= self._shape.direct(self._solver).operations

    def _ridge(self, noise: Noise) -> Flat:
        """From all the rows."""
        problem, job = self.problem, self.job
        variance, squares = self._variance(noise, None, job)
        if noise.per_feature_noise:
            plain = self._ridge(replace(noise, per_feature_noise=False))
            variance = _by_use(variance, squares, _row_lengths(plain))
        if not self._descends(variance, squares, None):
            return self._solve_exactly(variance, None, None, job)[0]
        targets = Targets(problem.Y, problem.weights, variance)
        model = rmcv.coordinate_rough(
            problem.X, targets, job, tol=_FINAL_TOLERANCE, **self._descent
        )
        return Flat.of(model)

    def _fold_fit(self, noise: Noise, fold: Fold, job: Job) -> _FoldFit:
        return self._cached(_ridge_of(noise), fold, lambda: self._solve_fold(noise, fold, job))

    def _solve_fold(self, noise: Noise, fold: Fold, job: Job) -> _FoldFit:
        problem, (variance, squares) = self.problem, self._variance(noise, fold, job)
        if noise.per_feature_noise:
            plain = self._fold_fit(replace(noise, per_feature_noise=False), fold, job)
            variance = _by_use(variance, squares, plain.lengths)
        held = self._cached("rows", fold, lambda: problem.X[fold.held])
        if self._descends(variance, squares, fold):
            targets = Targets(problem.Y, problem.weights_in(fold), variance)
            scores, lengths = rmcv.coordinate_scores(
                problem.X, targets, held, job, tol=_FOLD_TOLERANCE, **self._descent
            )
        else:
            model = self._solve_exactly(variance, fold, None, job)[0]
            scores, lengths = tagger.scores(held, model, None, job), _row_lengths(model)
        scores += self._base_rates(None) - self._base_rates(fold)
        return _FoldFit(scores, lengths)

    def _enrichment(self, dropout: float, fold: Fold | None, job: Job) -> Matrix:
        Y, weights = self.problem.Y, self.problem.weights_in(fold)
        return self._cached(
            ("enrichment", dropout), fold, lambda: tagger.fit_enrichment(Y, weights, dropout, job)
        )

    def leaves_one_out(self) -> bool:
        # Noise fitted to each feature has seen every row's tags, so only folds can judge it.
        return self._small and self.problem.splits.independent and not self.noise.per_feature_noise

    def _leave_one_out(self, noise: Noise, rows: NDArray, full_rates: bool) -> NDArray:
        problem, job = self.problem, self.job
        model, leverage = self._solve_exactly(self._variance(noise, None, job)[0], None, rows, job)
        return tagger.leave_one_out(
            problem.X[rows],
            model,
            rows.tolist(),
            leverage,
            job,
            y=problem.Y,
            weights=problem.weights,
            copies=problem.splits.copies,
            rates=self._base_rates(None) if full_rates else None,
        )

    def _base_rates(self, fold: Fold | None) -> NDArray:
        def compute() -> NDArray:
            weights = self.problem.weights_in(fold)
            return (self.problem.Y.T @ weights / weights.sum()).astype(np.float32)

        return self._cached("rates", fold, compute)

    def held_out(self, folds: list[Fold], holding: Holding) -> HeldOut:
        """Holding out a row lowers the base rates of its own tags. A calibrator would learn to read
        that from any mismatch with the counts that it is given."""
        rows, noise = rows_of(folds), self.noise
        ridge, by_folds = _ridge_of(noise), holding.by_folds or not self.leaves_one_out()
        # A small fit's trials are kept, since its test folds come back to them.
        last = holding.leader is None and not self._small
        if not self._small:
            wanted = {ridge, _ridge_of(holding.leader or noise)}
            self._forget(lambda what, _: isinstance(what, Noise) and what not in wanted)
        if by_folds:
            matrix = np.empty((len(rows), self._shape.n_tags), np.float32)
        else:
            key = ("leave one out", ridge, len(rows), holding.full_rates)
            matrix = self._cached(
                key, None, lambda: self._leave_one_out(noise, rows, holding.full_rates)
            )
            matrix = matrix.copy() if noise.enrichment else matrix
        of_folds = np.split(matrix, np.cumsum([len(fold.held) for fold in folds]))

        def score(index: int, job: Job) -> None:
            fold, scores = folds[index], of_folds[index]
            if by_folds:
                scores[:] = self._fold_fit(noise, fold, job).scores
                if last:
                    del self._cache[ridge, _key_of(fold)]
                if not holding.full_rates:
                    scores += self._base_rates(fold) - self._base_rates(None)
            if noise.enrichment:
                tagger.enrich(scores, self._enrichment(noise.enrichment, fold, job), job)

        # The search has fitted the first folds already, so they had best be the ones left over.
        side_by_side(score, range(len(folds))[::-1], self.job)
        return HeldOut.of(matrix, holding.width, self.job)

    def fit(self, visible: Visible, job: Job) -> Fit:
        self._forget(lambda _, fold: fold is not None)
        model = self._ridge(self.noise)
        if self.noise.enrichment:
            B = self._enrichment(self.noise.enrichment, None, job)
            tagger.enrich(model.weights, B, job)
            model = Flat(model.weights, B @ model.intercept)
        if self.problem.rejected is not None:
            # The solvers take targets of 0 and 1, and a ridge model is linear in its targets.
            other = FlatLearner(replace(self.problem, Y=self.problem.rejected), job)
            wrong = other._ridge(replace(self.noise, per_feature_noise=False))
            model.weights[:] += np.float32(REJECTED) * wrong.weights
            model.intercept[:] += np.float32(REJECTED) * wrong.intercept
        return Fit(model)


def offer(problem: TagProblem, job: Job) -> list[Learner]:
    """A flat head or a tree for each group of columns."""
    return problem.tuned


def _by_use(variance: NDArray, squares: NDArray, lengths: NDArray) -> NDArray:
    """A feature whose weights in the plain model are short gets more noise."""
    typical = lengths.sum() / max(np.count_nonzero(squares), 1) or 1.0
    return 1.5 * variance / (lengths / typical + 0.05)


def _row_lengths(model: Flat) -> NDArray:
    return np.sqrt(np.einsum("ij,ij->i", model.weights, model.weights)).astype(np.float64)
