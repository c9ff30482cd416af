"""What one fit is told beside y: rules, hints and a tree, lined up with the labels."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._evidence.aside import find_column
from scantly._evidence.evidence import Evidence
from scantly._evidence.report import report
from scantly._evidence.rules import Rules, place_of
from scantly._evidence.tree import Spelling, Tree, lineage
from scantly._evidence.trust import Testimony
from scantly._evidence.voters import Voters, guesses_of
from scantly._evidence.weighing import weigh
from scantly._features.block import Rows
from scantly._labels.tags import name_array
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import Matrix
from scantly._support.wording import excerpt, listing

_PARTS = 5
# A few scales need no more held-out scores than this.
_MOST_SCORES = 500_000


def hint_names(hint_columns: Any) -> list[str]:
    one = isinstance(hint_columns, str) or not isinstance(hint_columns, Iterable)
    names = [] if hint_columns is None else [hint_columns] if one else list(hint_columns)
    if not all(isinstance(name, str | int) for name in names):
        raise TypeError(f"hint_columns must name columns of X, but it is {hint_columns!r:.60}.")
    return list(dict.fromkeys(map(str, names)))


class Told:
    """`line_up` comes first. `testimony` is then None unless there are rules or hints."""

    testimony: Testimony | None = None
    evidence: Evidence | None = None
    tree: Tree | None = None

    def __init__(self, model: Any, rows: Rows, cells: dict[str, Any]) -> None:
        self._model, self._rows, self._cells = model, rows, cells
        self._rules, self._hints = Rules.of(model.rules), hint_names(model.hint_columns)
        self._separator = separator = model.path_separator
        if not (separator is None or (isinstance(separator, str) and separator)):
            raise TypeError(f"path_separator must be a string such as ' > ', not {separator!r}.")
        for name in self._hints:
            if not find_column(name, cells):
                has = f"has only {listing(list(cells))}" if cells else "is no table"
                raise ValueError(f"hint_columns names {excerpt(name)}, but X {has}.")
        if any(find_column(name, model._columns_in_.kind_of) for name in self._hints):
            raise ValueError("X has no column to learn from beside those of hint_columns.")
        self.has_voters = bool(len(self._rules) or self._hints)

    def __bool__(self) -> bool:
        return self.has_voters or bool(self._separator)

    def line_up(
        self, Y: Matrix, names: NDArray, used: NDArray, weights: NDArray, exclusive: bool
    ) -> tuple[Matrix, Vocabulary]:
        """Y, whose columns are `names`, with a column for each label of the model; and those.

        The labels are the vocabulary's, those `used` by y, and those of the rules and hints.
        """
        self._exclusive, vocabulary = exclusive, self._model.vocabulary
        listed = {} if vocabulary is None else Vocabulary.of(vocabulary, used[:0]).descriptions
        listed = {self._path(label): text for label, text in listed.items()}
        nodes = self._nodes(listed)
        meant = dict(zip(names.tolist(), self._meant(names.tolist(), nodes), strict=True))
        known = [*listed, *map(meant.get, used.tolist())]
        if vocabulary is not None:
            # For its warning about the labels that it lacks.
            Vocabulary.of(nodes, name_array(dict.fromkeys(known)))
        spelling = Spelling(self._nodes(known), self._separator)
        ruled = [spelling.add(_like(rule, known)) for rule in self._rules.rules]
        known += ruled
        guessed = self._guessed(spelling, known) if vocabulary is None else []

        def lined_up(labels: list[Any]) -> tuple[Matrix, list[Any]]:
            nodes, labels, cover = self._cover(labels)
            lined = sp.csr_matrix(
                Y @ _rows_for(list(meant.values()), nodes, cover) > 0, dtype=float
            )
            if self.has_voters:
                self._hear(nodes, cover, ruled, lined.sorted_indices(), weights)
            return lined.sorted_indices(), labels

        lined, labels = lined_up(known + guessed)
        if guessed and len(heeded := self._heeded(guessed)) < len(guessed):
            lined, labels = lined_up(known + heeded)
        return lined, Vocabulary(name_array(labels), listed)

    def _path(self, label: Any) -> Any:
        return lineage(label, self._separator)[-1] if self._separator else label

    def _nodes(self, labels: Iterable[Any]) -> list[Any]:
        if self._separator:
            return Tree.of(labels, self._separator, self._exclusive).nodes
        return np.unique(name_array(labels)).tolist()

    def _meant(self, names: list[Any], listed: list[Any]) -> list[Any]:
        """A bare name is the vocabulary's one path that ends in it."""
        if not self._separator:
            return names
        spelling = Spelling(listed, self._separator)
        return [spelling.only(self._path(name)) or self._path(name) for name in names]

    def _guessed(self, spelling: Spelling, known: list[Any]) -> list[Any]:
        """The labels that only hints name."""
        columns = (self._cells[find_column(name, self._cells) or name] for name in self._hints)
        rows = (
            row for cells in columns for row in guesses_of(cells, spelling.find, self._exclusive)
        )
        named = dict.fromkeys(chain.from_iterable(rows))
        alike = (
            _of_kind(name, known or list(named)) for name in named if spelling.find(name) is None
        )
        return list(dict.fromkeys(spelling.add(name) for name in alike if name is not None))

    def _heeded(self, guessed: list[Any]) -> list[Any]:
        assert self.testimony
        names, weights = self._voters.names, self.testimony.trust().weights
        heard = (weights * self.testimony.votes.getnnz(axis=0))[len(self._rules) :]
        wanted = {names[at] for at in np.flatnonzero(heard) % (len(names) + 1)}
        return [name for name in guessed if name in wanted]

    def _cover(self, labels: list[Any]) -> tuple[list[Any], list[Any], Matrix]:
        """The nodes, the model's labels, and nodes × labels: those that each node implies."""
        if not self._separator:
            nodes = self._nodes(labels)
            return nodes, nodes, sp.identity(len(nodes), format="csr")
        self.tree = tree = Tree.of(labels, self._separator, self._exclusive)
        return tree.nodes, tree.label_names, tree.implied(self._exclusive)

    def _hear(
        self, nodes: list[Any], cover: Matrix, ruled: list[Any], Y: Matrix, weights: NDArray
    ) -> None:
        if not nodes:
            raise ValueError("No row has a label, and the columns of hints name none.")
        # A vote for a tag is none for its ancestors, which follow from it later.
        cover = cover if self._exclusive else sp.identity(len(nodes), format="csr")
        reach = _rows_for([*ruled, *[*nodes, None] * len(self._hints)], nodes, cover)
        self._voters = voters = Voters(
            self._rules, self._hints, nodes, reach, self._exclusive, self._separator
        )
        votes = voters.votes(self._rows, self._cells, Job(thread_count(self._model.n_jobs)))
        truth = sp.csr_matrix(Y.multiply(weights[:, None] > 0) > 0, dtype=float)
        if not (votes.nnz or truth.nnz or self._model.vocabulary is not None):
            raise ValueError("No row has a label, and no rule matches any. Correct the rules.")
        nothing = sp.csr_matrix(Y.shape)
        self.testimony = Testimony(votes, reach, voters.sources, truth, nothing, self._exclusive)

    def reject(self, rejected: Matrix | None) -> None:
        """A rejected label counts against the voters that name it."""
        if self.testimony and rejected is not None:
            self.testimony = replace(self.testimony, rejected=rejected)

    @property
    def voted(self) -> NDArray:
        """The positions of the labels that a rule or a hint names."""
        if not self.testimony:
            return np.zeros(0, int)
        has_say = self.testimony.votes.getnnz(axis=0) > 0
        has_say[: len(self._rules)] = True
        return np.unique(self.testimony.reach[has_say].indices)

    def weigh(self, rows: NDArray, scores: NDArray, hashes: NDArray) -> None:
        """From the heads' held-out scores of some labelled `rows` of X. `hashes` are of all."""
        if not (testimony := self.testimony):
            return
        features = self._model._columns_in_.kind_of
        aside = self._hints + [
            name for name in self._rules.columns if not find_column(name, features)
        ]
        voted = np.flatnonzero(testimony.votes[rows].getnnz(axis=1))[: self.most_rows]
        rows, scores = rows[voted], scores[voted]
        self.evidence = weigh(self._voters, aside, testimony, rows, scores)
        self._parts, self._without = hashes % _PARTS, []
        for part in range(_PARTS if testimony.truth.nnz else 0):
            others, shown = self._parts[rows] != part, testimony.hiding(self._parts == part)
            self._without.append(weigh(self._voters, aside, shown, rows[others], scores[others]))

    @property
    def most_rows(self) -> int:
        return max(100, _MOST_SCORES // self._voters.reach.shape[1]) if self.has_voters else 0

    def held_out(self, rows: NDArray, scores: NDArray) -> NDArray:
        """These rows' held-out scores with their votes, as weighed without their labels."""
        if not self.testimony:
            return scores
        scores = scores.copy()
        for part, evidence in enumerate(self._without):
            own = np.flatnonzero(self._parts[rows] == part)
            scores[own] = evidence.informed(scores[own], self.testimony.votes[rows[own]])
        return scores

    def informed(self, scores: NDArray) -> NDArray:
        """The scores of all the rows of X, with their votes."""
        if not (self.evidence and self.testimony):
            return scores
        return self.evidence.informed(scores, self.testimony.votes)

    def report(self) -> dict[str, Any]:
        if not (self.evidence and self.testimony):
            return {"rules": [], "hints": []}
        return report(self.evidence, self.testimony)


def _rows_for(names: list[Any], nodes: list[Any], cover: Matrix) -> Matrix:
    """The rows of `cover` for these names, and an empty one for a name that is no node."""
    places = {node: at for at, node in enumerate(nodes)}
    padded = sp.vstack([cover, sp.csr_matrix((1, cover.shape[1]))], "csr")
    return padded[np.array([places.get(name, len(nodes)) for name in names], int)].sorted_indices()


def _of_kind(name: Any, others: list[Any]) -> Any:
    """As a string if the other labels are strings, and else as a whole number, or None."""
    name = int(name) if isinstance(name, float) and name.is_integer() else name
    if any(isinstance(other, str) for other in others[:1]):
        return str(name)
    if isinstance(name, str):
        return int(name) if name.removeprefix("-").isdecimal() and len(name) < 19 else None
    return name if isinstance(name, int) else None


def _like(rule: dict[str, Any], known: list[Any]) -> Any:
    label = rule["label"].strip() if isinstance(rule["label"], str) else rule["label"]
    same = next((other for other in known if str(other).casefold() == str(label).casefold()), None)
    found = label if label in known else _of_kind(label, known or [label]) if same is None else same
    if found is None:
        raise ValueError(
            f"{place_of(rule)} has the label {label!r}, but the labels of y are numbers."
        )
    return found
