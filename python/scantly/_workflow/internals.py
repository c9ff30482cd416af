"""Every use of a model's private state, so that a change to a model touches only this file."""

from typing import Any

import numpy as np

from scantly.io import Dataset


def remember_layout(estimator: Any, layout: dict[str, Any]) -> None:
    estimator._layout_ = layout


def layout_of(estimator: Any) -> Any:
    """How the training file was read or, for a model fitted in Python, how to read data for it."""
    if stored := getattr(estimator, "_layout_", None):
        return stored
    if columns := table_columns(estimator):
        text, numbers = columns
        return {"text_columns": text, "number_columns": numbers, "separate_texts": len(text) > 1}
    # The reader matches the names, so the estimator need not ask for them.
    names = vars(estimator).pop("feature_names_in_", None)
    layout = {} if names is None else {"text_columns": [], "number_columns": names.tolist()}
    if hasattr(estimator, "n_features_in_"):
        layout["n_features"] = int(estimator.n_features_in_)
    return layout


def table_columns(estimator: Any) -> tuple[list[str], list[str]] | None:
    """The names of the text and of the number columns, if the model was fitted on a table."""
    columns = getattr(estimator, "_columns_in_", None)
    if columns is None or columns.kind != "table":
        return None
    return [*columns.text, *columns.categories, *columns.dates], columns.numbers


def takes_gaps_in_a_matrix(estimator: Any) -> bool:
    return getattr(estimator, "_features_", None) is not None


def knows_tags_by_position(estimator: Any) -> bool:
    """Whether the model was fitted on a matrix of tags, so that they are only column numbers."""
    return getattr(estimator, "_form_", None) in ("dense", "sparse")


def named_features(data: Dataset) -> Any:
    """Named columns may have missing values."""
    if isinstance(data.X, np.ndarray):
        return dict(zip(data.feature_names, data.X.T, strict=True))
    return data.X
