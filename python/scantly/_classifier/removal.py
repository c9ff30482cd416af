"""Explains a class's score by taking away each word or column of a row in turn."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import logsumexp

from scantly._classifier.mixture import Mixture
from scantly._features.block import Names, Rows, stacked

# A character of Chinese or Japanese, which have no spaces, counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’]\w+)?")
_MOST_WORDS, _MOST_COLUMNS = 100, 1000


def _without_each(row: Rows, names: Names) -> Iterator[tuple[str, Rows]]:
    words = dict.fromkeys(word.casefold() for [text] in row.texts for word in _WORD.findall(text))
    for word in islice(words, _MOST_WORDS):

        def drop(match: re.Match[str], word: str = word) -> str:
            return "" if match[0].casefold() == word else match[0]

        yield word, row.with_columns("text", [[_WORD.sub(drop, text)] for [text] in row.texts])
    for kind, at in row.others:
        columns, owners = row.columns[kind], np.asarray(names[kind][at], dtype=object)
        column = changed = columns[at]
        for name in islice(dict.fromkeys(owners[getattr(column, "indices", ...)]), _MOST_COLUMNS):
            # Each block takes a missing value as the usual one.
            if isinstance(column, list):
                name, changed = f"{name}={column[0]}", ["\0"]
            elif sp.issparse(column):
                changed = sp.csr_matrix(column.multiply(owners != name))
            else:
                changed = np.where(owners == name, np.nan, column)
            yield str(name), row.with_columns(kind, [*columns[:at], changed, *columns[at + 1 :]])


def variants(row: Rows, names: Names) -> tuple[list[str], Rows]:
    """The row, and then the row without each of the words or columns that are listed."""
    row = Rows(row.columns | {"text": row.texts})
    changed = list(_without_each(row, names))
    rows = [row, *(one for _, one in changed)]
    by_kind = {kind: zip(*(one.columns[kind] for one in rows), strict=True) for kind in row.columns}
    columns = {kind: list(map(stacked, own)) for kind, own in by_kind.items()}
    return [name for name, _ in changed], Rows(columns)


def losses(scores: NDArray, mixture: Mixture, label: int) -> list[float]:
    """What the class's log-odds lose in each variant, and then without each head."""
    logits = mixture.logits(scores)
    logits = np.vstack([logits, logits[0] - mixture.weights[:, None] * scores[:, 0]])
    odds = logits[:, label] - logsumexp(np.delete(logits, label, axis=1), axis=1)
    return (odds[0] - odds[1:]).tolist()
