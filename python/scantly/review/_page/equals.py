"""Rows that say the same, so that one answer can cover them all."""

from collections import defaultdict

from scantly._features.block import Rows
from scantly._workflow.labelling.finding import content_of


def equal_rows(rows: Rows, keys: list[str]) -> list[list[int]]:
    """For each row, all that have its words. Amounts and dates may differ, unless they are all."""
    if columns := rows.texts or rows.strings:
        contents = [" ".join(text.casefold().split()) for text in Rows.of(columns).joined()]
    else:
        contents = list(map(content_of, keys))
    groups = defaultdict(list)
    for row, content in enumerate(contents):
        groups[content or row].append(row)
    return [groups[content or row] for row, content in enumerate(contents)]
