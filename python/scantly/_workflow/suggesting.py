"""The tags that rows most likely lack, and the labels that are most likely wrong."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from scantly._workflow.records import Record, brief
from scantly._workflow.rows import identify, text_of
from scantly._workflow.trained import Trained
from scantly.io import Dataset

Dismissed = Collection[tuple[int, str]]
"""The rows and labels of earlier records, which are not to come again."""


def suggest(
    model: Trained, data: Dataset, top: int = 100, dismissed: Dismissed = (), readable: bool = False
) -> Iterator[Record]:
    """The likeliest first. A `readable` record has short tags, and no list."""
    X, tags = model.features(data), model.truth(data)
    rejected = model.rejected(data) + [(row, model.labels[name]) for row, name in dismissed]
    for row, tag, score in model.estimator.missing_tags(X, tags, limit=top, exclude=rejected):
        record = identify(data, int(row)) | {"tag": str(tag), "score": round(float(score), 4)}
        record |= text_of(data, row) | {"has": data.tags[row]}
        if readable:
            record |= {"tag": brief(str(tag)), "has": ", ".join(map(brief, data.tags[row]))}
        yield record


def wrong_labels(
    model: Trained, data: Dataset, top: int = 100, dismissed: Dismissed = (), readable: bool = False
) -> Iterator[Record]:
    """The most doubtful first. Candidates are written as a|b."""
    y = model.task.as_y(model.truth(data))
    found = model.estimator.wrong_labels(model.features(data), y, limit=top + len(dismissed))
    shown, dismissed = brief if readable else str, set(dismissed)
    fresh = (one for one in found if dismissed.isdisjoint((one.row, n) for n in _names(one.given)))
    for row, given, better, score in islice(fresh, top):
        labels = {"given": "|".join(map(shown, _names(given)))}
        labels["suggested"] = "" if better is None else shown(str(better))
        yield identify(data, row) | labels | {"score": round(score, 4)} | text_of(data, row)


def _names(given: Any) -> list[str]:
    return sorted(map(str, given)) if isinstance(given, set) else [str(given)]
