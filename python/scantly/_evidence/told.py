"""What one fit is told beside y: rules, hints and a tree, lined up with the labels."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, compress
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
from scantly._labels.tags import name_array, read_tags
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

    def __init__(self, model: Any, rows: Rows, cells: dict[str, Any], rejected: Any) -> None:
        self._model, self._rows, self._cells, self._rejected = model, rows, cells, rejected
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

        The labels are the vocabulary's, those `used` by y, and those of the rules and hints
        that people's labels do not speak against.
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
        added = [label for label in ruled if label not in known]
        if vocabulary is None:
            added += self._guessed(spelling, known + ruled)
        while True:
            self.tree, nodes, labels, cover = self._cover(known + added)
            lined = sp.csr_matrix(Y @ _rows_for([*meant.values()], nodes, cover) > 0, dtype=float)
            lined.sort_indices()
            if self.has_voters:
                self._hear(nodes, cover, ruled, lined, weights)
            heeded = self._heeded(added, ruled, labels) if added else []
            # A model needs a tag or two classes, even if nothing speaks for them.
            if heeded == added or len(self._cover(known + heeded)[2]) < (2 if exclusive else 1):
                return lined, Vocabulary(name_array(labels), listed)
            added = heeded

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
        rows = chain(*(guesses_of(cells, spelling.find, self._exclusive) for cells in columns))
        named = list(dict.fromkeys(chain.from_iterable(rows)))
        alike = (_of_kind(name, known or named) for name in named if spelling.find(name) is None)
        return list(dict.fromkeys(spelling.add(name) for name in alike if name is not None))

    def _heeded(self, added: list[Any], ruled: list[Any], labels: list[Any]) -> list[Any]:
        """Those of the `added` labels that a rule or a hint still speaks for."""
        assert self.testimony
        if self._rejected is not None:
            # The fit reads them again, and then names any mistake.
            with suppress(TypeError, ValueError):
                rejected = read_tags(self._rejected, len(self._rows)).onto(name_array(labels))[0]
                self.reject(rejected[:, : len(labels)])
        names = [*ruled, *[*self.testimony.voters.names, None] * len(self._hints)]
        wanted = set(compress(names, self._has_say() & (self.testimony.trust().weights > 0)))
        return [name for name in added if name in wanted]

    def _has_say(self) -> NDArray:
        """A mask of the voters: all the rules, and the hints that some row has."""
        assert self.testimony
        has_say = self.testimony.votes.getnnz(axis=0) > 0
        has_say[: len(self._rules)] = True
        return has_say

    def _cover(self, labels: list[Any]) -> tuple[Tree | None, list[Any], list[Any], Matrix]:
        """The tree, its nodes, the model's labels, and nodes × labels: those that each implies."""
        if not self._separator:
            nodes = self._nodes(labels)
            return None, nodes, nodes, sp.identity(len(nodes), format="csr")
        tree = Tree.of(labels, self._separator, self._exclusive)
        return tree, tree.nodes, tree.label_names, tree.implied(self._exclusive)

    def _hear(
        self, nodes: list[Any], cover: Matrix, ruled: list[Any], Y: Matrix, weights: NDArray
    ) -> None:
        if not nodes:
            raise ValueError("No row has a label, and the columns of hints name none.")
        # A vote for a tag is none for its ancestors, which follow from it later.
        cover = cover if self._exclusive else sp.identity(len(nodes), format="csr")
        reach = _rows_for([*ruled, *[*nodes, None] * len(self._hints)], nodes, cover)
        voters = Voters(self._rules, self._hints, nodes, reach, self._exclusive, self._separator)
        votes = voters.votes(self._rows, self._cells, Job(thread_count(self._model.n_jobs)))
        truth = sp.csr_matrix(Y.multiply(weights[:, None] > 0) > 0, dtype=float)
        if not (votes.nnz or truth.nnz or self._model.vocabulary is not None):
            raise ValueError("No row has a label, and no rule matches any. Correct the rules.")
        # What was rejected still counts against a rule whose label has been left out since.
        denied = (self.testimony.denied if self.testimony else 0 * votes)[:, : len(ruled)]
        denied.resize(votes.shape)
        self.testimony = Testimony(voters, votes, truth, denied)

    def reject(self, rejected: Matrix | None) -> None:
        """A rejected label counts against the voters that name it."""
        if self.testimony and rejected is not None:
            self.testimony = self.testimony.rejecting(rejected)

    @property
    def voted(self) -> NDArray:
        """The positions of the labels that a rule or a hint names."""
        if not self.testimony:
            return np.zeros(0, int)
        return np.unique(self.testimony.reach[self._has_say()].indices)

    def weigh(self, rows: NDArray, scores: NDArray, hashes: NDArray) -> None:
        """From the heads' held-out scores of some labelled `rows` of X. `hashes` are of all."""
        if not (testimony := self.testimony):
            return
        features = self._model._columns_in_.kind_of
        aside = self._hints + [c for c in self._rules.columns if not find_column(c, features)]
        voted = np.flatnonzero(testimony.votes[rows].getnnz(axis=1))[: self.most_rows]
        rows, scores = rows[voted], scores[voted]
        self.evidence = weigh(testimony, aside, rows, scores)
        self._parts, self._without = hashes % _PARTS, []
        for part in range(_PARTS if testimony.truth.nnz else 0):
            others, shown = self._parts[rows] != part, testimony.hiding(self._parts == part)
            self._without.append(weigh(shown, aside, rows[others], scores[others]))

    @property
    def most_rows(self) -> int:
        return max(100, _MOST_SCORES // self.testimony.reach.shape[1]) if self.testimony else 0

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
