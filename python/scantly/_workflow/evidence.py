"""A job's rules and hints: the columns that they read, and the label column that each is about."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from scantly._evidence.aside import find_column, with_aside
from scantly._evidence.rules import Rules, place_of
from scantly._evidence.tree import Spelling
from scantly._evidence.voters import guesses_of
from scantly._support.wording import excerpt, listing
from scantly._workflow.records import Record
from scantly.io import Dataset


def reading_for(reading: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `io.read` that also keep the cells that rules and hints need."""
    wanted = {
        "hint_columns": settings.get("hint_columns"),
        "rule_columns": Rules.of(settings.get("rules")).columns,
    }
    return reading | {option: names for option, names in wanted.items() if names}


def ruled_labels(settings: Mapping[str, Any]) -> list[str]:
    return [str(rule["label"]) for rule in settings.get("rules") or ()]


def needs_labels(settings: Mapping[str, Any]) -> bool:
    """Whether there is nothing else to learn from."""
    return not any(map(settings.get, ("vocabulary", "rules", "hint_columns")))


def as_read(settings: Mapping[str, Any], data: Dataset) -> dict[str, Any]:
    """With the hint columns under the names that the reader found."""
    wanted = settings.get("hint_columns") or ()
    own = [find_column(name, data.aside) for name in wanted]
    if wanted and not all(own):
        own = data.layout.get("hint_columns", wanted)
    return {**settings, "hint_columns": own} if wanted else dict(settings)


def with_cells(X: Any, data: Dataset, rules: Sequence[Record]) -> Any:
    """The features of `data`, and beside them the cells that rules and hints read."""
    for rule in rules:
        if "column" in rule and not find_column(rule["column"], data.aside):
            has = f"has only {listing(own)}" if (own := data.layout.get("columns")) else "has none"
            raise ValueError(
                f"{place_of(rule)} reads the column {excerpt(rule['column'])}, but the data {has}."
            )
    return with_aside(X, data.aside)


def share_out(
    settings: Mapping[str, Any], labels: Sequence[Collection[str]], data: Dataset, place: int
) -> dict[str, Any]:
    """The rules and hints of the label column at `place`, of several that have these `labels`."""
    spellings = [Spelling(sorted(own)) for own in labels]
    empty = [at for at, own in enumerate(labels) if not own]

    def owners(name: Any) -> list[int]:
        return [at for at, spelling in enumerate(spellings) if spelling.find(name) is not None]

    rules = []
    for rule in settings.get("rules") or ():
        if len(found := owners(rule["label"]) or empty) != 1:
            raise ValueError(
                f"{place_of(rule)} has the label {excerpt(rule['label'])}, which could belong to "
                "more than one of the label columns. Fill them in separate runs or, if the label "
                "is new, give it to one row."
            )
        rules += [rule] if found == [place] else []
    hints = []
    for name in as_read(settings, data).get("hint_columns") or ():
        rows = guesses_of(data.aside[name], lambda guess: owners(guess) or None, exclusive=False)
        votes = Counter(at for row in rows for guess in row for at in owners(guess))
        hints += [name] if [*dict(votes.most_common()), *empty, 0][0] == place else []
    return {**settings, "rules": rules or None, "hint_columns": hints or None}
