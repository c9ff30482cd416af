"""What the two GAME estimators share: fitted state, prediction and warnings."""

import warnings
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from scantly._core import game
from scantly._game.graph import count_unreached
from scantly._game.problem import GAMEArguments, Problem
from scantly._game.regularizer import Regularizer, best_candidates, softmax_over
from scantly._game.solving import Solution
from scantly._labels.classes import informative, share_right
from scantly._modelfile.model import Model
from scantly._modelfile.schema import OPTIONAL, Array
from scantly._support.outliers import warn_of_wild_values
from scantly._support.runtime import caller_level
from scantly._support.validation import Matrix, check_features

_KERNEL_STATE = ("_landmarks_", "_kernel_coef_", "bandwidth_")


class GAMEModel(GAMEArguments, ClassifierMixin, Model):
    """A fitted softmax model, on the features themselves or on kernel values at landmarks."""

    classes_: Annotated[NDArray, Array("biufUO", "classes")]
    intercept_: Annotated[NDArray, Array(np.float64, "classes")]
    coef_: Annotated[NDArray, Array(np.float64, "classes", "inputs"), OPTIONAL]
    _landmarks_: Annotated[Matrix, Array(np.float64, "landmarks", "inputs", sparse=None), OPTIONAL]
    _kernel_coef_: Annotated[NDArray, Array(np.float64, "landmarks", "classes"), OPTIONAL]
    bandwidth_: Annotated[float, OPTIONAL]
    label_distributions_: Annotated[NDArray, Array(np.float64, "rows", "classes")]
    transduction_: Annotated[NDArray, Array("biufUO", "rows")]
    _beliefs_: Annotated[NDArray, Array("f", "rows", "classes"), OPTIONAL]
    objective_: Any
    duality_gap_: Any
    n_iter_: int

    def decision_function(self, X: Any) -> NDArray:
        """Score each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)

        Returns
        -------
        scores : ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
            Log-probabilities up to a constant for each row. For two classes, the log-odds of
            ``classes_[1]``.
        """
        scores = self._checked_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> NDArray:
        """Predict each row's most probable class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)

        Returns
        -------
        classes : ndarray of shape (n_rows,)
            Values of ``classes_``. A tie goes to the earlier class.
        """
        best = self._checked_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray:
        """Estimate the probability of each class.

        `GAMEClassifierCV` calibrates these. Those of `GAMEClassifier` lean toward equal shares,
        because it trains for the worst case.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            Columns follow ``classes_``, and rows sum to 1.
        """
        return softmax(self._checked_scores(X), axis=1)

    def predict_log_proba(self, X: Any) -> NDArray:
        """Return the logarithm of `predict_proba`, of shape (n_rows, n_classes)."""
        return log_softmax(self._checked_scores(X), axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of labelled rows whose prediction is one of their candidates.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            In any form that `fit` takes. Rows with no label, or with every class as a
            candidate, are left out.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        score : float
            The accuracy, when every label is exact.
        """
        best = self._checked_scores(X).argmax(axis=1)
        return share_right(best, y, self.classes_, self.unlabeled, sample_weight)

    def _checked_scores(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self._scores(check_features(self, X, reset=False))

    def _scores(self, X: Matrix) -> NDArray:
        if hasattr(self, "coef_"):
            return X @ self.coef_.T + self.intercept_
        kernel = (self._landmarks_, self.bandwidth_, self._kernel_coef_)
        return game.kernel_scores(X, *kernel, self._job()) + self.intercept_

    def _store(self, problem: Problem, solution: Solution, solved: NDArray) -> None:
        """Keep a solution for the rows `solved`; the model fills in for the other rows."""
        for name in ("coef_", *_KERNEL_STATE):
            self.__dict__.pop(name, None)
        self.classes_ = problem.labels.classes
        coefficients, intercept = solution.weights[:, :-1], solution.weights[:, -1].copy()
        if problem.kernel_map is None:
            self.coef_, self.intercept_ = np.ascontiguousarray(coefficients), intercept
        else:
            self._landmarks_ = problem.kernel_map.landmarks
            self.bandwidth_ = problem.kernel_map.bandwidth
            self._kernel_coef_, self.intercept_ = problem.kernel_map.fold(coefficients, intercept)
        self.objective_, self.duality_gap_ = solution.objective, solution.gap
        self.n_iter_ = solution.epochs

        if len(solved) == problem.X.shape[0]:
            places = np.argsort(solved)
            candidates, scores = problem.labels.candidates[places], solution.scores[places]
            self.label_distributions_ = solution.labels[places]
        else:
            candidates, scores = problem.all_labels.among(self.classes_), self._scores(problem.X)
            candidates[~candidates.any(axis=1)] = True
            self.label_distributions_ = softmax_over(candidates, scores)
            self.label_distributions_[solved] = solution.labels
        self.transduction_ = self.classes_[best_candidates(candidates, scores)]

    def _warn(self, problem: Problem, regularizer: Regularizer, solution: Solution) -> None:
        """Say what went wrong with a solution for this regulariser, if anything did."""
        warn_of_wild_values(problem.X, getattr(self, "feature_names_in_", None))
        target = problem.solver.target_gap(regularizer)
        if solution.gap > target:
            linear = hasattr(self, "coef_")
            remedy = "Scale the features to a row norm near 1" if linear else "Lower C"
            warnings.warn(
                f"GAME stopped after max_iter={problem.solver.max_iter} epochs with a duality gap "
                f"of {solution.gap:.3g}, above the {target:.3g} that tol asks for. "
                f"{remedy}, or raise max_iter, tol or smoothing.",
                ConvergenceWarning,
                stacklevel=caller_level(),
            )
        labelled = informative(regularizer.prior > 0)
        # A prior guides the rows that no label reaches.
        guided = np.ptp(regularizer.prior[~labelled], axis=1).any()
        linked = regularizer.graph.nnz > 0 and labelled.any() and not guided
        if linked and (unreached := count_unreached(regularizer.graph, labelled)):
            warnings.warn(
                f"{unreached:,} of {len(labelled):,} rows lie in components of the graph that hold "
                "no labelled row, so their probabilities will be close to equal shares. Label a "
                "row in each component, or link them with a larger n_neighbors.",
                stacklevel=caller_level(),
            )
        probabilities = softmax(solution.scores, axis=1)
        if np.abs(probabilities - 1 / len(self.classes_)).max() < 0.01:
            cause = (
                "The features do not separate the classes, or C is too small."
                if labelled.all()
                else "The adversary can give the unlabelled rows classes that cancel the labelled "
                "ones. Restrain it with a larger graph_weight, a graph or more labels."
            )
            warnings.warn(
                f"Every fitted probability is within 0.01 of 1/{len(self.classes_)}, so the model "
                f"has learnt next to nothing. {cause}",
                stacklevel=caller_level(),
            )

    def _check_state(self) -> None:
        has_kernel = all(hasattr(self, name) for name in _KERNEL_STATE) and self.bandwidth_ > 0
        if len(self.classes_) < 2 or self.n_features_in_ < 1:
            raise ValueError("classes_ or n_features_in_ is too small")
        if has_kernel == hasattr(self, "coef_"):
            raise ValueError("it needs either coef_, or landmarks with a positive bandwidth_")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")
