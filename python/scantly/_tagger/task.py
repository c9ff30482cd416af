"""Any number of tags a row."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.task import Labels, Marks, Task
from scantly._tagger.estimator import Tagger
from scantly._tagger.guesses import tag_marks
from scantly._tagging import Chosen

_HEADS_IN_WORDS = {
    "name": "what the tag means",
    "literal": "its name in the text",
    "guesses": "rows that rules or hints give it",
}


class Tagging(Task):
    name, noun, plural = "tag", "tag", "tags"
    exclusive = False
    estimator = Tagger
    measure = "precision_at_1"
    fewest_labels = 1
    sure = 0.5
    doubted = 0.5
    reading = {}  # noqa: RUF012

    def as_y(self, labels: Labels) -> list[Any]:
        return list(map(set, labels))

    def fit_arguments(self, labels: Labels, rejected: Labels, seen: Sequence[bool]) -> Any:
        # A row that nobody has looked at says nothing about which tags are absent.
        weights = np.array(seen, float) if any(seen) else None
        return super().fit_arguments(labels, rejected, seen) | {"sample_weight": weights}

    def choose(self, model: Any, X: Any, top_k: int | None, threshold: Any) -> Chosen:
        if top_k is None and threshold is None:
            top_k, threshold = model.top_k, getattr(model, "threshold", None)
        return model._choose(model._ranker(X), top_k, threshold)

    def mark(self, chosen: Collection[Any], true: Collection[Any]) -> float:
        return 2 * len({*chosen} & {*true}) / (len(chosen) + len(true)) if chosen or true else 1.0

    def marks(self, truth: Labels, chosen: Labels, best: Sequence[Sequence[Any]]) -> Marks:
        hits = np.array(
            [[one in true for one in own] for true, own in zip(truth, best, strict=True)]
        )
        sizes, n_chosen = (np.array(list(map(len, rows))) for rows in (truth, chosen))
        n_right = np.array([len({*true} & {*own}) for true, own in zip(truth, chosen, strict=True)])
        return {
            "precision_at_5": (hits.mean(axis=1), None),
            "recall_at_5": (hits.sum(axis=1) / sizes, None),
        } | tag_marks(hits, sizes, n_chosen, n_right, np.ones(len(hits)))

    def sureness(self, second: NDArray, best: NDArray) -> NDArray:
        """Two tags may both apply, so a tie shows no doubt."""
        return best

    def head_shares(self, model: Any) -> dict[str, float]:
        shares: dict[str, float] = {}
        for head in getattr(model, "report_", {}).get("heads", []):
            shares[head["name"]] = shares.get(head["name"], 0) + head["share"]
        return shares

    def head_in_words(self, name: str) -> str:
        return _HEADS_IN_WORDS.get(name, "similar rows")


TAGGING = Tagging()
