"""Labels that form a tree. A node is known by its path, since a name may recur."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core.labels import close
from scantly._labels.tags import ones_at
from scantly._modelfile.schema import Array, Record
from scantly._support.validation import Matrix
from scantly._support.wording import excerpt, listing


def levels_of(path: str, separator: str) -> list[str]:
    """Its names from the top down, however people spaced them."""
    names = map(str.strip, path.split(separator.strip() or separator))
    return list(filter(None, names)) or [path]


def lineage(path: Any, separator: str) -> list[str]:
    """The paths of its ancestors from the top down, and then its own."""
    if not isinstance(path, str):
        raise TypeError(f"With a path_separator, labels must be strings, but one is {path!r}.")
    names = levels_of(path, separator)
    return [separator.join(names[: depth + 1]) for depth in range(len(names))]


@dataclass(frozen=True)
class Tree(Record, stored_as="label tree"):
    """The tree of a model's labels.

    Attributes
    ----------
    separator : str
    nodes : list of str
        Every path, sorted, so that a parent comes before its children.
    parents : ndarray of shape (n_nodes,)
        Each node's parent as a position in `nodes`, or −1.
    labels : ndarray of shape (n_labels,)
        The node of each of ``classes_``. Classes are the leaves, and tags are all the nodes.
    """

    separator: str
    nodes: list[str]
    parents: Annotated[NDArray, Array("i", "nodes")]
    labels: Annotated[NDArray, Array("i", "labels")]

    @classmethod
    def of(cls, paths: Iterable[Any], separator: str, leaves_only: bool) -> "Tree":
        above: dict[str, str | None] = {}
        for path in paths:
            line = lineage(path, separator)
            above.update(zip(line, [None, *line], strict=False))
        nodes = sorted(above)
        places = {node: at for at, node in enumerate(nodes)}
        parents = np.array([places.get(above[node] or "", -1) for node in nodes], int)
        every = np.arange(len(nodes))
        labels = np.setdiff1d(every, parents) if leaves_only else every
        return cls(separator, nodes, parents, labels)

    @property
    def label_names(self) -> list[str]:
        return [self.nodes[at] for at in self.labels.tolist()]

    def ancestry(self) -> Matrix:
        """Nodes × nodes: each node's ancestors, and itself."""
        lines: dict[int, list[int]] = {-1: []}
        for node, parent in enumerate(self.parents.tolist()):
            lines[node] = [*lines[parent], node]
        offsets = np.cumsum(list(map(len, lines.values())))
        return ones_at(offsets, list(chain(*lines.values())), len(self.nodes))

    def implied(self, exclusive: bool) -> Matrix:
        """Nodes × labels: the classes that a node may be, or the tags that it brings with it."""
        return sp.csr_matrix(self.ancestry()[self.labels].T) if exclusive else self.ancestry()

    def leaves_under(self, name: str) -> set[str]:
        path = Spelling(self.nodes, self.separator).find(name)
        return {leaf for leaf in self.label_names if path in lineage(leaf, self.separator)}

    def closed(self, chances: NDArray) -> NDArray:
        """Of tags, with each one's chance raised in place to that of its likeliest descendant."""
        close(chances, self.parents.tolist())
        return chances

    def node_chances(self, chances: NDArray) -> NDArray:
        """Rows × nodes, from the result of `predict_proba`."""
        if len(self.labels) == len(self.nodes):
            return chances
        return np.minimum(chances @ self.ancestry()[self.labels], 1)

    def levels(self, labels: NDArray, chances: NDArray) -> list[list[tuple[str, float]]]:
        """For each row, the nodes from the top down to its best label, with their chances.

        The arguments are the first two results of `assess`. Classes that they lack count as 0.
        """
        offsets = np.arange(len(labels) + 1) * labels.shape[1]
        shape = (len(labels), len(self.labels))
        known = sp.csr_matrix((chances.ravel(), labels.ravel(), offsets), shape, copy=True)
        ancestry = self.ancestry()[self.labels].sorted_indices()
        best = labels[:, 0]
        if len(self.labels) < len(self.nodes):
            known = known @ ancestry
        elif len(labels):
            # A tag's ancestors are at least as likely, so the best path ends among equals.
            depths = ancestry.getnnz(axis=1)[labels] * (chances == chances[:, :1])
            best = labels[np.arange(len(labels)), depths.argmax(axis=1)]
        paths = ancestry[best]
        found = np.ravel(known[paths.nonzero()]).clip(max=1).tolist() if len(labels) else []
        pairs = list(zip([self.nodes[at] for at in paths.indices.tolist()], found, strict=True))
        return [pairs[start:stop] for start, stop in pairwise(paths.indptr)]

    def _check_state(self) -> None:
        every = np.arange(len(self.nodes))
        has_all = len(self.parents) == len(every)
        if not (has_all and ((self.parents >= -1) & (self.parents < every)).all()):
            raise ValueError("the tree of the labels has a cycle")
        if not (self.separator and np.isin(self.labels, every).all()):
            raise ValueError("the tree does not match the labels")


class Spelling:
    """Finds the label or node that a name means, whatever its case and spacing."""

    def __init__(self, known: Sequence[Any], separator: str | None = None) -> None:
        self._separator, self._exact = separator, set(known)
        self._known = {self._key(name): name for name in reversed(known)}
        self._ends: dict[str, list[Any]] = {}
        for name in known if separator else ():
            self._ends.setdefault(self._key(levels_of(name, separator or "")[-1]), []).append(name)

    def _key(self, name: Any) -> str:
        text = str(int(name) if isinstance(name, float) and name.is_integer() else name)
        text = lineage(text, self._separator)[-1] if self._separator else text
        return " ".join(text.casefold().split())

    def find(self, name: Any) -> Any:
        """None if it means none. A bare name means the one path that ends in it."""
        if isinstance(name, str) and name in self._exact:
            return name
        key = self._key(name)
        ends = self._ends.get(key, [])
        return self._known.get(key, ends[0] if len(ends) == 1 else None)

    def only(self, name: Any) -> Any:
        """As `find`, but a name that several paths end in is an error."""
        found, ends = self.find(name), self._ends.get(self._key(name), [])
        if found is None and ends:
            raise ValueError(
                f"The label {excerpt(name)} could be any of {listing(ends)}. Write its whole path."
            )
        return found

    def add(self, name: Any) -> Any:
        """What the name means, which is itself if it is new."""
        found = self.find(name)
        if found is None:
            found = lineage(name, self._separator)[-1] if self._separator else name
            self._known[self._key(name)] = found
        return found
