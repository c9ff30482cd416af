"""The one record of people's labels for a column."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from scantly._workflow.labelling import relabelling
from scantly._workflow.rows import with_tags
from scantly.io import Dataset
from scantly.io._ours import Origin


@dataclass
class Labelling:
    """For each row, what people said of it. The model's own suggestions are never among it."""

    is_exclusive: bool
    """Whether a row has one class, so that several labels are candidates for it."""
    given: list[list[str]]
    """The label column."""
    labels: list[list[str]]
    rejected: list[list[str]]
    origins: list[Origin | None]
    """A row of tags that has an origin and no labels was found to have none."""
    overruled: dict[int, list[str]] = field(default_factory=dict)
    """Where two people disagree, the labels that gave way."""
    written: dict[int, Any] = field(default_factory=dict)
    """What an earlier copy suggested, on the rows where the model chose it."""
    rules: list[dict[str, str]] = field(default_factory=list)
    """Those that were made from searches in a review."""
    renames: list[tuple[str, str]] = field(default_factory=list)
    renamed: dict[int, list[str]] = field(default_factory=dict)
    """What the label column says, on the rows where a rename has outdated it."""

    typed_in: set[int] = field(default_factory=set)
    """The rows whose label column was filled in after the model had made a suggestion."""
    spot: list[int] = field(default_factory=list)
    """The rows that an earlier copy marks for the spot check."""
    new: set[int] = field(default_factory=set)
    """The rows that were added to that copy."""
    random: list[int] = field(default_factory=list)
    """The rows that a review asked about as random ones."""

    @classmethod
    def of(cls, data: Dataset, is_exclusive: bool) -> "Labelling":
        """The label column alone."""
        rows = zip(data.tags, data.rejected, strict=True)
        origins = [Origin.GIVEN if tags or (no and not is_exclusive) else None for tags, no in rows]
        return cls(is_exclusive, list(data.tags), list(data.tags), list(data.rejected), origins)

    def copy(self) -> "Labelling":
        twin = copy(self)
        for name in ("labels", "rejected", "origins", "overruled"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def replace(self, row: int, labels: Sequence[str], origin: Origin) -> None:
        """A later word on a row. It holds, and what it contradicts is kept for the flag."""
        self.labels[row], self.origins[row] = list(labels), origin
        self.rejected[row] = [name for name in self.rejected[row] if name not in labels]
        self.overruled.pop(row, None)
        self.overrule(row, self.given[row])

    def overrule(self, row: int, earlier: Sequence[str]) -> None:
        """Two words agree if they can be the same class, or if the later only adds tags."""
        later = set(self.labels[row])
        if self.given[row] and later == set(self.given[row]):
            # Putting a label in the label column too is how people settle a dispute.
            return
        agree = not later.isdisjoint(earlier) if self.is_exclusive else later.issuperset(earlier)
        if earlier and not agree:
            self.overruled.setdefault(row, list(earlier))

    def answer(self, row: int, accept: Sequence[str], reject: Collection[str]) -> None:
        """An answer in a review, which adds to a row's tags and takes the place of its class."""
        is_replaced = self.is_exclusive and accept
        kept = [] if is_replaced else [name for name in self.labels[row] if name not in reject]
        self.rejected[row] = list(dict.fromkeys([*self.rejected[row], *reject]))
        self.replace(row, list(dict.fromkeys([*kept, *accept])), Origin.ANSWERED)
        if self.is_exclusive and not self.labels[row]:
            # To rule out classes is not yet to say which one the row has.
            self.origins[row] = None

    def chosen(self, after_a_draw: bool) -> set[int]:
        """The rows that were labelled for being hard or wrong.

        `after_a_draw` leaves out a review's answers, which may have come before any spot check.
        """
        origins = {Origin.CORRECTED} if after_a_draw else {Origin.CORRECTED, Origin.ANSWERED}
        return self.typed_in.union(row for row, own in enumerate(self.origins) if own in origins)

    def has_rows_with_none(self) -> bool:
        return any(
            origin and not own for origin, own in zip(self.origins, self.labels, strict=True)
        )

    def change(self, event: Mapping[str, Any]) -> None:
        """What a review did to the labels as a whole, as its journal has it."""
        old, new = str(event.get("old")), str(event.get("new"))
        if event["event"] in ("rule", "repeal"):
            rule = {"label": str(event["label"]), "contains": event["contains"]}
            self.rules = [other for other in self.rules if other != rule]
            self.rules += [rule] if event["event"] == "rule" else []
        elif event["event"] == "rename":
            self._rename(old, new, bool(event.get("merges")))
        elif event["event"] == "split":
            self.rejected = [own and relabelling.split(own, old, new) for own in self.rejected]
            if self.is_exclusive:
                self._relabel(lambda labels: relabelling.split(labels, old, new))

    def _rename(self, old: str, new: str, merges: bool) -> None:
        self.renames = [*self.renames, (old, new)]
        self.renamed = {row: own for row, own in enumerate(self.given) if old in own} | self.renamed
        self.rules = [
            rule | {"label": new} if rule["label"] == old else rule for rule in self.rules
        ]
        self.rejected = [
            own and relabelling.rejected_after_renaming(own, old, new, merges)
            for own in self.rejected
        ]
        self._relabel(lambda labels: relabelling.renamed(labels, old, new))

    def follow_rename(self, row: int, labels: list[str]) -> None:
        """A copy says that the row's cell in the label column now stands for these labels."""
        self.renamed.setdefault(row, former := self.given[row])
        if len(former) == len(labels) == 1 and (former[0], labels[0]) not in self.renames:
            self.renames = [*self.renames, (former[0], labels[0])]
        self.given[row] = self.labels[row] = labels

    def _relabel(self, change: Callable[[list[str]], list[str]]) -> None:
        self.given = [own and change(own) for own in self.given]
        self.labels = [own and change(own) for own in self.labels]
        # A merge settles a dispute between its two labels.
        disputed, self.overruled = self.overruled, {}
        for row, earlier in disputed.items():
            self.overrule(row, change(earlier))

    def names(self) -> list[str]:
        return list(dict.fromkeys(chain(*self.labels)))

    def counts(self) -> Counter[Origin]:
        return Counter(filter(None, self.origins))

    def on(self, data: Dataset) -> Dataset:
        """The rows with these labels in place of their own."""
        names = self.names()
        rows = zip(self.labels, self.rejected, self.origins, strict=True)
        rejected = [
            list(dict.fromkeys([*wrong, *names])) if origin and not labels else wrong
            for labels, wrong, origin in rows
        ]
        return with_tags(data, self.labels, rejected)
