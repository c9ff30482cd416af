"""A job's vocabulary, rules and hints: what they read, and the label column that each is about."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from scantly._evidence.aside import find_column
from scantly._evidence.rules import Rules, place_of
from scantly._evidence.tree import Spelling, levels_of
from scantly._evidence.voters import guesses_of, renamed_guesses
from scantly._support.wording import excerpt, listing
from scantly._workflow.paths import separator_of
from scantly._workflow.records import Record
from scantly.io import Dataset

Settings = dict[str, Any]
"""The arguments of an estimator. A vocabulary is a dict, and the rules are a list."""


def reading_for(reading: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The arguments of `io.read` that also keep the cells that rules and hints need."""
    wanted = {
        "hint_columns": settings.get("hint_columns"),
        "rule_columns": Rules.of(settings.get("rules")).columns,
    }
    return reading | {option: names for option, names in wanted.items() if names}


def ruled_labels(settings: Settings) -> list[str]:
    return [str(rule["label"]) for rule in settings.get("rules") or ()]


def needs_labels(settings: Settings) -> bool:
    """Whether there is nothing else to learn from."""
    return not any(map(settings.get, ("vocabulary", "rules", "hint_columns")))


def hints_read(settings: Settings, data: Dataset) -> list[str]:
    """The hint columns, under the names that the reader found."""
    wanted = settings.get("hint_columns") or []
    own = [found for name in wanted if (found := find_column(name, data.aside))]
    return own if len(own) == len(wanted) else data.layout.get("hint_columns") or wanted


def cells_for(
    data: Dataset,
    rules: Sequence[Record],
    renames: Mapping[str, str],
    labels: Sequence[str],
    exclusive: bool,
) -> dict[str, Any]:
    """The cells that rules and hints read. Hints follow the `renames` that led to the `labels`."""
    for rule in rules:
        if "column" in rule and not find_column(rule["column"], data.aside):
            has = f"has only {listing(own)}" if (own := data.layout.get("columns")) else "has none"
            raise ValueError(
                f"{place_of(rule)} reads the column {excerpt(rule['column'])}, but the data {has}."
            )
    if not renames:
        return data.aside
    names = [*renames, *labels]
    spelling = Spelling(names, separator_of(names, exclusive))
    return data.aside | {
        name: renamed_guesses(data.aside[name], renames, spelling, exclusive)
        for name in data.aside.keys() & data.layout.get("hint_columns", ())
    }


def renamed(settings: Settings, renames: Mapping[str, str]) -> Settings:
    """With the labels under the names that a review has given them."""
    listed, rules = settings.get("vocabulary") or {}, settings.get("rules") or []
    vocabulary = {renames.get(name, name): words for name, words in listed.items()}
    rules = [rule | {"label": renames.get(rule["label"], rule["label"])} for rule in rules]
    return settings | {"vocabulary": vocabulary or None, "rules": rules or None}


def share_out(
    settings: Settings, labels: Sequence[set[str]], data: Dataset, place: int
) -> Settings:
    """For the model at `place`, of several that have these `labels`.

    One vocabulary may list the labels of all. An unused one goes to an empty column.
    """
    listed = settings.get("vocabulary") or {}
    users = {
        name: [at for at, own in enumerate(labels) if own & {name, *levels_of(name, ">")}]
        for name in listed
    }
    takes_unused = not labels[place] or (all(labels) and {*chain(*users.values())} == {place})
    names = [name for name, own in users.items() if place in own or (takes_unused and not own)]
    labels = [
        own | {last for name in users if at in users[name] for last in levels_of(name, ">")}
        for at, own in enumerate(labels)
    ]
    vocabulary = {name: listed[name] for name in names}
    return settings | {"vocabulary": vocabulary or None} | _voters(settings, labels, data, place)


def _voters(
    settings: Settings, labels: Sequence[Collection[str]], data: Dataset, place: int
) -> Settings:
    """A rule goes where its label is, and a column of hints where most of its guesses are."""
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
    for name in hints_read(settings, data):
        rows = guesses_of(data.aside[name], lambda guess: owners(guess) or None, exclusive=False)
        votes = Counter(at for row in rows for guess in row for at in owners(guess))
        hints += [name] if [*dict(votes.most_common()), *empty, 0][0] == place else []
    return {"rules": rules or None, "hint_columns": hints or None}
