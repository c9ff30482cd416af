"""Builds the feature matrix from blocks: words, character grams and rescaled numbers.

A fitted block is a plain dict, so a list of them is the model's whole state for features.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from scantly._features.words import TextFeatures
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.inputs import Rows
from scantly._tagger.recipe import Recipe
from scantly._tagger.scaling import check_scaling, fit_scaling, rescale

Block: TypeAlias = dict[str, Any]


def joined(rows: Rows, columns: Sequence[int]) -> list[str]:
    if len(columns) == 1:
        return rows.texts[columns[0]]
    return ["\n".join(cells) for cells in zip(*(rows.texts[c] for c in columns), strict=True)]


def _side_by_side(blocks: Sequence[Block], parts: Sequence[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    weights = [np.float32(block["weight"]) for block in blocks]
    scaled = [sp.csr_matrix(part) * weight for part, weight in zip(parts, weights, strict=True)]
    return sp.hstack(scaled, format="csr")


class FeatureBuilder:
    """Fits each block of one set of rows at most once, however many recipes use it."""

    def __init__(self, rows: Rows, job: Job) -> None:
        self.rows, self._job = rows, Job(job.threads)
        self._fitted: dict[Any, tuple[Block, Matrix]] = {}

    def _text_block(self, columns: tuple[int, ...], grams: bool) -> tuple[Block, Matrix]:
        if (columns, grams) not in self._fitted:
            features, X = TextFeatures.fit(joined(self.rows, columns), self._job, grams=grams)
            self._fitted[columns, grams] = {"columns": list(columns), "text": features.state()}, X
        return self._fitted[columns, grams]

    def _number_block(self, scaling: str) -> tuple[Block, Matrix]:
        if scaling not in self._fitted:
            state, X = fit_scaling(self.rows.numbers, scaling, self._job)
            self._fitted[scaling] = {"numbers": state}, X
        return self._fitted[scaling]

    def build(self, recipe: Recipe) -> tuple[list[Block], Matrix]:
        """The blocks, and features with a mean squared row length of about 1."""
        every = tuple(range(len(self.rows.texts)))
        groups = [(column,) for column in every] if recipe.separate_texts else [every] * bool(every)
        shares = {False: 1 - recipe.character_share, True: recipe.character_share}
        found = [
            (*self._text_block(columns, grams), share * (1 - recipe.number_share) / len(groups))
            for columns in groups
            for grams, share in shares.items()
            if share
        ]
        if recipe.scaling is not None:
            found.append((*self._number_block(recipe.scaling), recipe.number_share or 1.0))
        blocks = [{**block, "weight": math.sqrt(share)} for block, _, share in found]
        return blocks, _side_by_side(blocks, [X for _, X, _ in found])


def transform(blocks: Sequence[Block], rows: Rows, job: Job) -> Matrix:
    parts = [
        TextFeatures(block["text"]).transform(joined(rows, block["columns"]), job)
        if "text" in block
        else rescale(block["numbers"], rows.numbers, job)
        for block in blocks
    ]
    return _side_by_side(blocks, parts)


def of_tag_names(blocks: Sequence[Block], names: Sequence[str], job: Job) -> Matrix:
    """A row for each name, read as text; number columns are left at zero."""
    parts = [
        TextFeatures(block["text"]).transform(names, job)
        if "text" in block
        else sp.csr_matrix((len(names), width_of(block)), dtype=np.float32)
        for block in blocks
    ]
    return _side_by_side(blocks, parts)


def width_of(block: Block) -> int:
    return len(block["text"]["keys"] if "text" in block else block["numbers"]["scales"])


def check_blocks(blocks: Sequence[Block], n_texts: int, n_numbers: int) -> int:
    """Check loaded blocks, and return the number of features."""
    for block in blocks:
        if "text" in block:
            TextFeatures(block["text"]).check_state()
            if not block["columns"] or not set(block["columns"]) <= set(range(n_texts)):
                raise ValueError("a vocabulary belongs to a text column that does not exist")
        else:
            check_scaling(block["numbers"], n_numbers)
    if not blocks or not all(0 < block["weight"] <= 1 for block in blocks):
        raise ValueError("the feature blocks are inconsistent")
    return sum(map(width_of, blocks))
