"""The label regulariser: everything that is known about the labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._game.graph import no_graph
from scantly._support.memory import require_memory
from scantly._support.validation import LARGEST_VALUE, as_matrix

_LEAST_CHANCE = 1e-9


class Regularizer(NamedTuple):
    """The terms of R(q), as the solver takes them. Arrays are float64, in C order."""

    prior: NDArray
    """π, (rows, classes): positive on the candidates, and zero elsewhere."""
    row_weights: NDArray
    graph: Any
    graph_weight: float
    expectation_features: NDArray
    """F, (rows, expectations)."""
    expectation_targets: NDArray
    """B, (classes, expectations), with NaN where nothing is known."""
    expectation_weight: float
    smoothing: float

    def alone(self, rows: NDArray) -> "Regularizer":
        """The candidates of some rows, without the terms that tie them to the others."""
        prior = self.prior[rows]
        return self._replace(
            prior=prior,
            row_weights=self.row_weights[rows],
            graph=no_graph(len(prior)),
            expectation_features=np.empty((len(prior), 0)),
            expectation_targets=np.empty((prior.shape[1], 0)),
        )


def uniform_over(candidates: NDArray) -> NDArray:
    return candidates / candidates.sum(axis=1, keepdims=True)


def prior_over(candidates: NDArray, chances: NDArray) -> NDArray:
    """π from each row's chances. Only the labels rule a class out, so no candidate gets zero."""
    prior = np.maximum(chances, _LEAST_CHANCE, dtype=np.float64) * candidates
    return np.ascontiguousarray(prior / prior.sum(axis=1, keepdims=True))


def read_prior(prior: Any, n_rows: int, classes: NDArray) -> NDArray:
    """The `prior` argument of fit, with rows that sum to 1."""
    if hasattr(prior, "columns") and set(prior.columns) == set(classes.tolist()):
        prior = prior[classes.tolist()]
    chances = as_matrix(prior, "prior", np.float64)
    if chances.shape != (n_rows, len(classes)):
        raise ValueError(
            f"prior has shape {chances.shape}, but it needs a row for each of {n_rows} rows and a "
            f"column for each of {len(classes)} classes. For one set of shares, use class_prior."
        )
    chances = chances.toarray() if sp.issparse(chances) else chances
    if len(unusable := np.flatnonzero((chances < 0).any(axis=1) | ~chances.any(axis=1))):
        raise ValueError(
            f"Row {unusable[0]} of prior holds a negative number, or only zeros. It must hold "
            "probabilities, not their logarithms."
        )
    return chances / chances.sum(axis=1, keepdims=True)


def softmax_over(candidates: NDArray, scores: NDArray) -> NDArray:
    """The model's probabilities, given that the class is one of the candidates."""
    return softmax(np.where(candidates, scores, -np.inf), axis=1)


def best_candidates(candidates: NDArray, scores: NDArray) -> NDArray:
    return np.where(candidates, scores, -np.inf).argmax(axis=1)


def read_expectations(
    class_prior: Any, features: Any, targets: Any, classes: NDArray, n_rows: int
) -> tuple[NDArray, NDArray]:
    """F and B, with the class proportions as a last, constant feature."""
    if (features is None) != (targets is None):
        raise ValueError("Give expectation_features and expectation_targets together, or neither.")
    if features is None:
        features, targets = np.empty((n_rows, 0)), np.empty((len(classes), 0))
    else:
        features = _read_features(features, n_rows)
        targets = _numbers("expectation_targets", targets)
        targets = targets[:, None] if targets.ndim == 1 else targets
        if targets.shape != (len(classes), features.shape[1]):
            raise ValueError(
                f"expectation_targets has shape {targets.shape}, but it needs a row for each of "
                f"{len(classes)} classes and a column for each of {features.shape[1]} "
                "expectation_features."
            )
    if class_prior is not None:
        features = np.column_stack([features, np.ones(n_rows)])
        targets = np.column_stack([targets, read_class_prior(class_prior, classes)])
    return np.ascontiguousarray(features), np.ascontiguousarray(targets)


def _read_features(features: Any, n_rows: int) -> NDArray:
    if not sp.issparse(features) and np.ndim(features) == 1:
        features = np.asarray(features)[:, None]
    features = as_matrix(features, "expectation_features", np.float64)
    if features.shape[0] != n_rows:
        raise ValueError(f"expectation_features has {features.shape[0]} rows, but X has {n_rows}.")
    require_memory(16 * n_rows * features.shape[1], "expectation_features", "Use fewer of them.")
    return features.toarray() if sp.issparse(features) else features


def read_class_prior(class_prior: Any, classes: NDArray) -> NDArray:
    names = classes.tolist()
    if hasattr(class_prior, "to_dict") and set(class_prior.keys()) == set(names):
        class_prior = class_prior.to_dict()
    if isinstance(class_prior, Mapping):
        if set(class_prior) != set(names):
            raise ValueError(f"class_prior names {list(class_prior)}, but the classes are {names}.")
        class_prior = [class_prior[name] for name in names]
    prior = _numbers("class_prior", class_prior)
    if prior.shape != classes.shape:
        raise ValueError(f"class_prior has shape {prior.shape}, but y has {len(names)} classes.")
    if not (prior >= 0).all():
        raise ValueError(f"class_prior must not hold negative shares or NaN: {prior.tolist()}.")
    if abs(prior.sum() - 1) > 1e-6:
        raise ValueError(f"class_prior must sum to 1, but it sums to {prior.sum():.7g}.")
    return prior


def _numbers(name: str, values: Any) -> NDArray:
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of numbers, not {values!r}.") from None
    if (np.abs(numbers) > LARGEST_VALUE).any():
        raise ValueError(f"{name} holds infinity, or a value above {LARGEST_VALUE:g}.")
    return numbers
