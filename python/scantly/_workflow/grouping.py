"""Trains the label columns of a sheet. Those that form a tree share one model of their paths."""

import warnings
from collections.abc import Callable, Iterator, Sequence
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
Group = Sequence[Asked]
"""The columns that one model serves: a tree's from the top down, or else just one."""
Fit = Callable[[training.Plan], Any]
"""Trains as planned, and may say so."""

_SEPARATORS = (USUAL_SEPARATOR, " › ", " ¦ ")


def fit_columns(columns: Sequence[Asked], settings: Settings, fit: Fit) -> dict[str, Any]:
    """An estimator for each column, in their order. `settings` are those of `plan_training`."""
    by_name, cells = {asked[0].column: asked for asked in columns}, cells_of(columns)
    chains = find_tree(cells)
    alone = [[name] for name in by_name if name not in chain(*chains)]
    groups = [[by_name[name] for name in names] for names in chains + alone]
    if columns[1:]:
        # They may be labelled on different rows.
        settings = settings | {"skip_untagged": True}
    models: dict[str, Any] = {}
    for place, group in enumerate(groups):
        (first, data), names = group[0], [question.column for question, _ in group]
        own = _settings_of(groups, place, settings)
        if group[1:]:
            data, separator = _as_paths(group, [cells[name] for name in names])
            vocabulary = _placed(own["vocabulary"], data.tag_names, separator)
            own |= {"path_separator": separator, "vocabulary": vocabulary}
        plan = training.plan_training(data, first.task, **own)
        remembered = plan.remembered | first.remembered
        if own.get("hint_columns") and (renames := _new_names(group)):
            remembered["renames"] = renames
        model = fit(plan._replace(column=USUAL_SEPARATOR.join(names), remembered=remembered))
        models.update(_levels(model, group, data) if group[1:] else [(first.column, model)])
    return {name: models[name] for name in by_name}


def cells_of(columns: Sequence[Asked]) -> dict[str, list[str | None]]:
    """Each row's one class in the columns that may form a tree."""
    return {
        question.column: [row[0] if len(row) == 1 else None for row in rows.tags]
        for question, rows in columns
        if question.task == "classify" and len(columns) > 1
    }


def settings_for(question: Question, every: Sequence[Question], settings: Settings) -> Settings:
    """For a column that is trained alone, though the sheet has `every` one."""
    place = [other.column for other in every].index(question.column)
    return _settings_of([[(other, other.rows)] for other in every], place, settings)


def _settings_of(groups: Sequence[Group], place: int, settings: Settings) -> Settings:
    """The part of a vocabulary, of rules and of hints that is for the group at `place`."""
    group = groups[place]
    own = evidence.renamed(settings, _new_names(group))
    if groups[1:]:
        # Rules and hints may still know a label by its old name.
        labels = [
            set(_new_names(one)).union(*(rows.tag_names for _, rows in one)) for one in groups
        ]
        own = evidence.share_out(own, labels, group[0][1], place)
    # The rules that people made in a review come after those of the file.
    reviewed = [rule for question, _ in group for rule in question.found.rules]
    return own | {"rules": [*(own["rules"] or ()), *reviewed] or None}


def _new_names(group: Group) -> dict[str, str]:
    return new_names(rename for question, _ in group for rename in question.found.renames)


def _as_paths(group: Group, cells: Sequence[list[str | None]]) -> tuple[Dataset, str]:
    """The rows with their paths as labels, and a separator that no name holds."""
    marks = "".join(name for _, rows in group for name in rows.tag_names)
    separator = next((one for one in _SEPARATORS if one.strip() not in marks), "\x1f")
    paths = paths_of(cells, separator)
    known = {path: levels_of(path, separator) for path in paths if path}
    # A rejected name rules out every path through it.
    rejected = [
        [
            path
            for path, names in (known.items() if any(row) else ())
            if path != own and any(name in wrong for name, wrong in zip(names, row, strict=False))
        ]
        for own, *row in zip(paths, *(rows.rejected for _, rows in group), strict=True)
    ]
    return with_tags(group[0][1], [[path] if path else [] for path in paths], rejected), separator


def _levels(model: Any, group: Group, data: Dataset) -> Iterator[tuple[str, Level]]:
    names, X = [question.column for question, _ in group], Trained(model).features(data)
    for depth, (question, rows) in enumerate(group):
        level = Level(model, names, depth)
        level.layout_ = model.layout_ | rows.layout | question.remembered
        yield question.column, level.measured(X)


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
