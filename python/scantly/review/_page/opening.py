"""The review of a file's rows."""

from typing import Any

from scantly._workflow import training
from scantly._workflow.labelling.reviews import features_to_review
from scantly.io import Dataset
from scantly.review._review import Review


def review_of(data: Dataset, task: str, **settings: Any) -> Review:
    X = features_to_review(data)
    if task == "classify":
        classes = training.plan_classifier(data, ()).labels
        return Review(X, classes, task=task, unlabeled=None, **settings)
    tags, rejected = (list(map(set, rows)) for rows in (data.tags, data.rejected))
    return Review(X, tags, task=task, rejected=rejected, **settings)
