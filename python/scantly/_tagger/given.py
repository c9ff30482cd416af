"""Reads what `fit` is told about the rows' tags, and lines it up with the vocabulary."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from scantly._encoder import TextEncoder
from scantly._features.block import Rows
from scantly._features.sentences import with_sentences
from scantly._labels.tags import Tags, read_tags, require_some
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job
from scantly._support.validation import Matrix, check_weights
from scantly._tagger.examples import Examples, TagNames


@dataclass(frozen=True)
class Given:
    """For every row of X, whatever its weight."""

    tags: Tags
    rejected: Matrix | None
    weights: NDArray
    vocabulary: Vocabulary
    has_vocabulary: bool

    def examples(self, rows: Rows, encoder: TextEncoder | None, job: Job) -> Examples:
        Y, rejected, used = self.tags.matrix, self.rejected, np.flatnonzero(self.weights)
        if len(used) < len(rows):
            rows, Y, rejected = (
                rows.take(used),
                Y[used],
                None if rejected is None else rejected[used],
            )
        vectors = None if encoder is None else _name_vectors(self.vocabulary, encoder)
        weights = self.weights[used] / (self.weights[used].mean() if len(used) else 1)
        names = TagNames(self.vocabulary, self.has_vocabulary, vectors)
        return Examples(with_sentences(rows, encoder), Y, rejected, weights, names, job)


def _name_vectors(vocabulary: Vocabulary, encoder: TextEncoder) -> NDArray | None:
    """Halfway between the name and its description, whose wording would else drown the name."""
    texts = vocabulary.names() + vocabulary.sentences()
    if not any(texts):
        return None
    vectors = encoder.transform(texts) * np.array(list(map(bool, texts)))[:, None]
    return normalize(np.add(*np.split(vectors, 2)))


def read_given(y: Any, sample_weight: Any, rejected: Any, vocabulary: Any, n_rows: int) -> Given:
    listed = vocabulary is not None
    tags = read_tags([[]] * n_rows if y is None and listed else y, n_rows)
    weights = check_weights(sample_weight, n_rows) if n_rows else np.zeros(0)
    tags.warn_if_suspect()
    if not listed:
        require_some(tags.matrix.T @ weights)
    elif tags.unnamed:
        tags = _named_in_order(tags, vocabulary)
    known = Vocabulary.of(vocabulary, tags.names)
    if len(known.labels) > len(tags.names):
        columns = tags.columns
        if columns is not None:
            columns = np.append(columns, np.setdiff1d(known.labels, columns))
        tags = Tags(tags.onto(known.labels)[0], known.labels, tags.form, columns)
    wrong = None if rejected is None else _read_rejected(rejected, tags, n_rows)
    return Given(tags, wrong, weights, known, listed)


def _named_in_order(tags: Tags, vocabulary: Any) -> Tags:
    """A matrix has a column for each label of the vocabulary, which must be in sorted order."""
    labels = Vocabulary.of(vocabulary, tags.names[:0]).labels
    if len(labels) != len(tags.names) or list(vocabulary) != labels.tolist():
        raise ValueError(
            f"y is a matrix of {len(tags.names):,} columns, so the vocabulary must name each of "
            "them, in sorted order. It is simpler to give y as a list of tags for each row."
        )
    return replace(tags, names=labels)


def _read_rejected(rejected: Any, tags: Tags, n_rows: int) -> Matrix | None:
    """Tags that the model will not know need no rejecting, and are passed over."""
    try:
        found = read_tags(rejected, n_rows)
    except (TypeError, ValueError) as error:
        raise type(error)(f"rejected must be in the form of y. {error}") from None
    if found.unnamed and len(found.names) != len(tags.names):
        raise ValueError(
            f"rejected has {len(found.names):,} columns, but there are {len(tags.names):,} tags."
        )
    matrix = found.matrix if found.unnamed else found.onto(tags.names)[0][:, : len(tags.names)]
    rows, columns = matrix.multiply(tags.matrix).nonzero()
    if len(rows):
        tag = tags.names.tolist()[columns[0]]
        raise ValueError(f"Row {rows[0]} has the tag {tag!r} both in y and in rejected. Drop one.")
    return matrix if matrix.nnz else None
