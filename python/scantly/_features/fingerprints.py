"""A number that stands for a row's content, so that a model knows the row when it returns.

Model files and journals hold these values, so how they are made must never change.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger, text
from scantly._features.block import Rows
from scantly._support.runtime import Job, batches
from scantly._support.validation import Matrix

_TEXTS_AT_ONCE, _VALUES_AT_ONCE = 2**13, 2**22
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _digests(texts: Iterator[str], n_rows: int, job: Job) -> NDArray:
    """Spacing does not count. With no column of strings, `texts` is empty and all are 0."""
    digests = np.zeros(n_rows, np.uint64)
    for start in range(0, n_rows, _TEXTS_AT_ONCE):
        some = [one.encode(errors="replace") for one in islice(texts, _TEXTS_AT_ONCE)]
        digests[start : start + len(some)] = text.digests(some, job)
    return digests


def _rounded_and_rest(X: Matrix) -> list[Matrix]:
    """The hash reads float32, in which large numbers such as times can be equal."""
    values = X.data if sp.issparse(X) else X
    rounded = np.ascontiguousarray(values, np.float32)
    parts = [rounded, np.ascontiguousarray(values - rounded, np.float32)]
    if sp.issparse(X):
        return [sp.csr_matrix((part, X.indices, X.indptr), X.shape) for part in parts]
    return parts


def row_hashes(rows: Rows, job: Job) -> NDArray:
    """Equal for rows that differ only in case and spacing."""
    cells = zip(*rows.strings, strict=True)
    hashes = _digests((" \0 ".join(row).casefold() for row in cells), len(rows), job)
    for numbers in rows.matrices:
        for batch in batches(len(rows), _VALUES_AT_ONCE * len(rows) // max(numbers.size, 1)):
            for part in _rounded_and_rest(numbers[batch]):
                hashes[batch] = hashes[batch] * _ODD + tagger.row_hashes(part, job)
    return hashes


def fingerprints(rows: Rows, job: Job) -> NDArray:
    """What journals and the taggers of format 2 hold. Letter case counts here."""
    cells = zip(*rows.strings, strict=True)
    prints = _digests(("\0".join(map(str.strip, row)) for row in cells), len(rows), job)
    for matrix in rows.matrices:
        prints = prints * np.uint64(31) + tagger.row_hashes(matrix.astype(np.float32), job)
    return prints
