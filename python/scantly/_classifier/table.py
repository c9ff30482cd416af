"""The model behind `scantly train --task classify`."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._features.block import Rows
from scantly._features.categories import Categories
from scantly._features.columns import Columns
from scantly._features.numbers import Numbers
from scantly._features.vectoriser import Fitted, Vectoriser
from scantly._features.words import Words
from scantly._game import GAMEClassifierCV
from scantly._modelfile.model import all_or_nothing
from scantly._support.outliers import warn_of_wild_values
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import Matrix

# Beside text, the squared length that all the categories get.
_CATEGORY_SHARE = 0.2


def _fit_features(rows: Rows, job: Job) -> tuple[Vectoriser, Matrix]:
    texts = list(range(len(rows.texts)))
    whole: list[Fitted] = [Words.fit(rows, texts, False, job)] if texts else []
    whole += [Numbers.fit_by_range(rows, at, job) for at in range(len(rows.numbers))]
    categories = [Categories.fit(rows, at, job) for at in range(len(rows.categories))]
    shares = [_CATEGORY_SHARE / len(categories) if texts else 1.0 for _ in categories]
    return Vectoriser.of([*whole, *categories], [1.0] * len(whole) + shares)


class TableClassifier(GAMEClassifierCV):
    """`GAMEClassifierCV` on rows as `scantly.io.read` gives them: text, numbers or both.

    Text becomes tf-idf. Dense numbers are centred and divided by their range, and a missing one
    takes its column's mean. Sparse numbers keep their scale. Because that is part of the model,
    it predicts the same from Python as from the command line.
    """

    _columns_in_: Columns
    _features_: Vectoriser | None
    """None for sparse numbers."""

    @all_or_nothing
    def fit(self, X: Any, y: Any, *args: Any, column_names: Any = None, **kwargs: Any) -> Any:
        """`column_names` are what warnings call the columns of a plain matrix."""
        self._columns_in_, self._features_ = Columns.of(X), None
        if self._columns_in_.kind == "matrix":
            self._columns_in_ = Columns("matrix", width=np.shape(X)[-1])
        if not sp.issparse(X):
            rows, names = (
                self._rows(X),
                self._columns_in_.names(getattr(X, "columns", column_names)),
            )
            for numbers, own_names in zip(rows.numbers, names.numbers, strict=True):
                warn_of_wild_values(numbers, own_names)
            self._features_, X = _fit_features(rows, Job(thread_count(self.n_jobs)))
        return super().fit(X, y, *args, **kwargs)

    def _warn_of_values(self, X: Matrix) -> None:
        """Rescaled columns were checked before, under their own names."""
        if self._features_ is None:
            super()._warn_of_values(X)

    def _checked_scores(self, X: Any) -> NDArray:
        check_is_fitted(self)
        if self._features_ is not None:
            X = self._features_.transform(self._rows(X), Job(thread_count(self.n_jobs)))
        return super()._checked_scores(X)

    def _rows(self, X: Any) -> Rows:
        columns = self._columns_in_
        if columns.kind != "matrix":
            return columns.read(X)
        numbers = X if sp.issparse(X) else np.asarray(X, dtype=float)
        if numbers.shape[1:] != (columns.width,):
            raise ValueError(
                f"X has the shape {numbers.shape}, but the model has {columns.width} columns of "
                "numbers."
            )
        return Rows([], [], [numbers])

    def _check_state(self) -> None:
        super()._check_state()
        if self._features_ is not None:
            self._features_.describe(self._columns_in_.names())
