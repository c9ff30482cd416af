"""Splits a tag's score into what each word or feature contributed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import scipy.sparse as sp

from scantly._ensemble.answers import Explanation
from scantly._features.block import Names, Rows
from scantly._heads.head import Calibration
from scantly._heads.pool import Inputs
from scantly._support.runtime import Job

# A calibration is steepest at 0, which would inflate shares that nearly cancel.
_SMALL_SCORE = 0.02


def _shares(
    member: Any, row: Rows, names: Names, tag: int, score: float
) -> Iterator[tuple[str, float]]:
    """Each word's or column's share of one head's score, or else the whole as the head's."""
    X, start = sp.csr_matrix(member.features.transform(row, Job(1))), 0
    weights = member.head.weights_of(tag, X.indices)
    if weights is None or member.features.encoders:
        yield f"{member.name} head", score
        return
    amounts = X.data * weights
    for block in member.features.blocks:
        own = (X.indices >= start) & (X.indices < start + block.width)
        owners = block.owners(row, names, (X.indices[own] - start).tolist())
        for sharing, amount in zip(owners, amounts[own].tolist(), strict=True):
            yield from ((name, amount / len(sharing)) for name in sharing)
        start += block.width


def explain_row(
    members: Sequence[Any],
    calibrations: Sequence[Calibration],
    row: Rows,
    names: Names,
    tag: int,
    k: int,
) -> Explanation:
    totals: dict[str, float] = defaultdict(float)
    for member, calibration in zip(members, calibrations, strict=True):
        X, worth = member.features.transform(row, Job(1)), 1.0
        score = float(member.head.scores(Inputs([X]), Job(1))[0, tag])
        if len(members) > 1:
            # Heads have scales of their own, so their shares are compared as logits.
            probe = max(abs(score), _SMALL_SCORE)
            worth = max(calibration.lift(tag, probe) / probe, 0.0)
        for name, amount in _shares(member, row, names, tag, score):
            totals[name] += worth * amount
    return Explanation.of(totals.items(), k)
