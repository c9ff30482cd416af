"""The vectors by which texts are grouped and searched."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from scantly._features.block import Rows
from scantly._features.words import Words
from scantly._support.runtime import Job

_WORD_DIMENSIONS = 100


class Meaning(NamedTuple):
    parts: list[NDArray]
    """For each encoder, a vector for every row."""
    encode: Callable[[list[str]], list[NDArray]]
    """The same for other texts."""

    def likeness(self, text: str) -> NDArray:
        """How near each row is to the text."""
        pairs = zip(self.parts, self.encode([text]), strict=True)
        return np.mean([np.einsum("ij,j->i", part, own[0]) for part, own in pairs], axis=0)


def joined(parts: Sequence[NDArray], means: Sequence[NDArray] = ()) -> NDArray:
    """Unit vectors in which each part counts alike, less what all texts share."""
    pairs = zip(parts, means or [part.mean(axis=0) for part in parts], strict=True)
    centred = [normalize(part - mean) for part, mean in pairs]
    return np.hstack(centred) / np.float32(np.sqrt(len(parts)))


def from_words(texts: list[str], job: Job) -> list[NDArray]:
    """With no encoder: the main directions of the texts' words and pieces of words."""
    rows = Rows.of([texts])
    counts = (Words.of(rows, [0], grams, job).of_texts(texts, job) for grams in (False, True))
    parts = []
    for matrix in counts:
        left, sizes, _ = randomized_svd(matrix, _WORD_DIMENSIONS, n_iter=3, random_state=0)
        parts.append(left * sizes)
    return parts
