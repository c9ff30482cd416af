"""(row, tag) pairs, as the logistic models of rust/core/src/tagger/pairs.rs read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_FEWEST_TO_THIN, _THINNING = 200_000, 4


def centred_log(counts: NDArray, of: NDArray | None = None) -> NDArray:
    """The logs `of` some counts, by default the tags' own, less that of a typical given tag."""
    centre = np.average(np.log(counts + 0.5), weights=counts + 1e-9)
    return (np.log((counts if of is None else of) + 0.5) - centre).astype(np.float32)


class Pairs(NamedTuple):
    """Some tags of each row. The arrays but `largest` are rows × k."""

    tags: NDArray
    frequency: NDArray
    """The tags' `centred_log` counts."""
    scores: Sequence[NDArray]
    """Each head's, in units of a typical row's largest."""
    largest: Sequence[NDArray]
    """Each head's largest score of each row."""
    extra: Sequence[NDArray] = ()
    """Further terms, whose weights all the tags share."""


class Sample(NamedTuple):
    """Pairs to learn from."""

    pairs: Pairs
    labels: NDArray
    weights: NDArray

    def thinned(self, plain: NDArray) -> "Sample":
        """Of many rows' false pairs that `plain` marks, a few stand for the rest."""
        if self.labels.size < _FEWEST_TO_THIN:
            return self
        row_turns, turns = ((np.arange(n) % _THINNING).astype(np.uint8) for n in self.labels.shape)
        shares = np.float32(_THINNING) * (row_turns[:, None] == turns)
        return self._replace(weights=np.where(plain & ~self.labels, shares, 1) * self.weights)
