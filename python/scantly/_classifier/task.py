"""One class a row. Several labels on a row are its candidates."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.estimator import Classifier
from scantly._ensemble.levels import Level
from scantly._ensemble.task import Labels, Marks, Task
from scantly._tagging import Chosen


class Classifying(Task):
    name, noun, plural = "classify", "class", "classes"
    exclusive = True
    estimator = staticmethod(partial(Classifier, unlabeled=None))
    measure = "accuracy"
    fewest_labels = 2
    # With two classes, the best always has a half.
    sure = 0.6
    doubted = 0.3
    reading = {"tag_separator": "|"}  # noqa: RUF012

    def as_y(self, labels: Labels) -> list[Any]:
        return [set(row) or None for row in labels]

    def choose(self, model: Any, X: Any, top_k: int | None, threshold: Any) -> Chosen:
        top_k = 1 if top_k is None and threshold is None else top_k
        if isinstance(model, Level):
            places, scores, counts, _ = model.assess(X, top_k or len(model.classes_))
            return Chosen.where(
                (scores >= (threshold or 0)) & (counts[:, None] > 0), places, scores
            )
        chances = model.predict_proba(X)
        places = np.argsort(-chances, axis=1, kind="stable")[:, :top_k]
        scores = np.take_along_axis(chances, places, axis=1)
        return Chosen.where(scores >= (threshold or 0), places, scores)

    def mark(self, chosen: Collection[Any], true: Collection[Any]) -> float:
        return float(any(label in true for label in chosen))

    def marks(self, truth: Labels, chosen: Labels, best: Sequence[Sequence[Any]]) -> Marks:
        return {"accuracy": (list(map(self.mark, chosen, truth)), None)}

    def sureness(self, second: NDArray, best: NDArray) -> NDArray:
        return best - second

    def head_shares(self, model: Any) -> dict[str, float]:
        heads = getattr(model, "report_", {}).get("heads", {})
        total = sum(head["weight"] for head in heads.values()) or 1
        return {name: head["weight"] / total for name, head in heads.items()}

    def renumber(self, model: Classifier, numbers: NDArray, n_rows: int) -> None:
        """Make a model that was fitted on the sample `numbers` of `n_rows` speak of the whole."""
        model._pool_ = replace(model._pool(), rows=numbers[model._pool().rows])
        model.report_["sampled_from"] = n_rows
        # An entry for each row of the sample would be taken for one for each row of X.
        model.transduction_ = model.transduction_[:0].copy()


CLASSIFYING = Classifying()
