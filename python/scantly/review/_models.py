"""Fits the front door that a review's task calls for, and reads its opinions."""

import warnings
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from scantly._classifier import Classifier
from scantly._tagger import Tagger
from scantly.review._answers import Answers, Label
from scantly.review._given import as_classes

Model = Classifier | Tagger

# The least chance of a mistake that is worth a person's time.
_WRONG_FROM, _MISSING_FROM = 0.3, 0.8
_MOST_DOUBTS = 1000
_HEADS = {"name": "what the tag means", "literal": "its name in the text"}
# A reason that is this much weaker than the strongest is left out.
_LEAST_SHARE = 0.2
_USUAL_IN_A_REVIEW = "The labelled rows do not look random|There are too few distinct tagged"


@dataclass(frozen=True)
class Models:
    X: Any
    has_text: bool
    vocabulary: Mapping[Label, str]
    encoder: Any
    seed: int
    n_jobs: int | None

    def take(self, rows: Sequence[int]) -> Any:
        if isinstance(self.X, dict):
            return {name: _safe_indexing(column, list(rows)) for name, column in self.X.items()}
        return _safe_indexing(self.X, list(rows))

    def fit(self, answers: Answers) -> Model | None:
        """None while there is too little to learn from."""
        named = answers.known() if self.vocabulary and self.has_text else +answers.uses
        if len(named) < (2 if answers.classifies else 1):
            return None
        known = {label: self.vocabulary.get(label) for label in answers.known()}
        settings = {"encoder": self.encoder, "vocabulary": known if self.vocabulary else None}
        settings |= {"random_state": self.seed, "n_jobs": self.n_jobs}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _USUAL_IN_A_REVIEW)
            return self._fit(answers, known.keys(), settings)

    def _fit(self, answers: Answers, known: Set[Label], settings: dict[str, Any]) -> Model:
        labels = answers.labels()
        if answers.classifies:
            return Classifier(unlabeled=None, **settings).fit(self.X, as_classes(labels))
        # A row that nobody has looked at says nothing about which tags are absent.
        seen = np.array(list(map(bool, labels)))
        seen[list(answers.verdicts)] = True
        rejected = [set(answers.of(row).rejected & known) for row in range(len(labels))]
        return Tagger(**settings).fit(
            self.X, list(map(set, labels)), seen * 1.0 if seen.any() else None, rejected=rejected
        )

    def suggest(self, model: Model, rows: Sequence[int], k: int) -> list[dict[Label, float]]:
        labels, scores = model.predict_top_k(self.take(rows), k)
        pairs = zip(labels.tolist(), scores.tolist(), strict=True)
        return [dict(zip(*pair, strict=True)) for pair in pairs]

    def explain(self, model: Model | None, row: int, label: Label) -> list[list[str]]:
        """What speaks most for the label, and what against it, in a reader's words."""
        if model is None or label not in model.classes_.tolist():
            return [[], []]
        if isinstance(model, Classifier):
            # Its words' amounts already include what each head makes of them.
            heads = dict.fromkeys(model.report_["heads"], "")
        else:
            heads = {
                h["name"]: _HEADS.get(h["name"], "similar rows") for h in model.report_["heads"]
            }
        plain = {f"{name} head": words for name, words in heads.items()}
        sides = [
            [(words, abs(amount)) for name, amount in side if (words := plain.get(name, name))]
            for side in model.explain(self.take([row]), label)
        ]
        least = _LEAST_SHARE * max((amount for side in sides for _, amount in side), default=0)
        return [[*{words: 0 for words, amount in side if amount >= least}] for side in sides]

    def marks(self, model: Model, rows: Sequence[int], answers: Answers) -> list[float]:
        """For each row, whether its predicted class is right, or the F1 of its predicted tags."""
        truth = [set(answers.of(row).labels) for row in rows]
        pairs = zip(model.predict(self.take(rows)), truth, strict=True)
        if answers.classifies:
            return [float(predicted in true) for predicted, true in pairs]
        return [_f1(set(predicted), true) for predicted, true in pairs]

    def doubts(self, model: Model, answers: Answers) -> list[int]:
        """Rows whose given labels are likely wrong or incomplete, the likeliest first."""
        labels = answers.labels()
        if isinstance(model, Classifier):
            wrong = model.wrong_labels(self.X, as_classes(labels), _MOST_DOUBTS)
            found = [one.row for one in wrong if one.score >= _WRONG_FROM]
        else:
            rows, found = [row for row, own in enumerate(labels) if own], []
            X, tags = self.take(rows), [set(labels[row]) for row in rows]
            searches: list[tuple[Any, float]] = [
                (model.wrong_labels, _WRONG_FROM),
                (model.missing_tags, _MISSING_FROM),
            ]
            for search, least in searches if rows else ():
                found += [
                    rows[one.row] for one in search(X, tags, _MOST_DOUBTS) if one.score >= least
                ]
        return [
            row for row in dict.fromkeys(found) if answers.given[row] and not answers.is_done(row)
        ]


def _f1(predicted: set[Label], true: set[Label]) -> float:
    return 2 * len(predicted & true) / (len(predicted) + len(true)) if predicted or true else 1.0
