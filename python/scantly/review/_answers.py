"""What is known about each row: the labels that it came with, and the answers on top of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

from scantly._ensemble.task import Task

Label = str | int | float

_NONE = frozenset[Label]()


class Step(NamedTuple):
    """One answer or one skip, which is what `undo` takes back."""

    row: int
    accept: tuple[Label, ...] = ()
    reject: tuple[Label, ...] = ()
    skipped: bool = False


class Verdict(NamedTuple):
    """A row after all its answers. Several classes are candidates."""

    labels: tuple[Label, ...]
    rejected: frozenset[Label]


class Answers:
    def __init__(
        self,
        given: Sequence[tuple[Label, ...]],
        refused: Mapping[int, frozenset[Label]],
        declared: Sequence[Label],
        task: Task,
    ) -> None:
        """Rows came with `given` and `refused` labels. `declared` ones exist without a row."""
        self.given, self._refused = given, refused
        self.declared, self.task = declared, task
        self.steps: list[Step] = []
        self.verdicts: dict[int, Verdict] = {}
        self.skipped: Counter[int] = Counter()
        self.uses = Counter(label for labels in given for label in labels)
        self.n_labelled = sum(map(bool, given))
        self._replaced: list[Verdict | None] = []

    def copy(self) -> Self:
        twin = copy(self)
        for name in ("steps", "verdicts", "skipped", "uses", "_replaced"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def of(self, row: int) -> Verdict:
        return self.verdicts.get(row) or Verdict(self.given[row], self._refused.get(row, _NONE))

    def has_label(self, row: int) -> bool:
        return bool(self.verdicts[row].labels if row in self.verdicts else self.given[row])

    def is_done(self, row: int) -> bool:
        return row in self.verdicts or self.skipped.get(row, 0) > 0

    def is_open(self, row: int) -> bool:
        """Whether the row still lacks its tags, or its one class."""
        return not (self.task.is_settled(self.given[row]) or self.is_done(row))

    def known(self) -> list[Label]:
        return list(dict.fromkeys([*self.declared, *+self.uses]))

    def take(self, step: Step) -> None:
        self.steps.append(step)
        if step.skipped:
            self.skipped[step.row] += 1
            return
        labels, rejected = self.of(step.row)
        kept = [label for label in labels if label not in step.reject]
        self._replaced.append(self.verdicts.get(step.row))
        rejected = rejected.union(step.reject).difference(step.accept)
        self._set(step.row, Verdict(self.task.accepted(kept, step.accept), rejected))

    def take_back(self) -> Step:
        step = self.steps.pop()
        if step.skipped:
            self.skipped[step.row] -= 1
        else:
            self._set(step.row, self._replaced.pop())
        return step

    def _set(self, row: int, verdict: Verdict | None) -> None:
        before = self.of(row).labels
        if verdict is None:
            del self.verdicts[row]
        else:
            self.verdicts[row] = verdict
        after = self.of(row).labels
        self.uses.subtract(before)
        self.uses.update(after)
        self.n_labelled += bool(after) - bool(before)

    def labels(self) -> list[tuple[Label, ...]]:
        """Each row's labels. A row with only rejected classes has all the others as candidates."""
        rows, known = list(self.given), self.known()
        for row, (labels, rejected) in self.verdicts.items():
            if self.task.exclusive and not labels:
                labels = tuple(label for label in known if label not in rejected)
            rows[row] = labels
        return rows

    def without(self, rows: Sequence[int]) -> "Answers":
        """As if these rows had come with no labels, and had never been answered."""
        hidden = set(rows)
        given = [() if row in hidden else labels for row, labels in enumerate(self.given)]
        rest = Answers(given, self._refused, self.declared, self.task)
        for step in self.steps:
            if step.row not in hidden:
                rest.take(step)
        return rest
