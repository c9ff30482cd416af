"""What is known about each row: the labels that it came with, and the answers on top of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from scantly._ensemble.task import Task
from scantly._workflow.labelling import relabelling
from scantly.review._changes import Change, Label, Move, Rename, Repeal, Rule, Split, Step, Theme

_NONE = frozenset[Label]()
# What a step changes in place. The other members are only ever replaced.
_MUTABLE = ("verdicts", "skipped", "uses", "again")
_REPLACED = ("given", "_refused", "declared", "descriptions", "renames", "rules", "themes")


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
        descriptions: Mapping[Label, str] | None = None,
    ) -> None:
        """Rows came with `given` and `refused` labels. `declared` ones exist without a row."""
        self.given, self._refused = given, refused
        self.declared, self.task = declared, task
        self.descriptions = descriptions or {}
        self.moves: list[Move] = []
        self.verdicts: dict[int, Verdict] = {}
        self.skipped: Counter[int] = Counter()
        self.read: Counter[int] = Counter()
        self.again: dict[int, Split] = {}
        """The rows that a split has put in doubt, until they are answered or skipped."""
        self.renames: tuple[Rename, ...] = ()
        self.rules: tuple[Rule, ...] = ()
        self.themes: Mapping[str, Label | None] = {}
        self.uses = Counter(label for labels in given for label in labels)
        self.n_labelled = sum(map(bool, given))
        self._replaced: list[list[Any]] = []

    def copy(self) -> Self:
        twin = copy(self)
        for name in (*_MUTABLE, "moves", "read", "_replaced"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    @property
    def steps(self) -> list[Step]:
        return [step for move in self.moves for step in move.steps]

    @property
    def n_answers(self) -> int:
        """An answer that covers many rows counts once."""
        return len(self.read)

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
        """In the order of their first use, which a new name does not change."""
        return list(dict.fromkeys([*self.declared, *+self.uses, *(r.label for r in self.rules)]))

    def renamed(self, label: Label, since: int = 0) -> Label:
        """What the label is called now, if it had this name after `since` renames."""
        for old, new, _ in self.renames[since:]:
            label = new if label == old else label
        return label

    def take(self, move: Move) -> None:
        self.moves.append(move)
        self.read.update(move.read)
        self._replaced.append(list(map(self._apply, move.changes)))

    def take_back(self) -> Move:
        move = self.moves.pop()
        self.read -= Counter(move.read)
        for change, before in zip(move.changes[::-1], self._replaced.pop()[::-1], strict=True):
            if not isinstance(change, Step):
                vars(self).update(before | {name: before[name].copy() for name in _MUTABLE})
                continue
            verdict, split = before
            if split:
                self.again[change.row] = split
            if change.skipped:
                self.skipped[change.row] -= 1
            else:
                self._set(change.row, verdict)
        return move

    def _apply(self, change: Change) -> Any:
        """Returns what it takes to put things back."""
        if isinstance(change, Step):
            return self._step(change)
        before = {name: getattr(self, name) for name in _REPLACED}
        before |= {name: getattr(self, name).copy() for name in _MUTABLE}
        match change:
            case Rename():
                self._rename(change)
            case Split():
                self._split(change)
            case Rule():
                self.rules = (*self.rules, change)
            case Repeal():
                self.rules = tuple(rule for rule in self.rules if rule != Rule(*change))
            case Theme(theme, label):
                # Its first label is the one that it is known by.
                self.themes = {**self.themes, theme: self.themes.get(theme) or label}
        return before

    def _step(self, step: Step) -> tuple[Verdict | None, Split | None]:
        before = self.verdicts.get(step.row), self.again.pop(step.row, None)
        if step.skipped:
            self.skipped[step.row] += 1
            return before
        labels, rejected = self.of(step.row)
        kept = [label for label in labels if label not in step.reject]
        rejected = rejected.union(step.reject).difference(step.accept)
        self._set(step.row, Verdict(self.task.accepted(kept, step.accept), rejected))
        return before

    def _set(self, row: int, verdict: Verdict | None) -> None:
        before = self.of(row).labels
        if verdict is None:
            self.verdicts.pop(row, None)
        else:
            self.verdicts[row] = verdict
        after = self.of(row).labels
        self.uses.subtract(before)
        self.uses.update(after)
        self.n_labelled += bool(after) - bool(before)

    def _rename(self, change: Rename) -> None:
        old, new, merges = change

        def now(label: Any) -> Any:
            return new if label == old else label

        # A merged label gives up its place, and one that is only renamed keeps it.
        places = [now(label) for label in self.uses if label != old or new not in self.uses]
        self._relabel(
            lambda labels: relabelling.renamed(labels, old, new),
            lambda rejected: relabelling.rejected_after_renaming(rejected, old, new, merges),
            places,
        )
        self.renames = (*self.renames, change)
        self.declared = relabelling.renamed(self.declared, old, new)
        self.descriptions = {
            now(label): self.descriptions.get(now(label)) or words
            for label, words in self.descriptions.items()
        }
        self.rules = tuple(Rule(now(label), contains) for label, contains in self.rules)
        self.themes = {theme: now(label) for theme, label in self.themes.items()}
        splits = {row: Split(*map(now, split)) for row, split in self.again.items()}
        self.again = {row: split for row, split in splits.items() if split.old != split.new}

    def _split(self, change: Split) -> None:
        old, new = change
        rows = (row for row in range(len(self.given)) if self.has_label(row))
        self.again |= {row: change for row in rows if old in self.of(row).labels}
        self._relabel(
            lambda labels: relabelling.split(labels, old, new) if self.task.exclusive else labels,
            lambda rejected: relabelling.split(rejected, old, new),
            [*self.uses, new],
        )
        # It exists from now on, though no row may have it yet.
        self.declared = list(dict.fromkeys([*self.known(), new]))

    def _relabel(
        self, labels: Callable[[Any], Any], rejected: Callable[[Any], Any], order: Iterable[Label]
    ) -> None:
        self.given = [own and tuple(labels(own)) for own in self.given]
        self._refused = {row: frozenset(rejected(own)) for row, own in self._refused.items()}
        self.verdicts = {
            row: Verdict(tuple(labels(own)), frozenset(rejected(wrong)))
            for row, (own, wrong) in self.verdicts.items()
        }
        self.uses = Counter(dict.fromkeys(order, 0))
        self.uses.update(label for own in self._own_labels() for label in own)

    def _own_labels(self) -> list[tuple[Label, ...]]:
        rows = list(self.given)
        for row, verdict in self.verdicts.items():
            rows[row] = verdict.labels
        return rows

    def labels(self) -> list[tuple[Label, ...]]:
        """Each row's labels. A row with only rejected classes has all the others as candidates."""
        rows, known = self._own_labels(), self.known()
        for row, (labels, rejected) in self.verdicts.items():
            if self.task.exclusive and not labels:
                rows[row] = tuple(label for label in known if label not in rejected)
        return rows

    def without(self, rows: Sequence[int]) -> "Answers":
        """For a fit: as if these rows had come with no labels, and had never been answered."""
        rest, hidden = self.copy(), set(rows)
        # Equal rows that one answer covered would give it away.
        for move in self.moves:
            if move.action == "equal" and not hidden.isdisjoint(move.read):
                hidden.update(step.row for step in move.steps)
        rest.given = given = list(self.given)
        for row in hidden:
            rest._set(row, Verdict((), _NONE))
            given[row] = ()
            del rest.verdicts[row]
        return rest
