"""The whole job on a sheet, for the command, the page and `scantly.fill` alike."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from scantly._ensemble.levels import Level, known_in
from scantly._features.once import encoding_once
from scantly._support.validation import check_number
from scantly._workflow import figures, filling, grouping, spot_check, training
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

    def planned(question: Question, rows: Dataset, own: dict[str, Any]) -> Any:
        plan = training.plan_filling(rows, question.task, question.remembered, **own)
        return fit(question, rows, plan)

    with encoding_once():
        models = grouping.fit_columns([(own, own.rows) for own in questions], settings, planned)
        columns = [Column(q.column, q.data, q.found, Trained(models[q.column])) for q in questions]
        return finish(columns, settings["random_state"], precision)


def settings_for(question: Question, every: Sequence[Question], settings: dict[str, Any]) -> Any:
    """This column's part of a vocabulary, of rules and of hints that are about several."""
    labels = [set(other.found.names()) for other in every]
    place = [other.column for other in every].index(question.column)
    settings = grouping.up_to_date(settings, question.found)
    return grouping.settings_among(settings, labels, question.data, place)


def _with_known(columns: Sequence[Column]) -> Iterator[Column]:
    """Each level of a tree must keep to the labels that people gave at the others."""
    for column in columns:
        estimator = column.model and column.model.estimator
        if isinstance(estimator, Level):
            data = copy(column.data)
            data.aside = data.aside | {
                known_in(other.name): [
                    own[0] if len(own) == 1 else "" for own in other.found.labels
                ]
                for other in columns
                if other.name in estimator.columns
            }
            column = column._replace(data=data)
        yield column


def finish(columns: Sequence[Column], seed: int, precision: float | None = None) -> Finished:
    """With models that were just fitted on these rows."""
    spot = spot_check.draw([column.found for column in columns], blank_rows(columns[0].data), seed)
    verdicts, reports = [], {}
    for name, data, found, model in _with_known(columns):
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
            for _, data, found, model in _with_known(columns)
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
    if isinstance(model.estimator, Level):
        return model.estimator
    if np.isin(rows, held).all() or len(held) > 0.8 * n_labelled or len(held) < 10 * len(rows):
        return model.estimator
    seen = list(map(bool, found.origins))
    arguments = model.task.fit_arguments(found.labels, found.rejected, seen)
    rest = np.setdiff1d(np.flatnonzero(seen), rows)
    # The other folds leave enough rows to weigh the heads by.
    more = np.random.default_rng(0).permutation(rest)[: min(len(rest) // 5, 1500)]
    split = np.setdiff1d(rest, more), np.append(rows, more)
    return clone(model.estimator).set_params(cv=[split]).fit(model.features(data), **arguments)
