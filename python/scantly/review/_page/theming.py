"""Themes on the page. Only the examples that a person ticks become labels."""

from threading import Lock

import numpy as np

from scantly._features.block import Rows
from scantly._support.validation import check_choice, check_count
from scantly._themes import Theme, find_themes, short_names
from scantly._workflow.labelling.finding import content_of
from scantly._workflow.records import Record
from scantly.io._ours import Flag
from scantly.review import _changes
from scantly.review._changes import Move
from scantly.review._page.column import Column
from scantly.review._page.desk import Desk, require_strings

_N_EXAMPLES, _LONGEST_EXAMPLE, _MOST_THEMES = 9, 400, 100
_N_PARTS, _MOST_PART_ROWS = 4, 3000
# So many of the open rows are the least like any labelled one. These bound the work.
_FARTHEST_SHARE, _MOST_OPEN, _MOST_LABELLED = 0.2, 10_000, 3000


class Theming:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._lock = desk, Lock()
        # A list stays as it is while someone works through it.
        self._found: dict[tuple[int, str, int | None], list[Theme]] = {}

    def themes(
        self, column: int = 0, among: str = "all", n: int | None = None, afresh: bool = False
    ) -> list[Record]:
        """Among "all" the rows, or those that are "unfitting" for any label so far."""
        check_choice("among", among, ("all", "unfitting"))
        n = None if n is None else min(check_count("n", n), _MOST_THEMES)
        own, key = self._desk.column(column), (column if among == "unfitting" else 0, among, n)
        with self._lock:
            if afresh or key not in self._found:
                rows = range(len(own.answers.given)) if among == "all" else self._unfitting(own)
                self._found[key] = self._among(own, list(rows), n)
            found = self._found[key]
        with self._desk.lock:
            named = zip(found, short_names(found), strict=True)
            return [self._shown(own, theme, label) for theme, label in named]

    def theme(self, column: Column, theme: str, label: str | None, rows: list[int]) -> Move:
        """Give the ticked `rows` the label, or with None dismiss the theme."""
        require_strings(theme, "" if label is None else label)
        if label is not None and not rows:
            raise ValueError("Tick at least one example that belongs.")
        steps = [column.review._checked(row, [label], []) for row in rows]
        return Move((_changes.Theme(theme, label), *steps), action="theme")

    def parts(self, column: int, label: str) -> list[Record]:
        """The themes within one label, which show how it might be split."""
        own = self._desk.column(column)
        with self._desk.lock:
            rows = np.flatnonzero(own.lookout.now(self._desk.revision).has(label))
        sample = np.random.default_rng(0).permutation(rows)[:_MOST_PART_ROWS].tolist()
        found = self._among(own, sample, _N_PARTS) if len(sample) >= 2 * _N_PARTS else []
        return [
            {"name": theme.name, "label": short, "share": len(theme.rows) / len(sample)}
            for theme, short in zip(found, short_names(found), strict=True)
        ]

    def _among(self, column: Column, rows: list[int], n: int | None) -> list[Theme]:
        review = column.review
        if not (columns := review._rows.texts or review._rows.strings):
            return []
        texts, meaning = Rows.of(columns).joined(), review._space.meaning
        return find_themes(texts, rows, meaning, n, review._job, review._log.seed, _N_EXAMPLES)

    def _unfitting(self, column: Column) -> list[int]:
        """Those flagged so, those that a person found no label for, and those far from all."""
        with self._desk.lock:
            review, flags = column.review.copy(), column.lookout.now(self._desk.revision).flags
        answers, random = review._answers, np.random.default_rng(0)
        is_labelled = np.array(list(map(answers.has_label, range(len(flags)))))
        unlabelled = np.flatnonzero(~is_labelled)
        if not (is_labelled.any() and len(unlabelled)):
            return unlabelled.tolist()
        rows = random.permutation(unlabelled)[:_MOST_OPEN]
        labelled = random.permutation(np.flatnonzero(is_labelled))[:_MOST_LABELLED]
        order = np.argsort(-review._space.distances(rows, labelled), kind="stable")
        farthest = rows[order[: 1 + int(_FARTHEST_SHARE * len(rows))]]
        flagged = np.flatnonzero((flags == Flag.NO_CLASS) | (flags == Flag.NO_TAG))
        refused = [row for row, verdict in answers.verdicts.items() if not verdict.labels]
        return sorted({*farthest.tolist(), *flagged.tolist(), *refused})

    def _shown(self, column: Column, theme: Theme, label: str) -> Record:
        cells, answers = self._desk.cells, column.answers
        keys = column.review._log.finder.keys
        # By its most typical rows, since a journal holds none of their words.
        name = "".join(content_of(keys[row])[:8] for row in theme.examples[:2])
        examples = [
            cells.where(row)
            | {"text": cells.summary(row, _LONGEST_EXAMPLE), "labels": answers.of(row).labels}
            for row in theme.examples
        ]
        return {
            "id": name,
            "name": theme.name,
            "suggested": label,
            "n_rows": len(theme.rows),
            "examples": examples,
            "is_done": name in answers.themes,
            "label": answers.themes.get(name),
        }
