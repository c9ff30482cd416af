"""A set of rules, and the rows that each matches."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from scantly._core import text
from scantly._modelfile.schema import Record
from scantly._support.frames import as_cells, column_names
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly.io._rules import checked_rule, read_rules

_MOST_SHOWN = 40


@dataclass(frozen=True)
class Rules(Record, stored_as="rules"):
    rules: list[dict[str, Any]]
    """As `io.read_rules` gives them."""

    @classmethod
    def of(cls, rules: Any) -> "Rules":
        """From an estimator's argument."""
        if isinstance(rules, str | os.PathLike):
            return cls(read_rules(rules))
        if (names := column_names(rules)) is not None:
            rules = {name: as_cells(rules[name]) for name in names}
        if isinstance(rules, Mapping) and all(map(np.ndim, rules.values())):
            rules = [
                dict(zip(rules, row, strict=True)) for row in zip(*rules.values(), strict=True)
            ]
        listed = [] if rules is None else list(rules) if isinstance(rules, Iterable) else [rules]
        return cls([_checked(rule, at) for at, rule in enumerate(listed)])

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(rule["column"] for rule in self.rules if "column" in rule))

    def matches(self, texts: list[list[str]], cells: Mapping[str, list[str]], job: Job) -> Matrix:
        """Rows × rules. A rule that names no column among `cells` looks in each of `texts`."""
        n_rows, found = len([*texts, *cells.values()][0]), [np.zeros((2, 0), int)]
        for column in (None, *self.columns):
            own = [at for at, rule in enumerate(self.rules) if rule.get("column") == column]
            patterns = [_pattern(self.rules[at]) for at in own]
            for searched in texts if column is None else [cells[column]]:
                rows, places = text.matches(searched, patterns, job).reshape(-1, 2).T
                found.append(np.array([rows, np.array(own, int)[places]]))
        rows, rules = np.hstack(found)
        matrix = sp.csr_matrix((np.ones(len(rows)), (rows, rules)), (n_rows, len(self)))
        return matrix.astype(bool).astype(np.float64)

    def exceptions(self) -> Matrix:
        """Rules × rules: where "UBER EATS" is a case of "UBER" with another label."""
        phrases = [" ".join(rule.get("contains", "").casefold().split()) for rule in self.rules]
        pairs = [
            (narrow, wide)
            for wide, part in enumerate(phrases)
            for narrow, whole in enumerate(phrases if part else ())
            if part in whole and part != whole
            if self.rules[narrow]["label"] != self.rules[wide]["label"]
            if self.rules[narrow].get("column") == self.rules[wide].get("column")
        ]
        places = np.array(pairs, int).reshape(-1, 2).T
        return sp.csr_matrix((np.ones(len(pairs)), tuple(places)), (len(self), len(self)))

    def _check_state(self) -> None:
        for rule in self.rules:
            if checked_rule(rule) != {key: rule[key] for key in rule if key != "line"}:
                raise ValueError("a rule is malformed")


def in_words(rule: Mapping[str, Any]) -> str:
    verb, sought = (
        ("matches", rule["pattern"]) if "pattern" in rule else ("contains", rule["contains"])
    )
    # As it was typed, with no backslash doubled.
    shown = sought if len(sought) <= _MOST_SHOWN else f"{sought[:_MOST_SHOWN]}..."
    return f"{rule.get('column', '')} {verb} '{shown}'".lstrip()


def place_of(rule: Mapping[str, Any]) -> str:
    return f"The rule on line {rule['line']}" if rule.get("line") else f"The rule {in_words(rule)}"


def _checked(rule: Any, at: int) -> dict[str, Any]:
    if not isinstance(rule, Mapping):
        raise TypeError(
            "rules must be a file, a frame, or a list of dicts such as "
            f"{{'label': 'transport', 'contains': 'UBER'}}, but it holds {rule!r:.60}."
        )
    try:
        kept = checked_rule(rule)
    except ValueError as error:
        raise ValueError(f"In row {at} of rules, {error}.") from None
    if isinstance(kept["label"], np.generic):
        kept["label"] = kept["label"].item()
    return kept | ({"line": rule["line"]} if isinstance(rule.get("line"), int) else {})


def _pattern(rule: Mapping[str, Any]) -> str:
    if "pattern" in rule:
        return str(rule["pattern"])
    # Texts differ unseen in their spaces, and in how accents are put together.
    forms = {unicodedata.normalize(form, rule["contains"]) for form in ("NFC", "NFD")}
    return "|".join(r"\s+".join(map(re.escape, re.split(r"\s+", form))) for form in sorted(forms))
