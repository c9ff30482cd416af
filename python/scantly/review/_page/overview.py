"""The labels side by side, and the changes that are made to a label as a whole."""

from collections import Counter

import numpy as np

from scantly._evidence.rules import in_words
from scantly._support.wording import excerpt
from scantly._workflow.records import Record
from scantly.review._changes import Move, Repeal, Rule, Split
from scantly.review._page.column import Column
from scantly.review._page.desk import Desk, require_strings


def overview(desk: Desk, column: int = 0) -> Record:
    answers, lookout = desk.column(column).answers, desk.column(column).lookout
    lookout.refresh()
    with desk.lock:
        is_behind, outlook = lookout.is_behind, lookout.now(desk.revision)
        known, descriptions = answers.known(), answers.descriptions
        ours = {(rule.label, in_words(rule._asdict())): rule for rule in answers.rules}
        said = Counter(answers.uses)
        if answers.task.exclusive:
            said.subtract(label for split in answers.again.values() for label in split)
    counts, figures = Counter[object](), outlook.figures
    sizes = np.bincount(outlook.codes, minlength=len(outlook.sets)).tolist()
    for own, size in zip(outlook.sets, sizes, strict=True):
        if answers.task.is_settled(own):
            counts.update(dict.fromkeys(own, size))
    labels = [
        {"label": label, "description": descriptions.get(label), "n_rows": counts[label]}
        | {"n_said": said[label], "share": counts[label] / len(outlook.codes)}
        | figures.labels.get(str(label), {})
        for label in sorted(known, key=lambda label: -counts[label])
    ]
    rules = [rule | {"ours": ours.get((rule["label"], rule["rule"]))} for rule in figures.rules]
    return {"labels": labels, "rules": rules, "n_tested": figures.n_tested, "is_behind": is_behind}


def rename(column: Column, old: str, new: str) -> Move:
    require_strings(old, new)
    return Move((column.review._renaming(old, new),))


def split(column: Column, old: str, new: str) -> Move:
    require_strings(old, new)
    if column.review._renaming(old, new).merges:
        raise ValueError(f"{excerpt(new)} is in use. Give the new part a name of its own.")
    return Move((Split(old, new),))


def repeal(column: Column, label: str, contains: str) -> Move:
    if Rule(label, contains) not in column.answers.rules:
        raise ValueError("This review has no such rule.")
    return Move((Repeal(label, contains),))
