"""Fitting and prediction for the three linear taggers."""

import copy
from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from scantly._core import rank, rmcv
from scantly._labels.tags import Tags, read_tags, require_some
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import Array
from scantly._rmcv.costs import SOLVERS
from scantly._rmcv.moments import Moments, moment_bytes
from scantly._rmcv.noise import Noise
from scantly._rmcv.solve import Settings, Solution, solve_moments, solve_rows
from scantly._support.arguments import CommonArguments, with_arguments
from scantly._support.outliers import warn_of_wild_values
from scantly._support.ridge import Linear
from scantly._support.runtime import Job, running
from scantly._support.validation import (
    Matrix,
    check_choice,
    check_count,
    check_features,
    check_flag,
    check_number,
    check_weights,
    draw_seed,
)
from scantly._tagging import Ranker, TaggingModel

# `fit` keeps moments up to this size, so that `partial_fit` can go on from them.
_KEPT_MOMENT_BYTES = 10_000_000


@with_arguments
class LinearArguments(CommonArguments):
    rare_tag_weighting: bool = False
    fit_intercept: bool = True
    top_k: int = 5
    solver: str = "auto"
    tol: float = 1e-6
    max_iter: int = 1000


class LinearTagger(LinearArguments, TaggingModel):
    """Subclasses say which noise corrupts the features, and whether tags are enriched."""

    coef_: Annotated[NDArray, Array("f", "labels", "inputs")]
    intercept_: Annotated[NDArray, Array("f", "labels")]
    solver_: str
    n_iter_: int
    _unseen_: Annotated[NDArray, Array(np.uint32, "unseen")]
    _moments_: Moments | None

    def _noise(self) -> Noise:
        raise NotImplementedError

    def _settings(self) -> Settings:
        check_flag("rare_tag_weighting", self.rare_tag_weighting)
        check_count("top_k", self.top_k)
        check_choice("solver", self.solver, ("auto", *SOLVERS))
        return Settings(
            self._noise(),
            check_flag("fit_intercept", self.fit_intercept),
            self.solver,
            check_number("tol", self.tol, at_least=0),
            check_count("max_iter", self.max_iter),
            draw_seed(self.random_state),
        )

    def _from_rows(
        self, X: Matrix, Y: Matrix, weights: NDArray, settings: Settings, job: Job
    ) -> Solution:
        weights = weights * rmcv.rare_tag_weights(Y) if self.rare_tag_weighting else weights
        return solve_rows(X, Y, weights, settings, job)

    def _from_moments(self, moments: Moments, settings: Settings, job: Job) -> Solution:
        return solve_moments(moments, settings, job)

    def _check_streamable(self) -> None:
        if self.rare_tag_weighting:
            raise ValueError(
                "rare_tag_weighting=True needs every tag's count before the first row, so it "
                "works only with fit. For batches, pass your own sample_weight."
            )

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on all the rows at once.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
            A lone string or number is one tag. Put integer tag ids in sets where they could pass
            for a matrix.
        sample_weight : array-like of shape (n_rows,), optional
            A weight of 2 equals a repeated row.
        """
        settings = self._settings()
        X = check_features(self, X, reset=True)
        tags = read_tags(y, X.shape[0])
        weights = check_weights(sample_weight, X.shape[0])
        tag_sums = tags.matrix.T @ weights
        require_some(tag_sums)
        with running(self.n_jobs, self.verbose, "Fitting") as job:
            solution = self._from_rows(X, tags.matrix, weights, settings, job)
            self._moments_ = None
            small = moment_bytes(X.shape[1], len(tags.names)) <= _KEPT_MOMENT_BYTES
            if small and not self.rare_tag_weighting and solution.sums:
                moments = Moments._of(X, tags, weights, solution.sums, job)
                moments._feature_names = getattr(self, "feature_names_in_", None)
                self._moments_ = moments
        warn_of_wild_values(X, getattr(self, "feature_names_in_", None))
        self.tag_counts_ = tags.matrix.getnnz(axis=0)
        self.n_samples_seen_ = X.shape[0]
        return self._adopt(solution, tags, tag_sums)

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Add a batch and solve again; the result equals one `fit` on all the batches.

        The model keeps a features × features matrix. To solve only once, use `Moments`.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A later batch may bring new tags.
        classes : array-like, optional
            Tags to include before any row has them, or the names of a 0/1 matrix's columns.
        """
        settings = self._settings()
        earlier = Moments()
        self._check_streamable()
        if self.__sklearn_is_fitted__():
            check_features(self, X, reset=False)
            if self._moments_ is None:
                raise ValueError(
                    "This model did not keep the moments of its rows, so partial_fit cannot add "
                    "to them. Use partial_fit from the first batch on, or sum Moments and call "
                    "fit_moments."
                )
            earlier = self._moments_
        with running(self.n_jobs, self.verbose, "Fitting") as job:
            batch = earlier._of_batch(X, y, sample_weight, classes, job)
            return self._solve(batch._absorb(earlier), settings, job)

    @all_or_nothing
    def fit_moments(self, moments: Moments) -> Self:
        """Train from `Moments`, as if `fit` had seen their rows. `partial_fit` can go on."""
        settings = self._settings()
        self._check_streamable()
        if not isinstance(moments, Moments):
            raise TypeError(f"moments must be a scantly.Moments, not a {type(moments).__name__}.")
        if not moments.n_samples_seen_:
            raise ValueError("These moments have no rows yet. Call their update method first.")
        with running(self.n_jobs, self.verbose, "Solving") as job:
            return self._solve(moments, settings, job)

    def _solve(self, moments: Moments, settings: Settings, job: Job) -> Self:
        tag_sums = moments._cooccurrence.diagonal()
        require_some(tag_sums)
        solution = self._from_moments(moments, settings, job)
        validate_data(self, np.empty((0, moments.n_features_in_)), skip_check_array=True)
        if moments._feature_names is not None:
            self.feature_names_in_ = moments._feature_names
        self._moments_ = copy.copy(moments)
        self.tag_counts_ = moments._tag_counts
        self.n_samples_seen_ = moments.n_samples_seen_
        tags = Tags(None, moments.classes_, moments._form, moments._columns)
        return self._adopt(solution, tags, tag_sums)

    def _adopt(self, solution: Solution, tags: Tags, tag_sums: NDArray) -> Self:
        self.coef_, self.intercept_ = solution.weights.T, solution.intercept
        self.solver_ = solution.solver
        self.n_iter_ = solution.n_iter
        self._unseen_ = np.flatnonzero(tag_sums == 0).astype(np.uint32)
        self._remember_tags(tags)
        return self

    def _model(self) -> Linear:
        weights = np.require(self.coef_.T, np.float64, ["C", "A"])
        return Linear(weights, np.require(self.intercept_, np.float64, ["C", "A"]))

    def decision_function(self, X: Any) -> NDArray:
        """Scores of shape (n_rows, n_tags), with columns in the order of `classes_`.

        They are `X @ coef_.T + intercept_`, except that a tag which no training row had scores
        just below the others.
        """
        job = self._job()
        X = check_features(self, X, reset=False)
        self._require_room_to_score(X.shape[0])
        return rank.scores(X, self._model(), self._unseen_, job)

    def _ranker(self, X: Any) -> Ranker:
        job = self._job()
        X = check_features(self, X, reset=False)
        return lambda k: rank.score_top_k(X, self._model(), self._unseen_, k, job)

    def predict(self, X: Any) -> Any:
        """The `top_k` tags of each row, as a 0/1 matrix or as lists, whichever `y` was."""
        chosen = self._choose(self._ranker(X), check_count("top_k", self.top_k), None)
        return self._in_form_of_y(chosen)

    def _check_state(self) -> None:
        super()._check_state()
        if (self._unseen_ >= len(self.classes_)).any() or self.n_features_in_ < 1:
            raise ValueError("the unseen tags or the features are out of range")
        if self._moments_ and not np.array_equal(self._moments_.classes_, self.classes_):
            raise ValueError("the stored moments do not match the model")


def fit_from_pass(model: LinearTagger, sum_rows: Callable[[], Moments]) -> LinearTagger:
    """`fit_moments`, which refuses bad arguments before the long pass over the rows."""
    model._settings()
    model._check_streamable()
    return model.fit_moments(sum_rows())


def without_moments(model: Any) -> Any:
    """A shallow copy of any model, without what only `partial_fit` needs."""
    light = copy.copy(model)
    if isinstance(light, LinearTagger):
        light._moments_ = None
    return light
