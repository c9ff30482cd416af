"""Explains a class's score by taking away each word or column of a row in turn."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import logsumexp

from scantly._classifier.ensemble import Ensemble
from scantly._features.block import Names, Rows
from scantly._support.runtime import Job

# A character of Chinese or Japanese, which have no spaces, counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’]\w+)?")
_MOST_WORDS, _MOST_COLUMNS = 100, 1000


class Explanation(NamedTuple):
    raised: list[tuple[str, float]]
    lowered: list[tuple[str, float]]


def _without_each(row: Rows, names: Names) -> Iterator[tuple[str, Rows]]:
    words = dict.fromkeys(word.casefold() for [text] in row.texts for word in _WORD.findall(text))
    for word in islice(words, _MOST_WORDS):

        def drop(match: re.Match[str], word: str = word) -> str:
            return "" if match[0].casefold() == word else match[0]

        yield word, replace(row, texts=[[_WORD.sub(drop, text)] for [text] in row.texts])
    for at, [value] in enumerate(row.categories):
        cells = [*row.categories[:at], ["\0"], *row.categories[at + 1 :]]
        yield f"{names.categories[at]}={value}", replace(row, categories=cells)
    for at, numbers in enumerate(row.numbers):
        owners = np.asarray(names.numbers[at], dtype=object)
        given = sp.csr_matrix(numbers).indices if sp.issparse(numbers) else slice(None)
        for name in islice(dict.fromkeys(owners[given]), _MOST_COLUMNS):
            # Each block takes a missing value as the usual one.
            if sp.issparse(numbers):
                changed = sp.csr_matrix(numbers.multiply(owners != name))
            else:
                changed = np.where(owners == name, np.nan, numbers)
            yield (
                str(name),
                replace(row, numbers=[*row.numbers[:at], changed, *row.numbers[at + 1 :]]),
            )


def _stacked(rows: list[Rows]) -> Rows:
    texts, categories = (
        [[cell for [cell] in column] for column in zip(*kind, strict=True)]
        for kind in ([row.texts for row in rows], [row.categories for row in rows])
    )
    numbers = [
        sp.vstack(parts, "csr") if sp.issparse(parts[0]) else np.vstack(parts)
        for parts in zip(*(row.numbers for row in rows), strict=True)
    ]
    return Rows(texts, categories, numbers)


def _log_odds(logits: NDArray, label: int) -> NDArray:
    return logits[..., label] - logsumexp(np.delete(logits, label, axis=-1), axis=-1)


def explain_row(
    ensemble: Ensemble,
    row: Rows,
    names: Names,
    encode: Callable[[Rows], Rows],
    label: int,
    k: int,
    job: Job,
) -> Explanation:
    """Each amount is what the class's log-odds lose without that word, column or head."""
    changed = list(_without_each(row, names))
    scores = ensemble.head_scores(encode(_stacked([row, *(one for _, one in changed)])), job)
    logits = ensemble.mixture.logits(scores) + ensemble.offsets
    without_heads = logits[0] - ensemble.mixture.weights[:, None] * scores[:, 0]
    odds = _log_odds(np.vstack([logits, without_heads]), label)
    titles = [name for name, _ in changed] + [f"{name} head" for name in ensemble.names]
    amounts = zip(titles, (odds[0] - odds[1:]).tolist(), strict=True)
    ranked = sorted(amounts, key=lambda item: (-abs(item[1]), item[0]))
    raised, lowered = ([item for item in ranked if sign * item[1] > 1e-6][:k] for sign in (1, -1))
    return Explanation(raised, lowered)
