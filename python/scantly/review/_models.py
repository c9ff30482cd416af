"""Fits the front door that a review's task calls for, and reads its opinions."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import _safe_indexing

from scantly._ensemble.task import Task
from scantly._evidence.aside import with_aside
from scantly._support.validation import Matrix
from scantly.review._answers import Answers
from scantly.review._changes import Label
from scantly.review._told import Told

Model = Any
"""A `Tagger` or a `Classifier`."""

# The least chance of a mistake that is worth a person's time.
_SEARCHES = {"wrong_labels": 0.3, "missing_tags": 0.8}
_MOST_DOUBTS = 1000
_DEPTH_AFTER_SPLIT = 9
# A reason that is this much weaker than the strongest is left out.
_LEAST_SHARE = 0.2
USUAL_IN_A_REVIEW = "The labelled rows do not look random|There are too few distinct tagged"


def label_matrix(answers: Answers) -> Matrix:
    """Rows × the known labels."""
    rows = [answers.of(row).labels for row in range(len(answers.given))]
    return MultiLabelBinarizer(classes=answers.known(), sparse_output=True).fit_transform(rows)


@dataclass(frozen=True)
class Models:
    task: Task
    X: Any
    has_text: bool
    encoder: Any
    seed: int
    n_jobs: int | None
    told: Told

    @property
    def table(self) -> Any:
        """`X` has only the features. This has the columns that rules and hints read too."""
        return with_aside(self.X, self.told.searched | self.told.hints)

    def take(self, rows: Sequence[int]) -> Any:
        if isinstance(X := self.table, dict):
            return {name: _safe_indexing(column, list(rows)) for name, column in X.items()}
        return _safe_indexing(X, list(rows))

    def can_fit(self, answers: Answers) -> bool:
        are_named = (answers.descriptions and self.has_text) or self.told.hints
        named = answers.known() if are_named else {*self.told.ruled, *+answers.uses}
        return len(named) >= self.task.fewest_labels

    def fit(self, answers: Answers) -> Model:
        """None while there is too little to learn from."""
        if not self.can_fit(answers):
            return None
        told, known, described = self.told, answers.known(), answers.descriptions
        # Whether a label that only a rule names is suggested is for the model to judge.
        only_ruled = set(told.ruled).difference(described, +answers.uses)
        listed = {label: described.get(label) for label in known if label not in only_ruled}
        estimator = self.task.estimator(
            encoder=self.encoder,
            vocabulary=listed if described else None,
            rules=told.rules or None,
            hint_columns=list(told.hints) or None,
            path_separator=told.path_separator,
            random_state=self.seed,
            n_jobs=self.n_jobs,
        )
        verdicts = list(map(answers.of, range(len(answers.given))))
        arguments = self.task.fit_arguments(
            [verdict.labels for verdict in verdicts],
            [verdict.rejected.intersection(known) for verdict in verdicts],
            [bool(own.labels) or row in answers.verdicts for row, own in enumerate(verdicts)],
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", USUAL_IN_A_REVIEW)
            return estimator.fit(self.table, **arguments)

    def suggest(self, model: Model, rows: Sequence[int], k: int) -> list[dict[Label, float]]:
        labels, scores = model.predict_top_k(self.take(rows), k)
        pairs = zip(labels.tolist(), scores.tolist(), strict=True)
        return [dict(zip(*pair, strict=True)) for pair in pairs]

    def explain(self, model: Model, row: int, label: Label) -> list[list[str]]:
        """What speaks most for the label, and what against it, in a reader's words."""
        if model is None or label not in model.classes_.tolist():
            return [[], []]
        heads = self.task.head_shares(model)
        plain = {f"{name} head": self.task.head_in_words(name) for name in heads}
        sides = [
            [(words, abs(amount)) for name, amount in side if (words := plain.get(name, name))]
            for side in model.explain(self.take([row]), label)
        ]
        least = _LEAST_SHARE * max((amount for side in sides for _, amount in side), default=0)
        return [[*{words: 0 for words, amount in side if amount >= least}] for side in sides]

    def marks(self, model: Model, rows: Sequence[int], answers: Answers) -> list[float]:
        """For each row, whether its predicted class is right, or the F1 of its predicted tags."""
        offsets, places, _ = self.task.choose(model, self.take(rows), None, None)
        chosen = np.split(model.classes_[places], offsets[1:-1])
        pairs = zip(chosen, rows, strict=True)
        return [self.task.mark(own.tolist(), answers.of(row).labels) for own, row in pairs]

    def likeliest_to_move(self, model: Model, answers: Answers) -> list[int]:
        """The rows that a split has put in doubt, those most like its new label first."""
        rows = sorted(answers.again)
        if model is None or not rows:
            return rows
        found = zip(rows, self.suggest(model, rows, _DEPTH_AFTER_SPLIT), strict=True)
        chances = {row: own.get(answers.again[row].new, 0) for row, own in found}
        return sorted(rows, key=lambda row: -chances[row])

    def doubts(self, model: Model, answers: Answers) -> list[int]:
        """Rows whose given labels are likely wrong or incomplete, the likeliest first."""
        rows = [row for row in range(len(answers.given)) if answers.has_label(row)]
        X, y = self.take(rows), self.task.as_y([answers.of(row).labels for row in rows])
        found = [
            rows[one.row]
            for search, least in _SEARCHES.items()
            if rows and hasattr(model, search)
            for one in getattr(model, search)(X, y, _MOST_DOUBTS)
            if one.score >= least
        ]
        return [
            row for row in dict.fromkeys(found) if answers.given[row] and not answers.is_done(row)
        ]
