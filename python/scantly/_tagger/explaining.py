"""Splits a tag's linear score into what each word or feature contributed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from scantly._features.words import TextFeatures
from scantly._support.runtime import Job
from scantly._tagger.features import Block, joined, transform, width_of
from scantly._tagger.inputs import Rows
from scantly._tagger.scoring import weights_of


class Explanation(NamedTuple):
    raised: list[tuple[str, float]]
    lowered: list[tuple[str, float]]


def _owners(block: Block, rows: Rows) -> dict[int, list[str]]:
    """The words that each of a text block's columns stands for in this row."""
    vocabulary, text = TextFeatures(block["text"]), joined(rows, block["columns"])
    terms, job = vocabulary.terms(), Job(1)
    owners = {int(column): [terms[column]] for column in vocabulary.transform(text, job).indices}
    if block["text"]["grams"]:
        # A reader knows words and not their pieces, so a piece is credited to the words with it.
        words = TextFeatures.fit(text, job)[0].terms()
        containing = vocabulary.transform(words, job).tocsc()
        for column in owners:
            found = containing.indices[containing.indptr[column] : containing.indptr[column + 1]]
            pieces = [words[word] for word in found if terms[column].strip() in words[word]]
            owners[column] = pieces or owners[column]
    return owners


def explain_row(
    blocks: Sequence[Block],
    model: dict[str, Any],
    rows: Rows,
    tag: int,
    number_names: Sequence[str] | None,
    k: int,
) -> Explanation:
    X = sp.csr_matrix(transform(blocks, rows, Job(1)))
    amounts = X.data * weights_of(model, tag, X.indices)
    totals: dict[str, float] = defaultdict(float)
    start = 0
    for block in blocks:
        owners = _owners(block, rows) if "text" in block else None
        own = (X.indices >= start) & (X.indices < start + width_of(block))
        for column, amount in zip(
            (X.indices[own] - start).tolist(), amounts[own].tolist(), strict=True
        ):
            if owners is not None:
                names = owners[column]
            else:
                names = [f"x{column}" if number_names is None else str(number_names[column])]
            for name in names:
                totals[name] += amount / len(names)
        start += width_of(block)
    ranked = sorted(totals.items(), key=lambda item: (-np.abs(item[1]), item[0]))
    return Explanation([i for i in ranked if i[1] > 0][:k], [i for i in ranked if i[1] < 0][:k])
