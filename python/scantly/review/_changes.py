"""What a person can do in a review. A move is what one undo takes back."""

from typing import Any, NamedTuple

Label = str | int | float


class Step(NamedTuple):
    """One answer or one skip."""

    row: int
    accept: tuple[Label, ...] = ()
    reject: tuple[Label, ...] = ()
    skipped: bool = False


class Rename(NamedTuple):
    """A label takes another name on every row."""

    old: Label
    new: Label
    merges: bool = False
    """Whether the name was already in use."""


class Split(NamedTuple):
    """Some of the rows with `old` belong to `new`, and nobody has said which."""

    old: Label
    new: Label


class Rule(NamedTuple):
    label: Label
    contains: str


class Repeal(NamedTuple):
    """That rule no longer holds."""

    label: Label
    contains: str


class Theme(NamedTuple):
    """A theme was given a label, or with None was dismissed."""

    theme: str
    label: Label | None = None


Change = Step | Rename | Split | Rule | Repeal | Theme
EVENTS: dict[str, Any] = {
    "rename": Rename,
    "split": Split,
    "rule": Rule,
    "repeal": Repeal,
    "theme": Theme,
}
"""The changes that are not about one row, by their names in a journal."""
NAMES = {kind: name for name, kind in EVENTS.items()}


class Move(NamedTuple):
    changes: tuple[Change, ...]
    id: int = 0
    """Later moves have higher ones. Those on one card share it, across their journals."""
    action: str = ""
    """Why there are several changes: "equal" rows, a "bulk" answer, or a "theme"."""
    random: bool = False
    """Whether the first change is to a row that was asked as a random one."""

    @property
    def steps(self) -> list[Step]:
        return [change for change in self.changes if isinstance(change, Step)]

    @property
    def read(self) -> list[int]:
        """The answered rows that count as an answer each. The others only followed them."""
        steps = self.steps if self.action == "theme" else self.steps[:1]
        return [step.row for step in steps if not step.skipped]
