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
    searched: dict[str, Any]
    """The columns that the rules name."""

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
        named = (find_column(rule.get("column", ""), cells) for rule in listed)
        return cls(listed, hints, path_separator, {name: cells[name] for name in named if name})

    @property
    def ruled(self) -> list[Label]:
        return [rule["label"] for rule in self.rules]

    def labels(self) -> list[Label]:
        guesses = Counter(name for rows in self.hints.values() for row in rows for name in row)
        usual = [name for name, count in guesses.items() if count >= _FEWEST_GUESSES]
        return self.ruled + usual

    def after(self, answers: Answers) -> "Told":
        """With the review's own rules, and under the names that the labels have now."""
        rules = [rule | {"label": answers.renamed(rule["label"])} for rule in self.rules]
        hints = {
            name: [list(map(answers.renamed, row)) for row in rows] if answers.renames else rows
            for name, rows in self.hints.items()
        }
        return self._replace(rules=rules + [rule._asdict() for rule in answers.rules], hints=hints)
