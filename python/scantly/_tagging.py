"""What all the taggers share: their tags, their ranking and their score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from scantly import metrics
from scantly._base import Model, check_stored
from scantly._memory import require_memory
from scantly._runtime import Job, thread_count
from scantly._tags import FORMS, Tags, name_array, write_tags
from scantly._validation import check_count


class TaggingModel(Model):
    """Not a scikit-learn classifier: `cv=3` would then stratify, which fails on tag lists."""

    n_jobs: int | None

    def predict_top_k(self, X: Any, k: int = 5) -> tuple[NDArray, NDArray]:
        """The best tags of each row, without making a rows × tags matrix.

        Parameters
        ----------
        X : rows in the form given to `fit`
        k : int, default=5
            At most the number of tags. Ties go to the tag that comes first in `classes_`.

        Returns
        -------
        tags : ndarray of shape (n_rows, k)
            Values of `classes_`, best first.
        scores : ndarray of shape (n_rows, k)
        """
        indices, scores = self._rank(X, check_count("k", k))
        return self.classes_[indices], scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """nDCG@5 over the rows of `y` that have a tag."""
        ranking = self.predict_top_k(X, 5)
        return metrics.ndcg_at_k(y, ranking, 5, self.classes_, sample_weight=sample_weight)

    def _rank(self, X: Any, k: int) -> tuple[NDArray, NDArray]:
        """The column indices and the scores of each row's best `k` tags."""
        raise NotImplementedError

    def _job(self) -> Job:
        """How to run a prediction; raises if there is no model yet."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return Job(thread_count(self.n_jobs))

    def _require_room_to_score(self, n_rows: int) -> None:
        require_memory(
            8 * n_rows * len(self.classes_),
            f"A matrix of {n_rows:,} rows by {len(self.classes_):,} tags",
            "Use predict_top_k, or pass fewer rows at a time.",
        )

    def _remember_tags(self, tags: Tags) -> None:
        self.classes_ = tags.names
        self._form_ = tags.form
        self._columns_ = tags.columns if tags.form == "frame" else None

    def _in_form_of_y(self, offsets: NDArray, indices: NDArray) -> Any:
        return write_tags(offsets, indices, self.classes_, self._form_, self._columns_)

    def _check_stored_tags(self) -> int:
        check_stored("classes_", self.classes_, "OUiuf", (None,))
        if not len(self.classes_) or self._form_ not in FORMS:
            raise ValueError("the model has no tags, or an unknown form of Y")
        if not np.array_equal(np.unique(name_array(self.classes_.tolist())), self.classes_):
            raise ValueError("classes_ is not sorted and distinct")
        columns = self._columns_
        if columns is not None and not np.array_equal(np.sort(columns), self.classes_):
            raise ValueError("the columns of Y do not match classes_")
        return len(self.classes_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags
