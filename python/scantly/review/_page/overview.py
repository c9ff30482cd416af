"""The labels side by side, and the changes that are made to a label as a whole."""

from collections import Counter

import numpy as np

from scantly._evidence.rules import in_words
from scantly._support.wording import excerpt
from scantly._workflow.records import Record
from scantly.review._changes import Move, Repeal, Rule, Split
from scantly.review._page.desk import Desk, require_strings
from scantly.review._page.outlook import Lookout


class Overview:
    def __init__(self, desk: Desk, lookouts: list[Lookout]) -> None:
        self._desk, self._lookouts = desk, lookouts

    def overview(self, column: int = 0) -> Record:
        desk, answers = self._desk, self._desk.column(column).answers
        lookout = self._lookouts[column]
        lookout.refresh()
        with desk.lock:
            is_behind, outlook = lookout.is_behind, lookout.now(desk.revision)
            known, descriptions = answers.known(), answers.descriptions
            ours = {(rule.label, in_words(rule._asdict())): rule for rule in answers.rules}
            said = Counter(answers.uses)
            doubted = Counter(label for split in answers.again.values() for label in split)
        counts = Counter[object]()
        sizes = np.bincount(outlook.codes, minlength=len(outlook.sets)).tolist()
        for own, size in zip(outlook.sets, sizes, strict=True):
            if answers.task.is_settled(own):
                counts.update(dict.fromkeys(own, size))
        labels = [
            {"label": label, "description": descriptions.get(label), "n_rows": counts[label]}
            | {"n_said": said[label] - answers.task.exclusive * doubted[label]}
            | {"share": counts[label] / len(outlook.codes)}
            | outlook.figures.labels.get(str(label), {})
            for label in sorted(known, key=lambda label: -counts[label])
        ]
        return {
            "labels": labels,
            "rules": [
                rule | {"ours": ours.get((rule["label"], rule["rule"]))}
                for rule in outlook.figures.rules
            ],
            "n_tested": outlook.figures.n_tested,
            "is_behind": is_behind,
        }

    def rename(self, revision: int, column: int, old: str, new: str) -> Record:
        require_strings(old, new)
        desk = self._desk
        with desk.changing(revision):
            own = desk.column(column)
            desk.take({own: Move((own.review._renaming(old, new),))})
            desk.start_afresh()
        return desk.state()

    def repeal(self, revision: int, column: int, label: str, contains: str) -> Record:
        desk = self._desk
        with desk.changing(revision):
            own = desk.column(column)
            if Rule(label, contains) not in own.answers.rules:
                raise ValueError("This review has no such rule.")
            desk.take({own: Move((Repeal(label, contains),))})
            desk.start_afresh()
        return desk.state()

    def split(self, revision: int, column: int, old: str, new: str) -> Record:
        require_strings(old, new)
        desk = self._desk
        with desk.changing(revision):
            own = desk.column(column)
            split = Split(*own.review._check_pair(old, new))
            if new in own.answers.known():
                raise ValueError(f"{excerpt(new)} is in use. Give the new part a name of its own.")
            desk.take({own: Move((split,))})
            desk.start_afresh()
        return desk.state()
