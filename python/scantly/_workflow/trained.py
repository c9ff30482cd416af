"""A fitted model, seen the same way by every job whatever its estimator."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import get_tags

from scantly._evidence.aside import with_aside
from scantly._evidence.tree import Spelling, Tree
from scantly._support.wording import listing
from scantly._tasks import task_of
from scantly._workflow.evidence import cells_for, reading_for
from scantly._workflow.rows import refuse_gaps, relabelled
from scantly.io import Dataset
from scantly.io._dataset import join

Scored = dict[str, float]
"""The names of a row's chosen labels and their scores, best first."""


class Trained:
    """Files hold labels as text, so jobs go by `names`. Messages call the model `name`."""

    def __init__(self, estimator: Any, name: str = "The model") -> None:
        self.estimator, self.name = estimator, name
        self.task = task_of(estimator)
        self.can_assess = hasattr(estimator, "assess")
        self.noun = self.task.noun
        self.labels = {str(label): label for label in estimator.classes_.tolist()}
        self.names = list(self.labels)
        self.places = {name: at for at, name in enumerate(self.names)}
        self._kinds: dict[str, str] = getattr(estimator, "column_kinds_", {})
        self.tree: Tree | None = getattr(estimator, "tree_", None)
        self.report: dict[str, Any] = getattr(estimator, "report_", {})
        self.rules = self.report.get("rules", [])
        hints = [hint["column"] for hint in self.report.get("hints", ())]
        self.layout = estimator.layout_ or reading_for(
            self._layout_from_python(), {"rules": self.rules, "hint_columns": hints}
        )
        if not _is_sound(self.layout):
            raise ValueError(f"{name} is damaged: its record of the training file is malformed.")
        # Whether a row is one string.
        self.takes_text = not any(
            map(self.layout.get, ("n_features", "number_columns", "separate_texts"))
        )

    def _columns(self, *kinds: str) -> list[str]:
        return [name for kind in kinds for name in self._kinds if self._kinds[name] == kind]

    def _layout_from_python(self) -> dict[str, Any]:
        """How to read data for a model that was not fitted on a file."""
        if self._kinds:
            text, numbers = self._columns("text", "categories", "dates"), self._columns("numbers")
            return {
                "text_columns": text,
                "number_columns": numbers,
                "separate_texts": len(text) > 1,
            }
        # The reader matches the names, so the estimator need not ask for them.
        names = vars(self.estimator).pop("feature_names_in_", None)
        layout = {} if names is None else {"text_columns": [], "number_columns": names.tolist()}
        if hasattr(self.estimator, "n_features_in_"):
            layout["n_features"] = int(self.estimator.n_features_in_)
        return layout

    def require(self, method: str, job: str) -> None:
        if hasattr(self.estimator, method):
            return
        if self.task.exclusive and method == "missing_tags":
            raise ValueError(
                f"{job} finds missing tags, and {self.name} gives classes. Use predict or fill to "
                "fill them in, or `wrong=True` to find wrong ones."
            )
        kind = type(self.estimator).__name__
        raise ValueError(
            f"{job} needs a Tagger or a Classifier, and {self.name} is a {kind}. Run scantly train."
        )

    def reading(self) -> dict[str, Any]:
        """The arguments of `io.read` that read a labelled file as the training file was read."""
        chosen = self.layout.get("tag_separator") is not None
        return {"like": self.layout} | ({} if chosen else self.task.reading)

    def reading_new_rows(self) -> dict[str, Any]:
        """The same for rows to predict, whose labels are not looked at."""
        return {"like": self.layout | {"skip_tags": True}, "tag_separator": ""}

    def features(self, data: Dataset) -> Any:
        """With the cells that the model's rules and hints read."""
        X, renames = self._features(data), self.layout.get("renames", {})
        cells = cells_for(data, self.rules, renames, self.names, self.task.exclusive)
        return with_aside(X, cells) if self.can_assess else X

    def _features(self, data: Dataset) -> Any:
        if isinstance(data.X, list) != self.takes_text:
            raise ValueError(
                f"{self.name} takes {self.input_description()}, "
                f"but the input holds {'only text' if isinstance(data.X, list) else 'numbers'}."
            )
        if isinstance(data.X, list | dict):
            return data.X
        if self._kinds:
            numbers = self._columns("numbers")
            matrix = data.X.toarray() if sp.issparse(data.X) else data.X
            if len(numbers) != matrix.shape[1]:
                raise ValueError(f"{self.name} takes {self.input_description()}.")
            return dict(zip(numbers, matrix.T, strict=True))
        if not get_tags(self.estimator).input_tags.allow_nan:
            refuse_gaps(data)
        return data.X

    def rows_of_texts(self, texts: list[str]) -> Any:
        """For a model of a table, they are its first column of text, and the rest is missing."""
        own = self._columns("text", "categories")
        if self.takes_text or not own or self._columns("vectors"):
            return texts
        gaps = {"numbers": np.nan, "dates": np.datetime64("NaT", "s")}
        rows = {
            name: np.full(len(texts), gaps[kind]) if kind in gaps else [""] * len(texts)
            for name, kind in self._kinds.items()
        }
        return rows | {own[0]: texts}

    def cells_of_texts(self, texts: list[str]) -> dict[str, list[str]]:
        """What the rules read in such rows. They have no hints."""
        names = [*self.layout.get("hint_columns", ()), *self.layout.get("rule_columns", ())]
        first = self.layout.get("text_columns", [])[:1]
        return {name: texts if name in first else [""] * len(texts) for name in names}

    def implied(self, names: list[str]) -> list[str]:
        """In a tree, the classes that a row with these labels may have, or the tags that it has."""
        return list(dict.fromkeys(label for name in names for label in self._implied(name)))

    @cached_property
    def _implied(self) -> Callable[[str], list[str]]:
        if not self.tree:
            return lambda name: [name]
        spelling = Spelling(self.tree.nodes, self.tree.separator)
        rows = self.tree.implied(self.task.exclusive).tolil().rows
        labels = {
            node: [self.names[at] for at in row]
            for node, row in zip(self.tree.nodes, rows, strict=True)
        }
        return lambda name: labels.get(spelling.find(name), [name])

    def input_description(self) -> str:
        text, numbers = self.layout.get("text_columns"), self.layout.get("number_columns")
        named = self.layout.get("header", True)
        parts = [f"text ({listing(text)})" if named else "text"] if text else []
        parts += [f"numbers ({listing(numbers)})"] if numbers else []
        unnamed = "text" if self.takes_text else f"{self.layout.get('n_features', 0):,} numbers"
        return " and ".join(parts) or unnamed

    def truth(self, data: Dataset) -> list[list[Any]]:
        """Each row's labels as values of `classes_`, where they are among those."""
        labels = self.labels
        if getattr(self.estimator, "tags_are_positions_", False):
            if len(data.tag_names) != len(labels):
                raise ValueError(
                    f"{self.name} knows its {len(labels):,} tags only by position, and the file "
                    f"has {len(data.tag_names):,}. Fit it on lists of names instead."
                )
            labels = dict(zip(data.tag_names, labels.values(), strict=True))
        changes = self.layout.get("spellings", {}) | dict.fromkeys(self.layout.get("unlabeled", ()))
        rows = map(self.implied, relabelled(data, changes).tags)
        return [[labels.get(tag, tag) for tag in row] for row in rows]

    def rejected(self, data: Dataset) -> list[tuple[int, Any]]:
        """The (row, label) pairs that the file itself says are wrong."""
        pairs = ((row, name) for row, names in enumerate(data.rejected) for name in names)
        return [(row, self.labels[name]) for row, name in pairs if name in self.labels]

    def batches(self, data: Dataset, rows: list[int]) -> Iterator[Any]:
        """The features of a few `rows` at a time, whose scores for every label fit in memory."""
        size = min(10_000, 1 + 2**25 // len(self.names))
        return (
            self.features(join([data], rows[at : at + size])) for at in range(0, len(rows), size)
        )

    def chosen_for(self, data: Dataset, rows: list[int], top_k: int | None = None) -> list[Scored]:
        return [row for X in self.batches(data, rows) for row in self.chosen(X, top_k)]

    def chosen(self, X: Any, top_k: int | None = None, threshold: Any = None) -> list[Scored]:
        """What `predict` gives, unless `top_k` or `threshold` takes the place of its settings."""
        offsets, places, scores = self.task.choose(self.estimator, X, top_k, threshold)
        pairs = zip([self.names[place] for place in places.tolist()], scores.tolist(), strict=True)
        return [dict(islice(pairs, count)) for count in np.diff(offsets).tolist()]


def _is_sound(layout: Any) -> bool:
    lists = ["columns", "text_columns", "number_columns", "tag_columns"]
    lists += ["tag_separators", "unlabeled", "hint_columns", "rule_columns"]
    tables = ["spellings", "renames"]
    return (
        isinstance(layout, dict)
        and all(isinstance(layout.get(key, []), list) for key in lists)
        and all(isinstance(name, str) for key in lists for name in layout.get(key, []))
        and all(isinstance(layout.get(key), str | None) for key in ("id_column", "tag_separator"))
        and all(isinstance(layout.get(key, {}), dict) for key in tables)
        and all(isinstance(name, str) for key in tables for name in layout.get(key, {}).values())
        and layout.get("index_base") in (None, 0, 1)
        and isinstance(width := layout.get("n_features", 1), int)
        and 0 < width < 2**31
    )
