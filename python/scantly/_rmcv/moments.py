"""Sums over rows that add up across batches and machines."""

import copy
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

from scantly._core import rmcv
from scantly._labels.tags import Form, Tags, name_array, positions, read_tags
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import Array, Record
from scantly._support.memory import require_memory
from scantly._support.outliers import warn_of_wild_values
from scantly._support.ridge import Sums
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import Matrix, as_matrix, check_weights

# The axes of each sum: f for features, t for tags.
_AXES = {
    "_gram": "ff",
    "_cross": "ft",
    "_cooccurrence": "tt",
    "_feature_sums": "f",
    "_tag_counts": "t",
}


def smallest_value(X: Matrix) -> float:
    return float((X if isinstance(X, np.ndarray) else X.data).min(initial=0))


def moment_bytes(n_features: int, n_tags: int) -> int:
    return 8 * (n_features**2 + n_features * n_tags + n_tags**2)


class Moments(Record, stored_as="moments"):
    """All that `RMCV`, `MCF` and `FastTag` need of their training rows, as float64 sums.

    Feed batches to `update`, add the moments of different processes with ``+``, and pass the
    result to `fit_moments`. Memory is 8 × (features² + features × tags + tags²) bytes, twice that
    during an update, whatever the number of rows: 32 MB at 2,000 features, 3.2 GB at 20,000.

    Parameters
    ----------
    n_jobs : int, optional
        Threads for `update`. None means all usable cores.

    Attributes
    ----------
    n_samples_seen_ : int
    n_features_in_ : int
    classes_ : ndarray of shape (n_tags,)
        The tags met so far, sorted.
    """

    n_samples_seen_: int
    n_features_in_: int
    classes_: Annotated[NDArray, Array("OUiuf", "labels")]
    _gram: Annotated[NDArray, Array(np.float64, "inputs", "inputs")]
    _cross: Annotated[NDArray, Array(np.float64, "inputs", "labels")]
    _cooccurrence: Annotated[NDArray, Array(np.float64, "labels", "labels")]
    _feature_sums: Annotated[NDArray, Array(np.float64, "inputs")]
    _tag_counts: Annotated[NDArray, Array("iu", "labels")]
    _total_weight: float
    _smallest: float
    _form: Form
    _columns: Annotated[NDArray, Array("OUiuf", "labels")] | None
    _feature_names: Annotated[NDArray, Array("O", "inputs")] | None

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs
        self.n_samples_seen_ = 0

    def __repr__(self) -> str:
        if not self.n_samples_seen_:
            return "Moments()"
        sizes = f"{self.n_features_in_:,} features, {len(self.classes_):,} tags"
        return f"<Moments of {self.n_samples_seen_:,} rows: {sizes}>"

    @all_or_nothing
    def update(self, X: Any, Y: Any, sample_weight: Any = None) -> Self:
        """Add a batch, which may bring new tags. A bad batch is refused and changes nothing.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        Y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
        sample_weight : array-like of shape (n_rows,), optional
        """
        batch = self._of_batch(X, Y, sample_weight, None, Job(thread_count(self.n_jobs)))
        vars(self).update(vars(batch._absorb(self)), n_jobs=self.n_jobs)
        return self

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        first, second = (self, other) if other.n_samples_seen_ else (other, self)
        total = copy.copy(second)
        if second.n_samples_seen_:
            total._require_room(second.n_features_in_, len(second.classes_))
            vars(total).update({name: getattr(second, name).copy() for name in _AXES})
        total.n_jobs = self.n_jobs
        return total._absorb(first)

    def __radd__(self, other: Any) -> "Moments":
        # The built-in sum starts from 0.
        return self + Moments() if isinstance(other, int) and other == 0 else NotImplemented

    def _of_batch(self, X: Any, Y: Any, sample_weight: Any, classes: Any, job: Job) -> "Moments":
        """The moments of a batch that is to follow these."""
        matrix = as_matrix(X)
        tags = read_tags(Y, matrix.shape[0])
        weights = check_weights(sample_weight, matrix.shape[0], allow_all_zero=True)
        if self.n_samples_seen_:
            self._check_width(matrix.shape[1])
        if tags.unnamed and classes is not None:
            tags = tags.named(classes)
        elif tags.unnamed and self.n_samples_seen_:
            tags = tags.named(self._column_names(tags.matrix.shape[1]))
        elif classes is not None:
            names = np.unique(name_array([*tags.names.tolist(), *classes]))
            tags = Tags(tags.onto(names)[0], names, tags.form, tags.columns)
        self._require_room(matrix.shape[1], len(tags.names))
        batch = Moments._of(matrix, tags, weights, Sums.of(matrix, tags.matrix, weights, job), job)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            batch._feature_names = np.array(list(X.columns), dtype=object)
        warn_of_wild_values(matrix, batch._feature_names)
        return batch

    def _column_names(self, width: int) -> NDArray:
        """What the columns of a later 0/1 matrix stand for. Extra columns are new tag numbers."""
        if width >= len(self.classes_) and np.array_equal(self.classes_, range(len(self.classes_))):
            return np.arange(width)
        if width != len(self.classes_):
            raise ValueError(
                f"Y has {width} columns, but the earlier batches had {len(self.classes_)} tags."
            )
        return self.classes_ if self._columns is None else self._columns

    @classmethod
    def _of(cls, X: Matrix, tags: Tags, weights: NDArray, sums: Sums, job: Job) -> "Moments":
        self = cls()
        self.n_samples_seen_, self.n_features_in_ = X.shape
        self.classes_ = tags.names
        self._form = tags.form
        self._columns = tags.columns
        self._gram, self._cross, self._feature_sums, _, self._total_weight = sums
        self._cooccurrence = rmcv.gram(tags.matrix, weights, Job(job.threads))
        self._tag_counts = np.bincount(tags.matrix.indices, minlength=len(tags.names))
        self._smallest = smallest_value(X)
        self._feature_names = None
        return self

    @staticmethod
    def _require_room(n_features: int, n_tags: int) -> None:
        require_memory(
            moment_bytes(n_features, n_tags),
            f"Summing the moments of {n_features:,} features and {n_tags:,} tags",
            "Use fewer features or tags, or train on the rows themselves with MCF or Tagger.",
        )

    def _check_width(self, n_features: int) -> None:
        if n_features != self.n_features_in_:
            raise ValueError(
                f"X has {n_features} features, but the earlier batches had {self.n_features_in_}."
            )

    def _absorb(self, earlier: "Moments") -> Self:
        """Add `earlier` in place. Only for moments whose arrays nobody else holds."""
        if not earlier.n_samples_seen_:
            return self
        earlier._check_width(self.n_features_in_)
        own_names, names = self._feature_names, earlier._feature_names
        if own_names is not None and names is not None and not np.array_equal(own_names, names):
            place = int(np.argmax(own_names != names))
            raise ValueError(
                f"Column {place} of X is {own_names[place]!r}, but it was {names[place]!r} in the "
                "earlier batches. Keep the same columns in the same order."
            )
        tags = earlier.classes_
        if not np.array_equal(tags, self.classes_):
            tags = np.unique(name_array([*tags.tolist(), *self.classes_.tolist()]))
            self._require_room(0, 2 * len(tags))
        for name in _AXES:
            total = self._widened(name, tags)
            total += earlier._widened(name, tags)
            setattr(self, name, total)
        self.classes_ = tags
        self._form = earlier._form
        self._feature_names = names
        self._columns = earlier._columns
        if self._columns is not None:
            self._columns = np.concatenate([self._columns, np.setdiff1d(tags, self._columns)])
        self.n_samples_seen_ += earlier.n_samples_seen_
        self._total_weight += earlier._total_weight
        self._smallest = min(self._smallest, earlier._smallest)
        return self

    def _widened(self, name: str, tags: NDArray) -> NDArray:
        """A sum with zeros for new tags. Both lists are sorted, so upper triangles stay so."""
        array = getattr(self, name)
        axes = _AXES[name]
        if "t" not in axes or len(tags) == len(self.classes_):
            return array
        places = {"f": np.arange(self.n_features_in_), "t": positions(self.classes_, tags)}
        wide = np.zeros([len(tags) if a == "t" else self.n_features_in_ for a in axes], array.dtype)
        wide[np.ix_(*(places[axis] for axis in axes))] = array
        return wide

    def _sums(self) -> Sums:
        tag_sums = self._cooccurrence.diagonal().copy()
        return Sums(self._gram, self._cross, self._feature_sums, tag_sums, self._total_weight)

    def _check_state(self) -> None:
        if self.n_features_in_ != len(self._gram) or not self._total_weight > 0:
            raise ValueError("the stored moments do not match the model")
