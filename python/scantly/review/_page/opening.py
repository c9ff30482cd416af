"""The review of a file's rows."""

from typing import Any

import numpy as np

from scantly._workflow import training
from scantly.io import Dataset
from scantly.review._review import Review


def review_of(data: Dataset, task: str, **settings: Any) -> Review:
    X = data.X
    if isinstance(X, np.ndarray):
        # Named columns may have gaps, and an explanation can name them.
        X = dict(zip(data.feature_names, X.T, strict=True))
    if task == "classify":
        classes = training.plan_classifier(data, ()).labels
        return Review(X, classes, task=task, unlabeled=None, **settings)
    tags, rejected = (list(map(set, rows)) for rows in (data.tags, data.rejected))
    return Review(X, tags, task=task, rejected=rejected, **settings)
