"""The columns of a finished sheet, from what was decided about each row."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from scantly._workflow.labelling.likeness import same_labels
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.notation import in_order, joined_labels
from scantly._workflow.rows import blank_rows
from scantly.io import Dataset
from scantly.io._ours import Flag, Origin

N_CHOICES = 2
"""How many next best labels a row shows."""
_LEAST_CHOICE = 0.005
_MOST_REJECTED = 20


class Verdict(NamedTuple):
    labels: Sequence[str]
    confidence: float | None = None
    flag: Flag | None = None
    others: Mapping[str, float | None] = {}
    """The next best labels and their chances."""
    origin: Origin = Origin.MODEL
    """Where no person gave the labels."""


def people_only(data: Dataset, found: Labelling) -> list[Verdict]:
    """The verdicts before a model has spoken."""
    blank = blank_rows(data)
    return [
        _as_said(found, row) if origin else Verdict((), flag=Flag.NO_TEXT if row in blank else None)
        for row, origin in enumerate(found.origins)
    ]


def _as_said(found: Labelling, row: int) -> Verdict:
    """A person's word on a row. What a model has not judged is certain only if it was checked."""
    labels, is_checked = found.labels[row], found.origins[row] != Origin.GIVEN
    flag = Flag.DISAGREE if row in found.overruled else None
    is_one = len(labels) == 1 or (bool(labels) and not found.is_exclusive)
    return Verdict(labels, 1.0 if is_one and is_checked and not flag else None, flag)


def as_columns(
    verdicts: Sequence[Verdict], found: Labelling, layout: Mapping[str, Any], lists: bool
) -> dict[str, list[Any]]:
    """With `lists`, each row's suggestion is a list. Otherwise candidates are written as a|b."""
    columns: dict[str, list[Any]] = {
        name: [] for name in ("suggested", "confidence", "flag", "source", "choices")
    }
    joined = partial(joined_labels, layout) if lists else "|".join
    for row, verdict in enumerate(verdicts):
        labels, origin = list(verdict.labels), found.origins[row]
        if not origin and (labels or (lists and verdict.flag != Flag.NO_TEXT)):
            origin = verdict.origin
            labels = labels if found.is_exclusive else in_order(layout, labels)
        cell = joined(labels)
        entries = [(cell, _percent(verdict.confidence))]
        if earlier := found.overruled.get(row):
            entries.append((joined(earlier), "overruled"))
        if former := found.renamed.get(row):
            entries.append((joined(former), "renamed"))
        entries += [
            (name, _percent(chance))
            for name, chance in verdict.others.items()
            if chance is None or chance >= _LEAST_CHOICE
        ][:N_CHOICES]
        if not found.origins[row]:
            entries += [(name, "rejected") for name in found.rejected[row][:_MOST_REJECTED]]
        choices = " | ".join(f"{name} ({remark})".lstrip() for name, remark in entries)
        columns["suggested"].append(labels if lists else cell or None)
        columns["confidence"].append(verdict.confidence and round(verdict.confidence, 3))
        columns["flag"].append(verdict.flag and verdict.flag.value)
        columns["source"].append(origin and origin.value)
        columns["choices"].append(choices if origin or entries[1:] else None)
    return columns


def _percent(chance: float | None) -> str:
    return "?" if chance is None else f"{math.floor(100 * round(chance, 3) + 0.5)}%"


def reviewed(found: Labelling, rows: Collection[int] = ()) -> list[str | None]:
    """The column that a review's export has besides. It also marks `rows`."""
    origins = enumerate(found.origins)
    return ["yes" if origin == Origin.ANSWERED or row in rows else None for row, origin in origins]


def changed_rows(verdicts: Sequence[Verdict], found: Labelling) -> list[int]:
    """Those on which the model now suggests something else than in the earlier copy."""
    return [
        row
        for row, before in found.written.items()
        if not found.origins[row] and not same_labels(list(verdicts[row].labels), before)
    ]
