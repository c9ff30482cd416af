"""Reads what `fit` is told about the rows' tags, and lines it up with the vocabulary."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.fitting import Given
from scantly._evidence.told import Told
from scantly._labels.tags import Tags, read_tags, require_some
from scantly._labels.vocabulary import Vocabulary
from scantly._support.validation import check_weights


def read_given(
    given: Given, n_rows: int, vocabulary: Any, told: Told
) -> tuple[Tags, NDArray, Vocabulary]:
    """The tags and the weight of every row of X, and what is known of the tags."""
    is_optional = vocabulary is not None or told.has_voters
    tags = read_tags([[]] * n_rows if given.y is None and is_optional else given.y, n_rows)
    weights = check_weights(given.sample_weight, n_rows) if n_rows else np.zeros(0)
    tags.warn_if_suspect()
    if not is_optional:
        require_some(tags.matrix.T @ weights)
    elif vocabulary is not None and tags.unnamed:
        tags = _named_in_order(tags, vocabulary)
    if told:
        matrix, known = told.line_up(tags.matrix, tags.names, tags.names, weights, exclusive=False)
    else:
        known = Vocabulary.of(vocabulary, tags.names)
        matrix = tags.onto(known.labels)[0]
    if matrix is not tags.matrix:
        columns = tags.columns
        if columns is not None:
            columns = columns[np.isin(columns, known.labels)]
            columns = np.append(columns, np.setdiff1d(known.labels, columns))
        tags = Tags(matrix, known.labels, tags.form, columns)
    return tags, weights, known


def _named_in_order(tags: Tags, vocabulary: Any) -> Tags:
    """A matrix has a column for each label of the vocabulary, which must be in sorted order."""
    labels = Vocabulary.of(vocabulary, tags.names[:0]).labels
    if len(labels) != len(tags.names) or list(vocabulary) != labels.tolist():
        raise ValueError(
            f"y is a matrix of {len(tags.names):,} columns, so the vocabulary must name each of "
            "them, in sorted order. It is simpler to give y as a list of tags for each row."
        )
    return replace(tags, names=labels)
