"""How labels are read, measured, decided and doubted. Code above the front doors asks a task."""

from collections.abc import Collection, Sequence
from typing import Any

from numpy.typing import NDArray

from scantly._ensemble.fitting import Given, Workers
from scantly._tagging import Chosen

Labels = Sequence[Collection[Any]]
"""Each row's labels, which for classes are its candidates."""
Marks = dict[str, tuple[Any, Any]]
"""For each figure, the rows' values and their weights in its mean."""


class Task:
    name: str
    noun: str
    plural: str
    exclusive: bool
    """Whether only one of a row's labels can be true."""
    estimator: Any
    """The front door."""
    measure: str
    """The figure that says how often the best label is right."""
    fewest_labels: int
    """With fewer distinct labels there is nothing to learn."""
    sure: float
    """Below this chance, a row's best label is unsure."""
    doubted: float
    """From this chance of being wrong, a given label is worth a look."""
    reading: dict[str, Any]
    """The arguments of `io.read` that the labels need."""

    def is_settled(self, labels: Collection[Any]) -> bool:
        """Whether a row with these labels needs no suggestion."""
        return len(labels) == 1 if self.exclusive else bool(labels)

    def accepted(self, kept: Sequence[Any], accept: Sequence[Any]) -> tuple[Any, ...]:
        """A row's labels once a person has accepted some."""
        return tuple(dict.fromkeys(accept if self.exclusive and accept else [*kept, *accept]))

    def confidence(self, chances: Collection[float]) -> float:
        """The chance that the class is among those chosen, or the mean chance of chosen tags."""
        return sum(chances) / (1 if self.exclusive else len(chances))

    def as_y(self, labels: Labels) -> list[Any]:
        raise NotImplementedError

    def fit_arguments(self, labels: Labels, rejected: Labels, seen: Sequence[bool]) -> Any:
        """Those of `fit` after X. `seen` marks the rows that a person has looked at."""
        return {"y": self.as_y(labels), "rejected": rejected if any(rejected) else None}

    def fit(self, model: Any, X: Any, y: Any, workers: Workers, **arguments: Any) -> Any:
        """`model.fit`, with the same result, while `workers` do what they can."""
        return model._fit(X, Given(y, workers=workers, **arguments))

    def choose(self, model: Any, X: Any, top_k: int | None, threshold: Any) -> Chosen:
        """What `predict` gives, unless `top_k` or `threshold` takes the place of its settings."""
        raise NotImplementedError

    def mark(self, chosen: Collection[Any], true: Collection[Any]) -> float:
        """How right one row's prediction is, from 0 to 1."""
        raise NotImplementedError

    def marks(self, truth: Labels, chosen: Labels, best: Sequence[Sequence[Any]]) -> Marks:
        """From the rows' true labels, their predicted ones and their best five."""
        raise NotImplementedError

    def sureness(self, second: NDArray, best: NDArray) -> NDArray:
        """From each row's two highest scores."""
        raise NotImplementedError

    def head_shares(self, model: Any) -> dict[str, float]:
        """How much the model heeds each of its heads, out of 1."""
        raise NotImplementedError

    def head_in_words(self, name: str) -> str:
        """What a reader is told of this head's part in an explanation, if anything."""
        return ""
