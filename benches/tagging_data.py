"""The public tagging data sets, split as the benchmarks use them."""

import gzip
import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

from common import DATA
from scantly import io


@dataclass(frozen=True)
class Split:
    """X holds counts or strings. Y is CSR, with a column for each of `names`."""

    X: Any
    Y: Any
    X_test: Any
    Y_test: Any
    names: list[str]

    def tfidf(self, min_df: int = 1) -> "Split":
        if isinstance(self.X, list):
            weighting = TfidfVectorizer(sublinear_tf=True, min_df=min_df)
        else:
            weighting = TfidfTransformer(sublinear_tf=True)
        X, X_test = weighting.fit_transform(self.X), weighting.transform(self.X_test)
        return replace(self, X=X.sorted_indices(), X_test=X_test.sorted_indices())

    def thinned(self) -> "Split":
        """Each training tag is dropped with probability one half."""
        Y = self.Y.sorted_indices()
        Y.data *= np.random.default_rng(0).random(Y.nnz) >= 0.5
        Y.eliminate_zeros()
        return replace(self, Y=Y)

    def few_rows(self, n_rows: int) -> "Split":
        rows = np.sort(np.random.default_rng(0).permutation(self.Y.shape[0])[:n_rows])
        return replace(self, X=take(self.X, rows), Y=self.Y[rows])

    def validation(self) -> "Split":
        """Four fifths of the training rows to train, and the other fifth in place of the test."""
        order = np.random.default_rng(0).permutation(self.Y.shape[0])
        held, rest = map(np.sort, np.split(order, [len(order) // 5]))
        X, X_held = take(self.X, rest), take(self.X, held)
        return Split(X, self.Y[rest], X_held, self.Y[held], self.names)


def take(X: Any, rows: np.ndarray) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


def _from_lists(X: Any, tags: list, X_test: Any, test_tags: list, least: int = 0) -> Split:
    counts = Counter(tag for row in tags for tag in row)
    names = sorted({tag for row in tags + test_tags for tag in row if counts[tag] >= least})
    known, binarizer = set(names), MultiLabelBinarizer(classes=names, sparse_output=True)
    Y, Y_test = (
        sp.csr_matrix(binarizer.fit_transform([known & set(row) for row in part]), dtype=float)
        for part in (tags, test_tags)
    )
    return Split(X, Y.sorted_indices(), X_test, Y_test.sorted_indices(), names)


def _from_rows(X: Any, Y: Any, is_test: np.ndarray, names: list[str]) -> Split:
    train, test, Y = (
        np.flatnonzero(~is_test),
        np.flatnonzero(is_test),
        sp.csr_matrix(Y, dtype=float),
    )
    return Split(take(X, train), Y[train], take(X, test), Y[test], names)


def _every_fifth(n_rows: int) -> np.ndarray:
    return np.arange(n_rows) % 5 == 4


def mulan(name: str) -> Split:
    """Bibtex, Enron or Delicious, in Mulan's split."""
    train, test = (io.read(DATA / name / f"{name}-{part}.arff") for part in ("train", "test"))
    X, Y, X_test, Y_test = (
        sp.csr_matrix(matrix, dtype=float) for matrix in (train.X, train.Y, test.X, test.Y)
    )
    return Split(X, Y, X_test, Y_test, list(train.tag_names))


def bookmarks() -> Split | None:
    """The paper's size, 20,000 random rows with a fifth to test, if the file has been supplied."""
    path = DATA / "bookmarks" / "bookmarks.arff"
    if not path.exists():
        return None
    data = io.read(path)
    rows = np.random.default_rng(0).permutation(data.Y.shape[0])[:20_000]
    X = sp.csr_matrix(data.X, dtype=float)[rows]
    return _from_rows(X, data.Y[rows], _every_fifth(len(rows)), list(data.tag_names))


def cooking() -> Split:
    data = io.read(DATA / "cooking" / "cooking.stackexchange.txt")
    texts, tags = list(data.X), list(data.tags)
    return _from_lists(texts[:12_404], tags[:12_404], texts[12_404:], tags[12_404:])


def citeulike() -> Split:
    """The tags used 50 times or more."""
    X, Y = (sp.load_npz(DATA / "citeulike" / f"{name}.npz").tocsr() for name in "XY")
    common = np.flatnonzero(Y.getnnz(axis=0) >= 50)
    names = [str(tag) for tag in common]
    return _from_rows(X.astype(float), Y[:, common], _every_fifth(X.shape[0]), names)


def finnish() -> Split:
    data = io.read(DATA / "annif" / "documents.tsv")
    return _from_rows(list(data.X), data.Y, _every_fifth(len(data.X)), list(data.tag_names))


def tib_sid(least: int = 10) -> Split:
    """Titles and abstracts, with the subjects that have `least` training uses or more."""
    parts = []
    for name in ("train", "dev"):
        with gzip.open(DATA / "tib-sid" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines]
        parts.append([f"{record['title']} {record['abstract']}" for record in records])
        parts.append([record["subjects"] for record in records])
    return _from_lists(*parts, least=least)
