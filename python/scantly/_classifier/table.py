"""The model behind `scantly train --task classify`."""

from copy import copy
from typing import Annotated, Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from scantly._classifier.ensemble import Ensemble
from scantly._classifier.fitting import fit_classifier
from scantly._classifier.heads import LABELS
from scantly._classifier.memory import Memory
from scantly._classifier.predicting import Predictor
from scantly._features.block import Rows
from scantly._features.categories import Categories
from scantly._features.columns import Columns
from scantly._features.numbers import Numbers
from scantly._features.vectoriser import Fitted, Vectoriser
from scantly._features.words import Words
from scantly._game import GAMEClassifierCV
from scantly._game.arguments import GAMECVArguments
from scantly._game.problem import prepare
from scantly._game.solving import REFIT_SMOOTHING
from scantly._labels.classes import candidates_among
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import OPTIONAL
from scantly._support.arguments import with_arguments
from scantly._support.runtime import Job, running
from scantly._support.validation import Matrix, as_matrix

# Beside text, the squared length that all the categories get.
_CATEGORY_SHARE = 0.2


def _fit_features(rows: Rows, job: Job) -> tuple[Vectoriser, Matrix]:
    texts = list(range(len(rows.texts)))
    whole: list[Fitted] = [Words.fit(rows, texts, False, job)] if texts else []
    whole += [Numbers.fit_by_range(rows, at, job) for at in range(len(rows.numbers))]
    categories = [Categories.fit(rows, at, job) for at in range(len(rows.categories))]
    shares = [_CATEGORY_SHARE / len(categories) if texts else 1.0 for _ in categories]
    return Vectoriser.of([*whole, *categories], [1.0] * len(whole) + shares)


@with_arguments
class TableArguments(GAMECVArguments):
    cv: Any = None
    encoder: Any = None
    vocabulary: Any = None
    use_names: bool = True


class TableClassifier(TableArguments, GAMEClassifierCV, Predictor):
    """A `Classifier` that is also a `GAMEClassifierCV`, on rows as `scantly.io.read` gives them.

    It has the methods of both. Predictions come from the classifier's heads. GAME's own members,
    such as ``coef_`` and ``objective_``, are those of a fit with these predictions as its prior, on
    tf-idf and on numbers that are centred and divided by their range.

    A model from scantly 0.1, or one fitted with a graph or expectations, has no heads. It predicts
    by GAME alone, and lacks what only `Classifier` has.
    """

    _features_: Vectoriser | None
    """GAME's. None for sparse numbers."""
    _ensemble_: Annotated[Ensemble, OPTIONAL]
    _memory_: Annotated[Memory, OPTIONAL]

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        graph: Any = None,
        expectation_features: Any = None,
        *,
        groups: Any = None,
        column_names: Any = None,
    ) -> Self:
        """`column_names` are what warnings call the columns of a plain matrix."""
        self._columns_in_, self._features_ = Columns.of(X), None
        if self._columns_in_.kind == "matrix":
            self._columns_in_ = Columns("matrix", width=np.shape(X)[-1])
        rows, names = self._rows(X), self._columns_in_.names(getattr(X, "columns", column_names))
        if not sp.issparse(X):
            self._features_, X = _fit_features(rows, self._job())
        if graph is None and expectation_features is None and self.expectation_targets is None:
            logits = fit_classifier(self, rows, names, y, sample_weight, groups)
            self._follow(X, y, sample_weight, softmax(logits, axis=1))
            return self
        for name in ("_ensemble_", "_memory_"):
            self.__dict__.pop(name, None)
        self._keep_encoder(None)
        return super().fit(X, y, sample_weight, graph, expectation_features)

    def _follow(self, X: Matrix, y: Any, sample_weight: Any, prior: NDArray) -> None:
        """Give GAME's members their values."""
        classes, transduction = self.classes_, self.transduction_
        y = [None] * len(prior) if y is None else y
        candidates = candidates_among(y, len(prior), classes, self.unlabeled)
        candidates[~candidates.any(axis=1)] = True
        # GAME knows the classes by their positions here, and the prior has the proportions.
        settings = copy(self)
        settings.smoothing, settings.class_prior = REFIT_SMOOTHING, None
        with running(self.n_jobs, self.verbose, "Fitting GAME") as job:
            given = (X, candidates, sample_weight, None, None)
            problem = prepare(settings, given, 0.0, job.part(0, 0.3), prior=prior)
            solution = problem.solver.solve(problem.features, problem.regularizer, job.part(0.3, 1))
        self.n_features_in_ = X.shape[1]
        self._store(problem, solution, problem.kept)
        self.classes_, self.transduction_ = classes, transduction
        self.report_ = _with_released_keys(self.report_)

    def _warn_of_values(self, X: Matrix) -> None:
        """`fit_classifier` has done so, under the columns' own names."""

    def _checked_scores(self, X: Any) -> NDArray:
        check_is_fitted(self)
        if hasattr(self, "_ensemble_"):
            return np.log(Predictor.predict_proba(self, X))
        if self._features_ is not None:
            X = self._features_.transform(self._rows(X), self._job())
        return super()._checked_scores(X)

    def _read(self, X: Any) -> Rows:
        check_is_fitted(self)
        if not hasattr(self, "_ensemble_"):
            raise ValueError("This model can only predict and score. Train it again to do more.")
        return self._rows(X)

    def _rows(self, X: Any) -> Rows:
        columns = self._columns_in_
        if columns.kind != "matrix":
            return columns.read(X)
        if np.shape(X)[1:] != (columns.width,):
            raise ValueError(
                f"X has the shape {np.shape(X)}, but the model has {columns.width} columns of "
                "numbers."
            )
        return Rows([], [], [as_matrix(X, gaps=True)])

    def _check_state(self) -> None:
        GAMEClassifierCV._check_state(self)
        if self._features_ is not None:
            self._features_.describe(self._columns_in_.names())
        if hasattr(self, "_ensemble_") != hasattr(self, "_memory_"):
            raise ValueError("it has only a part of its heads")
        if hasattr(self, "_ensemble_"):
            Predictor._check_state(self)


def _with_released_keys(report: dict[str, Any]) -> dict[str, Any]:
    """The keys of `GAMEClassifierCV.report_`, in their own forms, beside the classifier's."""
    heads, accuracy = report["heads"], report["held_out"].get("accuracy")
    chosen = "graph" if any(heads[name]["weight"] for name in report["spreading"]) else "supervised"
    tried = {} if accuracy is None else {"supervised": heads[LABELS]["accuracy"], chosen: accuracy}
    intervals = {f"held_out_{name}": ends for name, ends in report["intervals"].items()}
    return report | {
        "setting": report["chosen"],
        "chosen": chosen,
        "held_out_accuracy": accuracy,
        "tried": tried,
        "intervals": report["intervals"] | intervals,
    }
