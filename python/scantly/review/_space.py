"""How alike the rows are to each other, and to the labels' names."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._encoder import TextEncoder
from scantly._features.block import Rows
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads.kernel import Kernel, Measure
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.tuning import first_recipe

_MEANING_SHARE = 0.8
# More names than this would cost more to factor than the answers do.
_MOST_NAMES = 2000


class Space:
    """Every row's features, made once. A row is a block for each kind of feature."""

    def __init__(
        self,
        rows: Rows,
        vocabulary: Vocabulary,
        encoder: TextEncoder | None,
        job: Job,
    ) -> None:
        self.job, builders = job, FeatureBuilder.for_each_head(rows, job)
        built = [builder.build(first_recipe(builder)) for builder in builders]
        pairs = zip(vocabulary.labels.tolist(), vocabulary.sentences(), strict=True)
        named = {label: sentence for label, sentence in pairs if sentence and rows.texts}
        self.names = list(named) if len(named) <= _MOST_NAMES else []
        phrases = [named[name] for name in self.names]
        self._rows = [X for _, X in built]
        self._names = [features.of_texts(phrases, job) for features, _ in built] if phrases else []
        self._measures: list[Measure] = [
            "cosine" if builder.rows.texts else "euclidean" for builder in builders
        ]
        self._sharpness = [(1 - _MEANING_SHARE * bool(encoder)) / len(built)] * len(built)
        if encoder:
            self._rows.append(encoder.transform(rows.joined()))
            self._names += [encoder.transform(phrases)] if phrases else []
            self._measures.append("cosine")
            self._sharpness.append(_MEANING_SHARE)

    def blocks(self, rows: Sequence[int] | NDArray) -> list[Matrix]:
        return [X[np.asarray(rows, np.intp)] for X in self._rows]

    def kernel(self, rows: Sequence[int] | NDArray, with_names: bool = False) -> Kernel:
        """Its anchors are these rows, and then the names."""
        blocks = self.blocks(rows)
        if with_names and self.names:
            blocks = list(map(_stacked, blocks, self._names))
        return Kernel.of(blocks, self._sharpness, self._measures)

    def nearest(self, row: int, among: list[int], k: int) -> list[int]:
        if not among:
            return []
        places, _ = self.kernel(among).nearest(self.blocks([row]), min(k, len(among)), Job(1))
        return [among[at] for at in places[0]]


def _stacked(rows: Matrix, names: Matrix) -> Matrix:
    if sp.issparse(rows):
        return sp.vstack([rows, names], "csr")
    return np.vstack([rows, names.toarray() if sp.issparse(names) else names])
