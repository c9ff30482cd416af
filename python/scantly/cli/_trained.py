"""A loaded model, seen the same way by every command whatever its estimator."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import is_classifier

import scantly
from scantly import io
from scantly._support.wording import listing
from scantly.cli._reading import Reading, show_notes, source_of
from scantly.cli._terminal import say
from scantly.io._tags import as_seen

Scored = list[list[tuple[str, float]]]
"""Each row's chosen tags with their scores, best first."""


class Trained:
    def __init__(self, path: Path, jobs: int | None) -> None:
        self.path = path
        self.estimator = scantly.load(path).set_params(n_jobs=jobs, verbose=False)
        self.classifies = is_classifier(self.estimator)
        self.noun = "class" if self.classifies else "tag"
        self.names = np.array([str(name) for name in self.estimator.classes_.tolist()], object)
        self.layout = getattr(self.estimator, "_layout_", None) or _implied_layout(self.estimator)
        if not _is_sound(self.layout):
            raise ValueError(f"{path} is damaged: its record of the training file is malformed.")

    @property
    def takes_text(self) -> bool:
        """Whether a row is one string."""
        return not any(map(self.layout.get, ("n_features", "number_columns", "separate_texts")))

    def require_tagger(self, command: str) -> None:
        if not hasattr(self.estimator, "missing_tags"):
            instead = "Use predict to fill in classes." if self.classifies else "Run scantly train."
            raise ValueError(f"{command} needs a Tagger, and {self.path} is not one. {instead}")

    def reading(self, reading: Reading) -> Reading:
        return {"like": self.layout} | ({"tag_separator": "|"} if self.classifies else {}) | reading

    def batches(
        self, data: Path | None, texts: list[str] | None, reading: Reading, size: int
    ) -> Iterator[io.Dataset]:
        """Rows to predict. Any tags that they have are not looked at, so cannot be in the way."""
        if texts:
            if data is not None:
                raise ValueError("Pass either a file or --text, not both.")
            X = [as_seen(text.encode(errors="replace").decode()) for text in texts]
            yield io.Dataset(X, feature_names=["text"], tags=[[] for _ in X], notes=[], layout={})
            return
        n_notes = 0
        options = reading | {"like": self.layout | {"skip_tags": True}, "tag_separator": ""}
        for batch in io.read_batches(source_of(data), size, **options):
            if not n_notes:
                say(f"Reading {data or 'standard input'}.")
            show_notes(batch.notes[n_notes:])
            n_notes = len(batch.notes)
            yield batch

    def features(self, data: io.Dataset) -> Any:
        if isinstance(data.X, list) != self.takes_text:
            raise ValueError(
                f"{self.path} takes {self.input_description()}, "
                f"but the input holds {'only text' if isinstance(data.X, list) else 'numbers'}."
            )
        if isinstance(data.X, list | dict):
            return data.X
        if getattr(self.estimator, "_input_", {}).get("kind") == "table":
            names = self.estimator._input_["numbers"]
            matrix = data.X.toarray() if sp.issparse(data.X) else data.X
            if len(names) != matrix.shape[1]:
                raise ValueError(f"{self.path} takes {self.input_description()}.")
            return dict(zip(names, matrix.T, strict=True))
        if getattr(self.estimator, "_centre_", None) is None:
            refuse_gaps(data)
        return data.X

    def input_description(self) -> str:
        text, numbers = self.layout.get("text_columns"), self.layout.get("number_columns")
        named = self.layout.get("header", True)
        parts = [f"text ({listing(text)})" if named else "text"] if text else []
        parts += [f"numbers ({listing(numbers)})"] if numbers else []
        unnamed = "text" if self.takes_text else f"{self.layout.get('n_features', 0):,} numbers"
        return " and ".join(parts) or unnamed

    def truth(self, data: io.Dataset) -> list[list[Any]]:
        """Each row's labels as values of `classes_`, where they are among those."""
        classes = self.estimator.classes_.tolist()
        values = dict(zip(self.names.tolist(), classes, strict=True))
        if getattr(self.estimator, "_form_", None) in ("dense", "sparse"):
            # The model was fitted on a matrix, so its tags are only column numbers.
            if len(data.tag_names) != len(classes):
                raise ValueError(
                    f"{self.path} knows its {len(classes):,} tags only by position, and the file "
                    f"has {len(data.tag_names):,}. Fit it on lists of names instead."
                )
            values = dict(zip(data.tag_names, classes, strict=True))
        skipped = self.layout.get("unlabeled", ())
        return [[values.get(tag, tag) for tag in row if tag not in skipped] for row in data.tags]

    def ranked(self, X: Any, k: int) -> tuple[NDArray, NDArray]:
        """The names and scores of each row's best `k`."""
        if self.classifies:
            scores = self.estimator.predict_proba(X)
            places = np.argsort(-scores, axis=1, kind="stable")[:, :k]
            return self.names[places], np.take_along_axis(scores, places, axis=1)
        tags, scores = self.estimator.predict_top_k(X, k)
        return (tags if tags.dtype == object else tags.astype(str).astype(object)), scores

    def chosen(self, X: Any, top_k: int | None = None, threshold: float | None = None) -> Scored:
        """What `predict` gives, unless `top_k` or `threshold` takes the place of its rule."""
        if top_k is None and threshold is None:
            top_k = 1 if self.classifies else self.estimator.top_k
            threshold = getattr(self.estimator, "threshold", None)
            threshold = self.estimator.threshold_ if threshold == "auto" else threshold
        lowest = -np.inf if threshold is None else threshold
        tags, scores = self.ranked(X, top_k or 16)
        while not top_k and scores.shape[1] < len(self.names) and scores[:, -1].max() >= lowest:
            tags, scores = self.ranked(X, 4 * scores.shape[1])
        counts = (scores >= lowest).sum(axis=1)
        return [
            list(zip(names[:count].tolist(), values[:count].tolist(), strict=True))
            for names, values, count in zip(tags, scores, counts, strict=True)
        ]


