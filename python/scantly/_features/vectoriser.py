"""Sends each column to a block by its kind, and joins the blocks that one head reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.sparsefuncs import inplace_column_scale

from scantly._features.block import Block, Names, Rows
from scantly._features.categories import Categories
from scantly._features.numbers import Numbers
from scantly._features.words import Words
from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# More dense columns than this slow a sparse solver, so they get a head of their own.
_MOST_BESIDE_SPARSE = 32

Fitted = tuple[Block, Matrix]
"""A block, and its matrix for the training rows."""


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
    """Fits each block of one head's features at most once, however many settings use it."""

    def __init__(self, rows: Rows, sources: list[int], job: Job) -> None:
        """`sources` says which matrices of `rows.numbers` it reads."""
        self.rows, self.sources, self._job = rows, sources, Job(job.threads)
        self._fitted: dict[object, Fitted] = {}
        self._words: dict[object, Words] = {}
        self._last: tuple[object, tuple[Vectoriser, Matrix]] | None = None

    @classmethod
    def for_each_head(cls, rows: Rows, job: Job) -> list["FeatureBuilder"]:
        every = range(len(rows.numbers))
        wide = [at for at in every if rows.numbers[at].shape[1] > _MOST_BESIDE_SPARSE]
        apart = wide if rows.texts or rows.categories else []
        first = cls(rows, [at for at in every if at not in apart], job)
        return [first, *(cls(Rows([], [], rows.numbers), [at], job) for at in apart)]

    def take(self, rows: NDArray) -> "FeatureBuilder":
        return FeatureBuilder(self.rows.take(rows), self.sources, self._job)

    def _fit(self, fit_block: Callable[..., Fitted], *arguments: Any) -> Fitted:
        key = (fit_block.__qualname__, repr(arguments))
        if key not in self._fitted:
            self._fitted[key] = fit_block(self.rows, *arguments, self._job)
        return self._fitted[key]

    def _fit_words(
        self, rows: Rows, columns: list[int], grams: bool, opening: float, job: Job
    ) -> Fitted:
        if (key := (*columns, grams)) not in self._words:
            self._words[key] = Words.of(rows, columns, grams, job)
        words = replace(self._words[key], opening=opening)
        return words, words.transform(rows, job)

    def build(self, settings: FeatureSettings) -> tuple[Vectoriser, Matrix]:
        """Features with a mean squared row length of about 1."""
        every = list(range(len(self.rows.texts)))
        groups = [[column] for column in every] if settings.separate_texts else [every]
        units = {False: 1 - settings.character_share, True: settings.character_share}
        wanted = [(cols, grams) for cols in groups if cols for grams in units if units[grams]]
        fitted = [
            self._fit(self._fit_words, *arguments, settings.opening_weight) for arguments in wanted
        ]
        shares = [units[grams] * (1 - settings.number_share) / len(groups) for _, grams in wanted]
        others = [self._fit(Categories.fit, at) for at in range(len(self.rows.categories))]
        others += [self._fit(Numbers.fit, source, settings.scaling) for source in self.sources]
        shares += [(settings.number_share or 1.0) / len(others) for _ in others]
        key = (*(id(block) for block, _ in fitted + others), *shares)
        if self._last is None or self._last[0] != key:
            # Two joined matrices at once would set the peak of memory.
            self._last = None
            self._last = key, Vectoriser.of(fitted + others, shares)
        return self._last[1]
