"""Scores rows with fitted weights, flat or in a tree."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger, tree
from scantly._modelfile.model import check_stored
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Times their frequency, the chance of the tags that a beam does not reach: below all others.
_UNREACHED = np.float32(1e-20)
_BATCH_SCORES = 2**24


def as_tree(model: dict[str, Any]) -> Any:
    chunks = {name: SimpleNamespace(**model[name]) for name in ("root", "leaves")}
    return SimpleNamespace(**model | chunks)


class Scorer:
    """Calibrated scores times `gains`; the raw ones if there is no calibration."""

    def __init__(
        self,
        model: dict[str, Any],
        calibration: dict[str, Any] | None,
        gains: NDArray | None,
        job: Job,
    ) -> None:
        self._model, self._job = model, job
        self._is_tree = "root" in model
        self._n_tags = len(model["tags" if self._is_tree else "intercept"])
        self._kernel_calibration = self._featureless = None
        self._floor = np.zeros(self._n_tags, np.float32)
        if calibration is not None:
            table, self._featureless = calibration["table"], calibration["featureless"]
            if gains is not None:
                table, self._featureless = table.copy(), self._featureless * gains
                table[-1] *= gains[model["tags"]] if self._is_tree else gains
            least, greatest = calibration["largest"]
            self._kernel_calibration = SimpleNamespace(
                table=table, link=calibration["link"], least=least, greatest=greatest
            )
            self._floor = _UNREACHED * calibration["featureless"]

    def _flat(self) -> Any:
        return SimpleNamespace(**self._model)

    def _in_beam(self, X: Matrix, k: int) -> tuple[NDArray, NDArray]:
        X = X if sp.issparse(X) else sp.csr_matrix(X)
        return tree.top_k(
            X, as_tree(self._model), self._model["beam"], k, self._kernel_calibration, self._job
        )

    def _empty_rows(self, X: Matrix) -> NDArray:
        if self._featureless is None or not sp.issparse(X):
            return np.zeros(0, np.intp)
        return np.flatnonzero(X.indptr[1:] == X.indptr[:-1])

    def matrix(self, X: Matrix) -> NDArray:
        if self._is_tree:
            scores = np.tile(self._floor, (X.shape[0], 1))
            np.put_along_axis(scores, *self._in_beam(X, self._n_tags), axis=1)
        else:
            scores = tagger.scores(X, self._flat(), self._kernel_calibration, self._job)
        if len(empty := self._empty_rows(X)):
            scores[empty] = self._featureless
        return scores

    def top_k(self, X: Matrix, k: int) -> tuple[NDArray, NDArray]:
        k = min(k, self._n_tags)
        if self._is_tree:
            tags, scores = self._in_beam(X, k)
            calibrated = self._kernel_calibration is not None
            if calibrated and (tags.shape[1] < k or not scores.all()):
                return self._top_k_of_matrix(X, k)
        else:
            tags, scores = tagger.score_top_k(
                X, self._flat(), k, self._kernel_calibration, self._job
            )
        if self._featureless is not None and len(empty := self._empty_rows(X)):
            tags[empty], scores[empty] = tagger.top_k(self._featureless[None], k, self._job)
        return tags, scores

    def _top_k_of_matrix(self, X: Matrix, k: int) -> tuple[NDArray, NDArray]:
        """For a k that goes past the beam."""
        step = max(1, _BATCH_SCORES // self._n_tags)
        batches = (
            self.matrix(X[start : start + step]) for start in range(0, X.shape[0] or 1, step)
        )
        tags, scores = zip(*(tagger.top_k(batch, k, self._job) for batch in batches), strict=True)
        return np.concatenate(tags), np.concatenate(scores)


def weights_of(model: dict[str, Any], tag: int, features: NDArray) -> NDArray:
    """One tag's weights on some features; in a tree, those of its group's model."""
    if "root" not in model:
        return model["weights"][features, tag]
    leaves, place = model["leaves"], int(np.argmax(model["tags"] == tag))
    group = int(np.searchsorted(model["group_starts"], place, side="right")) - 1
    first, last = leaves["starts"][group : group + 2].tolist()
    offsets = leaves["offsets"][first : last + 1].astype(np.intp)
    own = offsets[0] + np.flatnonzero(
        leaves["lanes"][offsets[0] : offsets[-1]] == place - model["group_starts"][group]
    )
    owners = leaves["features"][first + np.searchsorted(offsets, own, side="right") - 1]
    weights = dict(zip(owners.tolist(), leaves["values"][own].tolist(), strict=True))
    return np.array([weights.get(feature, 0.0) for feature in features.tolist()])


def _check_bounds(name: str, bounds: NDArray, n_spans: int, end: int) -> None:
    check_stored(name, bounds, np.uint32, (n_spans + 1,))
    if bounds[0] or bounds[-1] != end or (bounds[1:] < bounds[:-1]).any():
        raise ValueError(f"{name} do not rise from 0 to {end}")


def _check_chunks(chunks: dict[str, NDArray], n_chunks: int, n_features: int) -> None:
    features, lanes = chunks["features"], chunks["lanes"]
    check_stored("the tree's features", features, np.uint32, (None,))
    check_stored("the tree's lanes", lanes, np.uint8, (None,))
    check_stored("the tree's weights", chunks["values"], np.float32, lanes.shape)
    check_stored(
        "the tree's intercepts", chunks["intercepts"], np.float32, (n_chunks * (tree.OUTPUTS + 1),)
    )
    _check_bounds("the tree's chunk starts", chunks["starts"], n_chunks, len(features))
    _check_bounds("the tree's offsets", chunks["offsets"], len(features), len(lanes))
    if features.max(initial=0) >= n_features or lanes.max(initial=0) >= tree.OUTPUTS:
        raise ValueError("the tree refers to a feature or a tag that does not exist")


def check_model(
    model: dict[str, Any], calibration: dict[str, Any], n_features: int, n_tags: int
) -> None:
    check_stored("the calibration", calibration["table"], np.float32, (7, n_tags))
    check_stored("the link", calibration["link"], np.float32, (len(tagger.KNOTS),))
    check_stored("the tag frequencies", calibration["featureless"], np.float32, (n_tags,))
    check_stored("the range of scores", np.array(calibration["largest"]), "f", (2,))
    if "root" not in model:
        check_stored("the weights", model["weights"], np.float32, (n_features, n_tags))
        check_stored("the intercept", model["intercept"], np.float32, (n_tags,))
        return
    n_groups = len(model["group_starts"]) - 1
    check_stored("the tree's tags", model["tags"], np.uint32, (n_tags,))
    _check_bounds("the tree's groups", model["group_starts"], n_groups, n_tags)
    sizes = np.diff(model["group_starts"])
    whole = (
        np.array_equal(np.sort(model["tags"]), np.arange(n_tags)) and sizes.max() <= tree.OUTPUTS
    )
    if not (whole and sizes.all() and isinstance(model["beam"], int) and 0 < model["beam"] < 2**16):
        raise ValueError("the tree's groups do not hold each tag once")
    _check_chunks(model["root"], -(-n_groups // tree.OUTPUTS), n_features)
    _check_chunks(model["leaves"], n_groups, n_features)
