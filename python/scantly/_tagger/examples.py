"""What a tagger learns from, and which of its rows are held out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.block import Rows
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads.splits import Splits, make_splits
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.tuning import first_recipe


@dataclass(frozen=True)
class TagNames:
    """What is known of the tags apart from their rows."""

    vocabulary: Vocabulary
    given: bool
    """Whether the user gave a vocabulary, whose tags are predicted even if no row has them."""
    vectors: NDArray | None
    """A sentence vector for each tag, if there is an encoder and any name means something."""


@dataclass(frozen=True)
class Examples:
    """Rows of positive weight."""

    rows: Rows
    Y: Matrix
    rejected: Matrix | None
    weights: NDArray
    names: TagNames
    job: Job
    splits: Splits = field(default_factory=lambda: Splits([], np.zeros(0, np.intp), True))

    @cached_property
    def builders(self) -> list[FeatureBuilder]:
        """One for each linear head."""
        return FeatureBuilder.for_each_head(self.rows, self.job)

    def split(self, cv: Any, groups: Any, used: NDArray, n_given: int, seed: int) -> "Examples":
        """`cv` and `groups` speak of all the rows that were given, of which these are `used`."""
        if not self.Y.nnz:
            return replace(self, splits=Splits([], np.arange(len(used)), True))
        hashes = np.zeros(n_given, np.uint64)
        tagged = np.zeros(n_given, bool)
        tagged[used] = self.Y.getnnz(axis=1) > 0
        for builder in self.builders:
            hashes[used] += tagger.row_hashes(builder.build(first_recipe(builder))[1], self.job)
        split = replace(self, splits=make_splits(cv, groups, hashes, seed).take(used, tagged))
        vars(split)["builders"] = self.builders
        return split

    def draw(self, share: float, seed: int) -> NDArray:
        """A mask of about this share of the rows, in which copies stay together."""
        chosen = np.random.default_rng(seed).random(len(self.weights) + 1) < share
        return chosen[np.unique(self.splits.copies, return_inverse=True)[1]]
