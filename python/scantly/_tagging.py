"""What all the taggers share: their tags, their ranking and their score."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scantly import metrics
from scantly._labels.ranking import align
from scantly._labels.tags import Form, Tags, name_array, write_tags
from scantly._modelfile.model import Model
from scantly._modelfile.schema import Array
from scantly._support.memory import require_memory
from scantly._support.validation import check_count

Ranker: TypeAlias = Callable[[int], tuple[NDArray, NDArray]]
"""From k to the column numbers and the scores of each row's best k tags."""


class Chosen(NamedTuple):
    """The tags that rows are given, best first. Row i has those from `offsets[i]` to the next."""

    offsets: NDArray
    tags: NDArray
    scores: NDArray

    @classmethod
    def where(cls, passed: NDArray, tags: NDArray, scores: NDArray) -> "Chosen":
        return cls(np.append(0, passed.sum(axis=1).cumsum()), tags[passed], scores[passed])


class TaggingModel(Model):
    """Not a scikit-learn classifier: `cv=3` would then stratify, which fails on tag lists."""

    classes_: Annotated[NDArray, Array("OUiuf", "labels")]
    tag_counts_: Annotated[NDArray, Array("iu", "labels")]
    n_samples_seen_: int
    _form_: Form
    _columns_: Annotated[NDArray, Array("OUiuf", "labels")] | None

    @property
    def tags_are_positions_(self) -> bool:
        """Whether it was fitted on a matrix of tags, so that they are only column numbers."""
        return self._form_ in ("dense", "sparse")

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
        indices, scores = self._ranker(X)(check_count("k", k))
        return self.classes_[indices], scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """nDCG@5 over the rows of `y` that have a tag."""
        ranking = self.predict_top_k(X, 5)
        return metrics.ndcg_at_k(y, ranking, 5, self.classes_, sample_weight=sample_weight)

    def _ranker(self, X: Any) -> Ranker:
        raise NotImplementedError

    def _least_scores(self, threshold: Any) -> NDArray:
        """The score that each tag needs to pass `threshold`."""
        return np.full(len(self.classes_), -np.inf if threshold is None else threshold)

    def _choose(self, best: Ranker, top_k: int | None, threshold: Any) -> Chosen:
        """The one rule for a row's tags: those that pass `threshold`, and at most `top_k`."""
        least = self._least_scores(threshold)
        most = min(top_k or len(least), len(least))
        k = most if threshold is None else min(most, 16)
        while True:
            tags, scores = best(k)
            passed = scores >= least[tags]
            open_ended = (scores[:, -1] >= least.min()) & (passed.sum(axis=1) < most)
            if k >= len(least) or not open_ended.any():
                break
            k *= 4
        return Chosen.where(passed & (passed.cumsum(axis=1) <= most), tags, scores)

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

    def _in_form_of_y(self, chosen: Chosen) -> Any:
        return write_tags(chosen.offsets, chosen.tags, self.classes_, self._form_, self._columns_)

    def _known_tags(self, tags: Tags) -> Any:
        """A column for each of `classes_`. Other tags are passed over, with a warning."""
        return align(tags, self.classes_, complete=True)[0][:, : len(self.classes_)]

    def _check_state(self) -> None:
        if not len(self.classes_):
            raise ValueError("the model has no tags")
        if not np.array_equal(np.unique(name_array(self.classes_.tolist())), self.classes_):
            raise ValueError("classes_ is not sorted and distinct")
        columns = self._columns_
        if columns is not None and not np.array_equal(np.sort(columns), self.classes_):
            raise ValueError("the columns of Y do not match classes_")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
