"""The two tasks, by name and by model."""

from typing import Any

from sklearn.base import is_classifier

from scantly._classifier.task import CLASSIFYING
from scantly._ensemble.task import Task
from scantly._tagger.task import TAGGING

TASKS: dict[str, Task] = {task.name: task for task in (TAGGING, CLASSIFYING)}


def task_of(estimator: Any) -> Task:
    return CLASSIFYING if is_classifier(estimator) else TAGGING