def _is_sound(layout: Any) -> bool:
    lists = ["columns", "text_columns", "number_columns", "tag_columns"]
    lists += ["tag_separators", "unlabeled"]
    return (
        isinstance(layout, dict)
        and all(isinstance(layout.get(key, []), list) for key in lists)
        and all(isinstance(name, str) for key in lists for name in layout.get(key, []))
        and all(isinstance(layout.get(key), str | None) for key in ("id_column", "tag_separator"))
        and layout.get("index_base") in (None, 0, 1)
        and isinstance(width := layout.get("n_features", 1), int)
        and 0 < width < 2**31
    )


def _implied_layout(estimator: Any) -> dict[str, Any]:
    """How to read data for a model that was fitted in Python."""
    expected = getattr(estimator, "_input_", {})
    if expected.get("kind") == "table":
        columns = {"text_columns": expected["text"], "number_columns": expected["numbers"]}
        return columns | {"separate_texts": len(expected["text"]) > 1}
    # The reader matches the names, so the estimator need not ask for them.
    names = vars(estimator).pop("feature_names_in_", None)
    layout = {} if names is None else {"text_columns": [], "number_columns": names.tolist()}
    if hasattr(estimator, "n_features_in_"):
        layout["n_features"] = int(estimator.n_features_in_)
    return layout


def refuse_gaps(data: io.Dataset) -> None:
    """Name the place of a missing number, which a model of plain matrices cannot take."""
    if hasattr(data.X, "shape") and np.isnan(data.X.sum()):
        entries = sp.coo_matrix(data.X)
        column = entries.col[np.isnan(entries.data).argmax()]
        raise ValueError(
            f"{listing([data.feature_names[column]])} has a missing value, which this model cannot "
            "take. Fill it in."
        )
