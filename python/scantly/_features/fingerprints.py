"""A number that stands for a row's content, so that a model knows the row when it returns."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.block import Rows
from scantly._support.runtime import Job


def fingerprints(rows: Rows, job: Job) -> NDArray:
    """Saved models hold these values, so how they are made must never change."""
    prints = np.zeros(len(rows), np.uint64)
    if columns := rows.texts + rows.categories:
        # A file that is saved again often has other line ends and spaces.
        joined = ("\0".join(" ".join(cell.split()) for cell in row) for row in zip(*columns))  # noqa: B905
        digests = (blake2b(row.encode(errors="replace"), digest_size=8).digest() for row in joined)
        prints += np.frombuffer(b"".join(digests), "<u8")
    for matrix in rows.numbers:
        prints = prints * np.uint64(31) + tagger.row_hashes(matrix.astype(np.float32), job)
    return prints
