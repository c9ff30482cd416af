"""Trains a model on a data set, with advice about rows and labels that may not be as meant."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import scipy.sparse as sp

from scantly._classifier.table import TableClassifier
from scantly._support.wording import counted
from scantly._tagger import Tagger
from scantly._workflow import internals
from scantly._workflow.doubts import doubts_about_classes
from scantly._workflow.rows import fingerprint, refuse_gaps
from scantly.io import Dataset


class Plan(NamedTuple):
    """A fit that has not begun, so that its `notes` can be read before the wait."""

    estimator: Any
    labels: list[Any]
    notes: list[str]
    remembered: dict[str, Any]
    """What the model keeps about its training file, beside the reader's layout."""


def plan_tagger(data: Dataset, **settings: Any) -> Plan:
    n_tagged, notes = sum(map(bool, data.tags)), []
    if 2 * n_tagged < len(data) and data.Y.nnz < 1.5 * n_tagged:
        notes = [
            "Most rows have no tag, and few have two. If they are classes, use `task=` classify."
        ]
    return Plan(Tagger(**settings), data.tags, notes, {})


def plan_classifier(data: Dataset, unlabeled: Sequence[str] = (), **settings: Any) -> Plan:
    for doubt in doubts_about_classes([name for name in data.tag_names if name not in unlabeled]):
        warnings.warn(doubt, stacklevel=2)
    candidates = [set(tags).difference(unlabeled) or None for tags in data.tags]
    sizes = Counter(min(len(classes or ()), 2) for classes in candidates)
    note = f"Labels: {sizes[1]:,} exact, {sizes[2]:,} with candidates, {sizes[0]:,} unlabelled."
    if isinstance(data.X, list):
        # Words separate classes linearly, and an intercept fitted to few labels swamps them.
        settings |= {"kernel": "linear", "fit_intercept": False}
    estimator = TableClassifier(unlabeled=None, **settings)
    return Plan(estimator, candidates, [note], {"unlabeled": list(unlabeled)})


def check_features(data: Dataset, name: str) -> list[str]:
    """Refuse rows that no model can learn from, and return notes on doubtful ones."""
    if sp.issparse(data.X):
        refuse_gaps(data)
    n_empty = data.X.count("") if isinstance(data.X, list) else 0
    if n_empty == len(data):
        raise ValueError(f"{name} has no text in any row. See `text_columns=`.")
    return [f"No text in {counted(n_empty, 'row')}."] if n_empty else []


def train(data: Dataset, plan: Plan) -> Any:
    """The fitted estimator, which remembers how `data` was read."""
    X, named = internals.training_features(plan.estimator, data), {}
    if isinstance(plan.estimator, TableClassifier) and not sp.issparse(X):
        named = {"column_names": data.feature_names}
    estimator = plan.estimator.fit(X, plan.labels, **named)
    layout = data.layout | {"fingerprint": fingerprint(data)} | plan.remembered
    internals.remember_layout(estimator, layout)
    return estimator
