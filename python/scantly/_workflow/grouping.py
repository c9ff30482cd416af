"""Trains the label columns of a sheet. Those that form a tree share one model of their paths."""

import warnings
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from scantly._ensemble.levels import Level
from scantly._evidence.levels import find_tree, paths_of
from scantly._evidence.tree import levels_of, lineage
from scantly._support.wording import listing
from scantly._workflow import evidence
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.paths import USUAL_SEPARATOR
from scantly._workflow.questions import Question
from scantly._workflow.rows import with_tags
from scantly._workflow.trained import Trained
from scantly.io import Dataset

Asked = tuple[Question, Dataset]
"""A label column, and the rows with all of people's labels for it."""
Fit = Callable[[Question, Dataset, dict[str, Any]], Any]
"""Trains with these settings."""

_SEPARATORS = (USUAL_SEPARATOR, " › ", " ¦ ")


def fit_columns(columns: Sequence[Asked], settings: dict[str, Any], fit: Fit) -> dict[str, Any]:
    """An estimator for each column, in their order."""
    by_name = {question.column: (question, rows) for question, rows in columns}
    cells = cells_of(columns)
    chains = find_tree(cells)
    groups = chains + [[name] for name in by_name if name not in chain(*chains)]
    labels = [{label for name in own for label in by_name[name][1].tag_names} for own in groups]
    models = {}
    for place, names in enumerate(groups):
        question, rows = by_name[names[0]]
        records = [by_name[name][0].found for name in names]
        own = settings_among(reduce(up_to_date, records, settings), labels, rows, place)
        # The rules that people made in a review come after those of the file.
        reviewed = [rule for found in records for rule in found.rules]
        own |= {"rules": [*(own.get("rules") or ()), *reviewed]} if reviewed else {}
        if len(names) == 1:
            models[names[0]] = fit(question, rows, own)
            continue
        marks = "".join(labels[place])
        separator = next((one for one in _SEPARATORS if one.strip() not in marks), "\x1f")
        paths = paths_of([cells[name] for name in names], separator)
        rejected = _rejected_paths([by_name[name][1] for name in names], paths, separator)
        rows = with_tags(rows, [[path] if path else [] for path in paths], rejected)
        vocabulary = _placed(own.get("vocabulary"), rows.tag_names, separator)
        own |= {"path_separator": separator, "vocabulary": vocabulary}
        model = fit(question._replace(column=USUAL_SEPARATOR.join(names), notes=[]), rows, own)
        for depth, name in enumerate(names):
            level, (asked, own_rows) = Level(model, names, depth), by_name[name]
            level.layout_ = model.layout_ | own_rows.layout | asked.remembered
            models[name] = level.measured(Trained(model).features(rows))
    return {name: models[name] for name in by_name}


def cells_of(columns: Sequence[Asked]) -> dict[str, list[str | None]]:
    """Each row's one class in the columns that may form a tree."""
    return {
        question.column: [row[0] if len(row) == 1 else None for row in rows.tags]
        for question, rows in columns
        if question.task == "classify" and len(columns) > 1
    }


def up_to_date(settings: dict[str, Any], found: Labelling) -> dict[str, Any]:
    """With the labels under the names that a review has given them."""
    if vocabulary := settings.get("vocabulary"):
        settings = settings | {"vocabulary": found.up_to_date(vocabulary)}
    for old, new in found.renames if settings.get("rules") else ():
        rules = [own | {"label": new} if own["label"] == old else own for own in settings["rules"]]
        settings = settings | {"rules": rules}
    return settings


def settings_among(
    settings: dict[str, Any], labels: Sequence[set[str]], data: Dataset, place: int
) -> dict[str, Any]:
    """For the model at `place`, of several that have these `labels`.

    One vocabulary may list the labels of all. An unused one goes to an empty column.
    """
    if len(labels) == 1:
        return dict(settings)
    if vocabulary := settings.get("vocabulary"):
        described = vocabulary if isinstance(vocabulary, dict) else {}
        owners = {
            name: [at for at, own in enumerate(labels) if own & {name, *levels_of(name, ">")}]
            for name in vocabulary
        }
        takes_unused = not labels[place] or (all(labels) and {*chain(*owners.values())} == {place})
        names = [name for name, own in owners.items() if place in own or (takes_unused and not own)]
        settings = settings | {"vocabulary": {name: described.get(name) for name in names} or None}
        labels = [
            own | {last for name in owners if at in owners[name] for last in levels_of(name, ">")}
            for at, own in enumerate(labels)
        ]
    return evidence.share_out(settings, labels, data, place)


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
