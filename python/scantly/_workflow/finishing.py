"""The whole job on a sheet, for the command, the page and `scantly.fill` alike."""

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from scantly._features.once import encoding_once
from scantly._support.validation import check_number
from scantly._workflow import figures, filling, spot_check, training
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.questions import Question
from scantly._workflow.records import Record
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict
from scantly.io import Dataset

Fit = Callable[[Question, Dataset, training.Plan], Any]


class Column(NamedTuple):
    """A label column, with all that people said of it, and its model if there is one."""

    name: str
    """Empty if the sheet has no other."""
    data: Dataset
    found: Labelling
    model: Trained | None


class Finished(NamedTuple):
    columns: Sequence[Column]
    verdicts: list[list[Verdict]]
    """For each column."""
    spot: spot_check.SpotCheck
    reports: dict[str, Record]
    """By column. Only a run that trained has any."""

    @property
    def n_flagged(self) -> int:
        return sum(any(verdict.flag for verdict in row) for row in zip(*self.verdicts, strict=True))

    def report(self) -> Record:
        if "" in self.reports:
            return self.reports[""]
        own = list(self.reports.values())
        shared = {key: own[0][key] for key in ("rows", "spot_check")}
        return shared | {"flagged": self.n_flagged, "columns": self.reports}


def check_precision(precision: float | None) -> None:
    if precision is not None:
        check_number("precision", precision, above=0, below=1)


def fill_sheet(
    questions: Sequence[Question], settings: dict[str, Any], precision: float | None, fit: Fit
) -> Finished:
    """`fit` trains as planned, and may say so."""
    columns = []
    with encoding_once(), warnings.catch_warnings():
        # The report says so too, and knows which labels were corrections.
        warnings.filterwarnings("ignore", "The labelled rows do not look random")
        for question in questions:
            rows, own = question.rows, settings_for(question, questions, settings)
            plan = training.plan_filling(rows, question.task, question.remembered, **own)
            model = Trained(fit(question, rows, plan))
            columns.append(Column(question.column, question.data, question.found, model))
        return finish(columns, settings["random_state"], precision)


def settings_for(question: Question, every: Sequence[Question], settings: dict[str, Any]) -> Any:
    """One vocabulary may list several columns' labels. An unused one goes to an empty column."""
    if vocabulary := settings.get("vocabulary"):
        vocabulary = question.found.up_to_date(vocabulary)
        settings = settings | {"vocabulary": vocabulary}
    if not vocabulary or len(every) == 1:
        return settings
    own = set(question.found.names())
    used = {name for other in every for name in other.found.names()}
    owners = [other for other in every if not set(other.found.names()).isdisjoint(vocabulary)]
    has_empty = not all(other.found.names() for other in every)
    takes_unused = not own or (not has_empty and len(owners) == 1 and owners[0] is question)
    names = [name for name in vocabulary if name in own or (takes_unused and name not in used)]
    described = vocabulary if isinstance(vocabulary, dict) else {}
    return settings | {"vocabulary": {name: described.get(name) for name in names} or None}


def finish(columns: Sequence[Column], seed: int, precision: float | None = None) -> Finished:
    """With models that were just fitted on these rows."""
    spot = spot_check.draw([column.found for column in columns], blank_rows(columns[0].data), seed)
    verdicts, reports = [], {}
    for name, data, found, model in columns:
        checked = spot.checked(found, is_shared=len(columns) > 1)
        tested = model and _having_held_out(model, data, found, checked)
        result = filling.fill(model, data, found, checked, precision, tested)
        verdicts.append(result.verdicts)
        if model:
            reports[name] = figures.report_on(model, data, found, result, spot, precision)
    return Finished(columns, verdicts, spot, reports)


def predict_sheet(
    columns: Sequence[Column],
    top_k: int | None = None,
    threshold: float | None = None,
    precision: float | None = None,
) -> Finished:
    """With saved models."""
    with encoding_once():
        verdicts = [
            filling.predict(model, data, found, top_k, threshold, precision).verdicts
            for _, data, found, model in columns
            if model
        ]
    spot = spot_check.draw([column.found for column in columns], blank_rows(columns[0].data), 0)
    return Finished(columns, verdicts, spot, {})


def _having_held_out(
    model: Trained, data: Dataset, found: Labelling, checked: Collection[int]
) -> Any:
    """A large fit holds out only some rows. Then a second one holds out just the checked rows."""
    held, rows = model.estimator.out_of_fold().rows, np.array(sorted(checked), np.intp)
    n_labelled = sum(map(bool, found.origins))
    if np.isin(rows, held).all() or len(held) > 0.8 * n_labelled or len(held) < 10 * len(rows):
        return model.estimator
    seen = list(map(bool, found.origins))
    arguments = model.task.fit_arguments(found.labels, found.rejected, seen)
    rest = np.setdiff1d(np.flatnonzero(seen), rows)
    # The other folds leave enough rows to weigh the heads by.
    more = np.random.default_rng(0).permutation(rest)[: min(len(rest) // 5, 1500)]
    split = np.setdiff1d(rest, more), np.append(rows, more)
    return clone(model.estimator).set_params(cv=[split]).fit(model.features(data), **arguments)
