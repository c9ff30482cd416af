"""How alike the rows are to each other, and to the labels' names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scantly._encoder import TextEncoder
from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.columns import narrowed, used_columns
from scantly._features.sentences import stored, with_sentences
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads.kernel import Kernel, Measure
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_MEANING_SHARE = 0.8
# More names than this would cost more to factor than the answers do.
_MOST_NAMES = 2000


class Space:
    """The features of every row and then of the names, made once."""

    def __init__(
        self, rows: Rows, vocabulary: Vocabulary, chosen: list[TextEncoder], job: Job
    ) -> None:
        pairs = zip(vocabulary.labels.tolist(), vocabulary.sentences(), strict=True)
        named = {label: sentence for label, sentence in pairs if sentence and rows.texts}
        self.names, self.job = list(named) if len(named) <= _MOST_NAMES else [], job
        phrases, encoders = [named[name] for name in self.names], stored(chosen)
        numbers = [narrowed(X, used_columns(X)) for X in rows.columns.get("numbers", [])]
        rows = with_sentences(rows.with_columns("numbers", numbers), encoders)
        blocks = BlockCache(rows, encoders, job, phrases)
        builders = FeatureBuilder.for_each_head(blocks)
        matrices = [builder.build(builder.usual())[1] for builder in builders]
        measures: list[Measure] = ["cosine" if one.texts else "euclidean" for one in builders]
        shares = [(1 - _MEANING_SHARE if encoders else 1) / len(builders)] * len(builders)
        for own in encoders:
            matrices.append(
                np.vstack([blocks.sentences(own).matrix, blocks.vectors_of(phrases, own)])
            )
            measures.append("cosine")
            shares.append(_MEANING_SHARE / len(encoders))
        self._kernel = Kernel.of(matrices, shares, measures)

    def blocks(self, rows: Sequence[int] | NDArray) -> list[Matrix]:
        return self.kernel(rows).anchors

    def kernel(self, rows: Sequence[int] | NDArray, with_names: bool = False) -> Kernel:
        """Its anchors are these rows, and then the names."""
        names = np.arange(-len(self.names) if with_names else 0, 0)
        return self._kernel.take(np.append(np.asarray(rows, np.intp), names))

    def nearest(self, row: int, among: list[int], k: int) -> list[int]:
        if not among:
            return []
        places, _ = self.kernel(among).nearest(self.blocks([row]), min(k, len(among)), Job(1))
        return [among[at] for at in places[0]]
