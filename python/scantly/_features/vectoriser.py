"""Joins the blocks that one head reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.sparsefuncs import inplace_column_scale

from scantly._features.block import Block, Fitted, Names, Rows, Slot
from scantly._features.cache import BlockCache, TextForm
from scantly._features.numbers import scalings_for
from scantly._features.sentences import Sentences, StoredEncoder
from scantly._features.words import Words
from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# More dense columns than this slow a sparse solver, so they get a head of their own.
_MOST_BESIDE_SPARSE = 32


@dataclass(frozen=True)
class FeatureSettings:
    scaling: str | None = None
    """How number columns are rescaled."""
    number_share: float = 0.0
    """The share of a row's squared length that numbers, dates and categories get beside text."""
    separate_texts: bool = False
    """Whether each text column has its own vocabulary."""
    character_share: float = 0.0
    """The share of the text's squared length that goes to character 4-grams."""
    opening_weight: float = 0.0
    """The extra weight of a text's first words, which are often its title."""


@dataclass(frozen=True)
class Vectoriser(Record, stored_as="vectoriser"):
    """Weighted blocks side by side. The result is dense if all of them are."""

    blocks: list[Block]
    weights: list[float]

    @classmethod
    def of(cls, fitted: Sequence[Fitted], shares: Sequence[float]) -> tuple["Vectoriser", Matrix]:
        self = cls([block for block, _ in fitted], [math.sqrt(share) for share in shares])
        return self, self.join([X for _, X in fitted])

    @property
    def width(self) -> int:
        return sum(block.width for block in self.blocks)

    @property
    def encoders(self) -> list[StoredEncoder]:
        return [block.encoder for block in self.blocks if isinstance(block, Sentences)]

    def join(self, parts: Sequence[Matrix]) -> Matrix:
        if len(parts) == 1:
            return parts[0]
        factors = np.repeat(np.array(self.weights, np.float32), [X.shape[1] for X in parts])
        if not any(map(sp.issparse, parts)):
            return np.hstack(parts) * factors
        joined = sp.hstack(list(map(sp.csr_matrix, parts)), format="csr")
        inplace_column_scale(joined, factors)
        return joined

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self.join([block.transform(rows, job) for block in self.blocks])

    def of_texts(self, texts: list[str], job: Job) -> Matrix:
        """A row for each text, as if every text column held it and the others were empty."""
        return self.join(
            [
                block.of_texts(texts, job)
                if isinstance(block, Words)
                else sp.csr_matrix((len(texts), block.width), dtype=np.float32)
                for block in self.blocks
            ]
        )

    def describe(self, names: Names) -> list[dict[str, Any]]:
        """What was chosen for each column, as plain values."""
        described = ((*block.describe(names), block.width) for block in self.blocks)
        return [{"form": form, "columns": cols, "width": width} for form, cols, width in described]

    def _check_state(self) -> None:
        if not self.blocks or len(self.weights) != len(self.blocks):
            raise ValueError("the feature blocks are inconsistent")


class FeatureBuilder:
    """The features of one linear head, under any settings."""

    def __init__(self, blocks: BlockCache, texts: list[int], others: list[Slot]) -> None:
        """It reads these columns of text, and these other ones."""
        self.blocks, self.texts, self.others = blocks, texts, others
        self._last: tuple[object, tuple[Vectoriser, Matrix]] | None = None

    @classmethod
    def for_each_head(cls, blocks: BlockCache) -> list["FeatureBuilder"]:
        rows = blocks.rows
        matrices = enumerate(rows.columns.get("numbers", []) if rows.strings else [])
        apart = [("numbers", at) for at, X in matrices if X.shape[1] > _MOST_BESIDE_SPARSE]
        beside = [slot for slot in rows.others if slot not in apart]
        first = cls(blocks, list(range(len(rows.texts))), beside)
        return [first, *(cls(blocks, [], [slot]) for slot in apart)]

    def take(self, rows: NDArray) -> "FeatureBuilder":
        return FeatureBuilder(self.blocks.take(rows), self.texts, self.others)

    def scalings(self) -> list[str]:
        """Those worth trying, the likeliest first."""
        sources = [at for kind, at in self.others if kind == "numbers"]
        if sources and len(self.others) == 1 and not self.texts:
            return scalings_for(self.blocks.rows.columns["numbers"][sources[0]])
        return ["standardised", "as given"] if sources else []

    def usual(self) -> FeatureSettings:
        share = 0.2 if self.texts and self.others else 0.0
        return FeatureSettings(next(iter(self.scalings()), None), share)

    def build(self, settings: FeatureSettings) -> tuple[Vectoriser, Matrix]:
        """Features with a mean squared row length of about 1."""
        groups = [[column] for column in self.texts] if settings.separate_texts else [self.texts]
        units = {False: 1 - settings.character_share, True: settings.character_share}
        wanted = [(cols, grams) for cols in groups if cols for grams in units if units[grams]]
        fitted = [
            self.blocks.words(TextForm(grams, opening=settings.opening_weight), columns)
            for columns, grams in wanted
        ]
        fitted += [self.blocks.other(slot, settings.scaling) for slot in self.others]
        shares = [units[grams] * (1 - settings.number_share) / len(groups) for _, grams in wanted]
        shares += [(settings.number_share or 1.0) / len(self.others) for _ in self.others]
        key = (*(id(block) for block, _ in fitted), *shares)
        if self._last is None or self._last[0] != key:
            # Two joined matrices at once would set the peak of memory.
            self._last = None
            self._last = key, Vectoriser.of(fitted, shares)
        return self._last[1]
