"""The whole job on a sheet, for the command, the page and `scantly.fill` alike."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from scantly._ensemble.levels import known_in
from scantly._features.once import encoding_once
from scantly._support.validation import check_number
from scantly._workflow import figures, grouping, spot_check, training
from scantly._workflow.filling import Filling
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.questions import Question
from scantly._workflow.records import Record
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict, people_only
from scantly.io import Dataset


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
    questions: Sequence[Question],
    settings: dict[str, Any],
    precision: float | None = None,
    fit: grouping.Fit = training.train,
) -> Finished:
    """Train and finish. Rows with no label are waiting for one."""
    settings = settings | {"skip_untagged": True}
    with encoding_once():
        models = grouping.fit_columns([(own, own.rows) for own in questions], settings, fit)
        columns = [Column(q.column, q.data, q.found, Trained(models[q.column])) for q in questions]
        return finish(columns, settings["random_state"], precision)


def finish(columns: Sequence[Column], seed: int, precision: float | None = None) -> Finished:
    """With models that were just fitted on these rows. A column with none keeps people's labels."""
    spot = spot_check.draw([column.found for column in columns], blank_rows(columns[0].data), seed)
    verdicts, reports = [], {}
    for name, data, found, model in _with_known(columns):
        if model is None:
            verdicts.append(people_only(data, found))
            continue
        filling = Filling(model, data, found)
        checked = spot.checked(found, is_shared=len(columns) > 1)
        verdicts.append(filling.fill(checked, precision, _having_held_out(filling, checked)))
        reports[name] = figures.report_on(filling, spot, precision)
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
            Filling(model, data, found, top_k, threshold).predict(precision)
            for _, data, found, model in _with_known(columns)
            if model
        ]
    spot = spot_check.draw([column.found for column in columns], blank_rows(columns[0].data), 0)
    return Finished(columns, verdicts, spot, {})


def _with_known(columns: Sequence[Column]) -> Iterator[Column]:
    """Each level of a tree keeps to the labels that people gave at the others, so it gets them."""
    known = {
        known_in(column.name): [own[0] if len(own) == 1 else "" for own in column.found.labels]
        for column in columns
        if column.name
    }
    for column in columns:
        data = copy(column.data)
        data.aside = data.aside | known
        yield column._replace(data=data)


def _having_held_out(filling: Filling, checked: Collection[int]) -> Any:
    """A large fit holds out only some rows. Then a second one holds out just the checked rows."""
    model, found = filling.model, filling.found
    held, rows = model.estimator.out_of_fold().rows, np.array(sorted(checked), np.intp)
    seen = list(map(bool, found.origins))
    is_enough = np.isin(rows, held).all() or len(held) > 0.8 * sum(seen)
    # A level of a tree has no folds of its own to set.
    if is_enough or len(held) < 10 * len(rows) or not hasattr(model.estimator, "cv"):
        return None
    arguments = model.task.fit_arguments(found.labels, found.rejected, seen)
    rest = np.setdiff1d(np.flatnonzero(seen), rows)
    # The other folds leave enough rows to weigh the heads by.
    more = np.random.default_rng(0).permutation(rest)[: min(len(rest) // 5, 1500)]
    split = np.setdiff1d(rest, more), np.append(rows, more)
    refitted = clone(model.estimator).set_params(cv=[split])
    return refitted.fit(model.features(filling.data), **arguments)
