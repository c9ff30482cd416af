"""Knows rows again by their content, so that an answer never lands on the wrong one."""

import hashlib
from collections import Counter
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from scantly._features.block import Rows


def row_keys(rows: Rows) -> list[str]:
    """A hash of each row's cells, and a number that tells equal rows apart."""
    # Sorted, since more rows can turn a column of text into one of categories.
    cells = zip(*rows.texts, *rows.categories, strict=True)
    contents = ["\0".join(sorted(row)).encode(errors="surrogatepass") for row in cells]
    hashes = [hashlib.blake2b(content, digest_size=8) for content in contents or [b""] * len(rows)]
    for numbers in rows.numbers:
        matrix = sp.csr_matrix(numbers, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        columns = matrix.indices.astype("<i4")
        values = np.where(np.isnan(matrix.data), np.inf, matrix.data).astype("<f4")
        for one, (start, stop) in zip(hashes, pairwise(matrix.indptr), strict=True):
            one.update(columns[start:stop].tobytes() + values[start:stop].tobytes())
    keys, seen = [], Counter[str]()
    for one in hashes:
        seen[digest := one.hexdigest()] += 1
        keys.append(f"{digest}-{seen[digest]}")
    return keys


def fingerprint(keys: list[str]) -> str:
    return hashlib.sha256("\n".join(keys).encode()).hexdigest()
