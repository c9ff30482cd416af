"""Knows rows again by their content, so that an answer never lands on the wrong one."""

import hashlib
from collections import Counter

from scantly._features.block import Rows
from scantly._features.fingerprints import fingerprints
from scantly._support.runtime import Job


def row_keys(rows: Rows, job: Job) -> list[str]:
    """A hash of each row's cells, and a number that tells equal rows apart."""
    # Sorted, since more rows can turn a column of text into one of categories.
    cells = (sorted(row, key=str.split) for row in zip(*rows.strings, strict=True))
    columns = list(map(list, zip(*cells, strict=True)))
    keys, seen = [], Counter[int]()
    for content in fingerprints(Rows.of(columns, rows.matrices), job).tolist():
        seen[content] += 1
        keys.append(f"{content:016x}-{seen[content]}")
    return keys


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()
