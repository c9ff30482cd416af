"""What a review is told besides people's labels: rules, hints and a tree."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from scantly._evidence.aside import find_column
from scantly._evidence.rules import Rules
from scantly._evidence.tree import Spelling
from scantly._evidence.voters import guesses_of
from scantly._support.wording import excerpt
from scantly.review._answers import Answers
from scantly.review._changes import Label

# A name that only one hint has is more likely a slip than a label.
_FEWEST_GUESSES = 2


class Told(NamedTuple):
    rules: list[dict[str, Any]]
    hints: dict[str, list[list[Label]]]
    """For each column, each row's guesses."""
    path_separator: str | None

    @classmethod
    def of(
        cls,
        rules: Any,
        hint_columns: Sequence[str],
        path_separator: str | None,
        cells: dict[str, Any],
        known: Sequence[Label],
        exclusive: bool,
    ) -> "Told":
        """Its labels are spelt as the `known` ones are."""
        spelling, hints = Spelling(known, path_separator), {}
        listed = [rule | {"label": spelling.add(rule["label"])} for rule in Rules.of(rules).rules]
        for name in hint_columns:
            if (found := find_column(name, cells)) is None:
                raise ValueError(f"hint_columns names {excerpt(name)}, but X has no such column.")
            rows = guesses_of(cells[found], spelling.find, exclusive)
            hints[found] = [list(map(spelling.add, row)) for row in rows]
        return cls(listed, hints, path_separator)

    def labels(self) -> list[Label]:
        guesses = Counter(name for rows in self.hints.values() for row in rows for name in row)
        usual = [name for name, count in guesses.items() if count >= _FEWEST_GUESSES]
        return [*(rule["label"] for rule in self.rules), *usual]

    def settings(self, answers: Answers) -> dict[str, Any]:
        """An estimator's arguments, with the review's own rules and its names for the labels."""
        rules = [rule | {"label": answers.renamed(rule["label"])} for rule in self.rules]
        rules += [rule._asdict() for rule in answers.rules]
        evidence = {"rules": rules or None, "hint_columns": list(self.hints) or None}
        return evidence | {"path_separator": self.path_separator}

    def cells(self, answers: Answers) -> dict[str, list[list[Label]]]:
        """The hints, under the names that their labels have now."""
        return {
            name: [list(map(answers.renamed, row)) for row in rows] if answers.renames else rows
            for name, rows in self.hints.items()
        }
