"""How alike the rows are to each other, and to the labels' names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scantly._encoder import TextEncoder
from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.sentences import stored, with_sentences
from scantly._heads.kernel import Kernel
from scantly._heads.likeness import kernel_of
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._themes import Meaning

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
        rows = with_sentences(rows, encoders)
        self._kernel = kernel_of(rows, encoders, _MEANING_SHARE, job, phrases)
        self.meaning = None
        if encoders:
            blocks = BlockCache(rows, encoders, job, phrases)
            self.meaning = _meaning(self._kernel.anchors[-len(encoders) :], blocks)

    def blocks(self, rows: Sequence[int] | NDArray) -> list[Matrix]:
        return self.kernel(rows).anchors

    def kernel(self, rows: Sequence[int] | NDArray, with_names: bool = False) -> Kernel:
        """Its anchors are these rows, and then the names."""
        names = np.arange(-len(self.names) if with_names else 0, 0)
        return self._kernel.take(np.append(np.asarray(rows, np.intp), names))

    def distances(self, rows: NDArray, among: Sequence[int] | NDArray) -> NDArray:
        """From each of `rows` to the nearest of the others."""
        return self.kernel(among).nearest(self.blocks(rows), 1, self.job)[1][:, 0]

    def nearest(self, row: int, among: list[int], k: int) -> list[int]:
        if not among:
            return []
        places, _ = self.kernel(among).nearest(self.blocks([row]), min(k, len(among)), Job(1))
        return [among[at] for at in places[0]]


def _meaning(vectors: list[NDArray], blocks: BlockCache) -> Meaning:
    """It holds on to no more than it takes to encode a text as the rows were."""
    encoders, job = blocks.encoders, Job(1)
    own = [blocks.sentences(encoder).block for encoder in encoders]

    def encode(texts: list[str]) -> list[NDArray]:
        rows = with_sentences(Rows.of([texts]), encoders)
        return [block.transform(rows, job) for block in own]

    return Meaning([matrix[: len(blocks.rows)] for matrix in vectors], encode)
