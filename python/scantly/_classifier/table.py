"""The model behind `scantly train --task classify`."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._features.words import TextFeatures
from scantly._game import GAMEClassifierCV
from scantly._modelfile.model import all_or_nothing, check_stored
from scantly._support.runtime import Job, thread_count


class TableClassifier(GAMEClassifierCV):
    """`GAMEClassifierCV` on rows as `scantly.io.read` gives them: text, numbers or both.

    Text becomes tf-idf. Dense numbers are centred and divided by their range, and a missing one
    takes its column's mean. Sparse numbers keep their scale. Because that is part of the model,
    it predicts the same from Python as from the command line.
    """

    @all_or_nothing
    def fit(self, X: Any, y: Any, *args: Any, **kwargs: Any) -> Any:
        columns = X if isinstance(X, dict) else {}
        self._text_columns_ = [name for name, cells in columns.items() if isinstance(cells, list)]
        self._number_columns_ = [name for name in columns if name not in self._text_columns_]
        texts, numbers = self._split(X)
        self._text_ = self._centre_ = self._scale_ = words = None
        if texts is not None:
            features, words = TextFeatures.fit(texts, self._text_job())
            self._text_ = features.state()
        if numbers is not None and not sp.issparse(numbers):
            known = np.ma.masked_invalid(numbers)
            spread = (known.max(axis=0) - known.min(axis=0)).filled(0)
            self._centre_ = known.mean(axis=0).filled(0)
            # By range, as a standard deviation would inflate a column that is nearly constant.
            self._scale_ = np.where(spread > 0, spread, 1.0)
        return super().fit(self._together(words, numbers), y, *args, **kwargs)

    def _checked_scores(self, X: Any) -> NDArray:
        check_is_fitted(self)
        texts, numbers = self._split(X)
        if (texts is None) != (self._text_ is None):
            raise ValueError(
                f"X must hold {'text' if texts is None else 'numbers'}, as in training."
            )
        words = None
        if texts is not None and self._text_ is not None:
            words = TextFeatures(self._text_).transform(texts, self._text_job())
        return super()._checked_scores(self._together(words, numbers))

    def _text_job(self) -> Job:
        return Job(thread_count(self.n_jobs))

    def _split(self, X: Any) -> tuple[list[str] | None, Any]:
        if self._text_columns_:
            names = self._text_columns_ + self._number_columns_
            if not hasattr(X, "keys") or any(name not in X for name in names):
                raise ValueError(f"X must be a table with the columns {names}.")
            rows = zip(*(X[name] for name in self._text_columns_), strict=True)
            texts = ["\n".join(cell for cell in row if isinstance(cell, str)) for row in rows]
            return texts, np.array([X[name] for name in self._number_columns_], dtype=float).T
        if sp.issparse(X):
            return None, X
        if not hasattr(X, "columns") and isinstance(next(iter(X), None), str):
            return list(X), None
        return None, np.asarray(X, dtype=float)

    def _together(self, words: Any, numbers: Any) -> Any:
        if numbers is None:
            return words
        if self._centre_ is not None:
            numbers = numbers.toarray() if sp.issparse(numbers) else numbers
            if numbers.shape[1:] != self._centre_.shape:
                raise ValueError(
                    f"X has the shape {numbers.shape}, but the model has {len(self._centre_)} "
                    "columns of numbers."
                )
            numbers = np.where(np.isnan(numbers), 0, (numbers - self._centre_) / self._scale_)
        return numbers if words is None else sp.hstack([words, numbers], format="csr")

    def _check_state(self) -> None:
        super()._check_state()
        if not all(isinstance(name, str) for name in self._text_columns_ + self._number_columns_):
            raise ValueError("the columns' names are not text")
        if self._text_ is not None:
            TextFeatures(self._text_).check_state()
        if self._centre_ is not None:
            check_stored("the columns' means", self._centre_, "f", (None,))
            check_stored("the columns' scales", self._scale_, "f", self._centre_.shape)
