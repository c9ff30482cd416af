"""Trains the label columns of a sheet. Those that form a tree share one model of their paths."""

import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from scantly._core.labels import find_tree, paths_of
from scantly._ensemble.levels import Level
from scantly._evidence.tree import levels_of, lineage
from scantly._support.wording import listing
from scantly._workflow import evidence, training
from scantly._workflow.evidence import Settings
from scantly._workflow.labelling.relabelling import new_names
from scantly._workflow.paths import USUAL_SEPARATOR
from scantly._workflow.questions import Question
from scantly._workflow.rows import with_tags
from scantly._workflow.trained import Trained
from scantly.io import Dataset

Asked = tuple[Question, Dataset]
"""A label column, and the rows with all of people's labels for it."""
Fit = Callable[[training.Plan], Any]
"""Trains as planned, and may say so."""

_SEPARATORS = (USUAL_SEPARATOR, " › ", " ¦ ")


def fit_columns(columns: Sequence[Asked], settings: Settings, fit: Fit) -> dict[str, Any]:
    """An estimator for each column, in their order. `settings` are those of `plan_training`."""
    questions = {question.column: question for question, _ in columns}
    rows = {question.column: own for question, own in columns}
    cells = cells_of(columns)
    chains = find_tree(cells)
    groups = chains + [[name] for name in rows if name not in chain(*chains)]
    labels = [{label for name in own for label in rows[name].tag_names} for own in groups]
    # Several columns may be labelled on different rows.
    settings = settings | {"skip_untagged": True} if columns[1:] else settings
    models = {}
    for place, names in enumerate(groups):
        levels, data = [questions[name] for name in names], rows[names[0]]
        own = _settings_of(levels, settings, labels, place)
        if names[1:]:
            marks = "".join(labels[place])
            separator = next((one for one in _SEPARATORS if one.strip() not in marks), "\x1f")
            paths = paths_of([cells[name] for name in names], separator)
            rejected = _rejected_paths([rows[name] for name in names], paths, separator)
            data = with_tags(data, [[path] if path else [] for path in paths], rejected)
            vocabulary = _placed(own["vocabulary"], data.tag_names, separator)
            own |= {"path_separator": separator, "vocabulary": vocabulary}
        plan = training.plan_training(data, levels[0].task, **own)
        remembered = plan.remembered | levels[0].remembered
        if own.get("hint_columns") and (renames := _new_names(levels)):
            remembered["renames"] = renames
        model = fit(plan._replace(column=USUAL_SEPARATOR.join(names), remembered=remembered))
        models[names[0]] = model
        for depth, name in enumerate(names if names[1:] else ()):
            level = Level(model, names, depth)
            level.layout_ = model.layout_ | rows[name].layout | questions[name].remembered
            models[name] = level.measured(Trained(model).features(data))
    return {name: models[name] for name in rows}


def cells_of(columns: Sequence[Asked]) -> dict[str, list[str | None]]:
    """Each row's one class in the columns that may form a tree."""
    return {
        question.column: [row[0] if len(row) == 1 else None for row in rows.tags]
        for question, rows in columns
        if question.task == "classify" and len(columns) > 1
    }


def settings_for(question: Question, every: Sequence[Question], settings: Settings) -> Settings:
    """For a column that is trained alone, though the sheet has `every` one."""
    labels = [set(other.found.names()) for other in every]
    place = [other.column for other in every].index(question.column)
    return _settings_of([question], settings, labels, place)


def _settings_of(
    levels: Sequence[Question], settings: Settings, labels: Sequence[set[str]], place: int
) -> Settings:
    """For the model of these columns. It is at `place` among those that have the `labels`."""
    own = evidence.renamed(settings, _new_names(levels))
    if labels[1:]:
        own = evidence.share_out(own, labels, levels[0].data, place)
    # The rules that people made in a review come after those of the file.
    rules = [*(own["rules"] or ()), *(rule for one in levels for rule in one.found.rules)]
    return own | {"rules": rules or None}


def _new_names(levels: Sequence[Question]) -> dict[str, str]:
    return new_names(rename for one in levels for rename in one.found.renames)


def _rejected_paths(
    levels: Sequence[Dataset], paths: Sequence[str | None], separator: str
) -> list[list[str]]:
    """A rejected name rules out every path through it."""
    known = {path: levels_of(path, separator) for path in paths if path}
    return [
        [
            path
            for path, names in (known.items() if any(row) else ())
            if path != own and any(name in wrong for name, wrong in zip(names, row, strict=False))
        ]
        for own, *row in zip(paths, *(level.rejected for level in levels), strict=True)
    ]


def _placed(vocabulary: Any, paths: Sequence[str], separator: str) -> Any:
    """A list of bare names only describes the nodes that rows have."""
    if not vocabulary or any(USUAL_SEPARATOR in name for name in vocabulary):
        return vocabulary
    ends = {node: levels_of(node, separator)[-1] for p in paths for node in lineage(p, separator)}
    if homeless := sorted(set(vocabulary).difference(ends.values())):
        warnings.warn(
            f"The label columns form a tree, and nothing says where {listing(homeless)} belong in "
            "it, so they are not suggested. Give the vocabulary a column named parent.",
            stacklevel=2,
        )
    return {node: vocabulary.get(name) for node, name in ends.items()}
