"""Training and test rows with their tags, and the variations that the benchmarks make of them."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer, normalize


@dataclass(frozen=True)
class Split:
    """X holds counts or strings. Y is CSR, with a column for each of `names`."""

    X: Any
    Y: Any
    X_test: Any
    Y_test: Any
    names: list[str]

    def named(self, Y: Any) -> list[list[str]]:
        return [[self.names[tag] for tag in row] for row in np.split(Y.indices, Y.indptr[1:])[:-1]]

    def tfidf(self, min_df: int = 1) -> "Split":
        if isinstance(self.X, list):
            weighting = TfidfVectorizer(sublinear_tf=True, min_df=min_df)
        else:
            weighting = TfidfTransformer(sublinear_tf=True)
        X, X_test = weighting.fit_transform(self.X), weighting.transform(self.X_test)
        return replace(self, X=X.sorted_indices(), X_test=X_test.sorted_indices())

    def with_characters(self) -> "Split":
        """Words and character 4-grams, so that the peers may have the features that Tagger has."""
        words = self.tfidf()
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), min_df=2, sublinear_tf=True)
        parts = (words.X, grams.fit_transform(self.X)), (words.X_test, grams.transform(self.X_test))
        X, X_test = (normalize(sp.hstack(pair, format="csr")).sorted_indices() for pair in parts)
        return replace(self, X=X, X_test=X_test)

    def thinned(self) -> "Split":
        """Each training tag is dropped with probability one half."""
        Y = self.Y.sorted_indices()
        Y.data *= np.random.default_rng(0).random(Y.nnz) >= 0.5
        Y.eliminate_zeros()
        return replace(self, Y=Y)

    def with_at_most(self, n_tags: int) -> "Split":
        """Nested random subsets of each training row's tags."""
        Y = self.Y.copy()
        rows = np.repeat(np.arange(Y.shape[0]), Y.getnnz(axis=1))
        order = np.lexsort((np.random.default_rng(0).random(Y.nnz), rows))
        Y.data[order] = np.arange(Y.nnz) - Y.indptr[rows] < n_tags
        Y.eliminate_zeros()
        return replace(self, Y=Y)

    def training_on(self, rows: np.ndarray) -> "Split":
        return replace(self, X=take(self.X, rows), Y=self.Y[rows])

    def few_rows(self, n_rows: int) -> "Split":
        order = np.random.default_rng(0).permutation(self.Y.shape[0])
        return self.training_on(np.sort(order[:n_rows]))

    def fold(self, train: np.ndarray, held: np.ndarray) -> "Split":
        """Some training rows to train, and others in place of the test rows."""
        return replace(self.training_on(train), X_test=take(self.X, held), Y_test=self.Y[held])

    def validation(self) -> "Split":
        """Four fifths of the training rows to train, and the other fifth in place of the test."""
        order = np.random.default_rng(0).permutation(self.Y.shape[0])
        held, rest = map(np.sort, np.split(order, [len(order) // 5]))
        return self.fold(rest, held)


def take(X: Any, rows: np.ndarray) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


def from_lists(X: Any, tags: list, X_test: Any, test_tags: list, least: int = 0) -> Split:
    """Keeps the tags that have `least` training uses or more."""
    counts = Counter(tag for row in tags for tag in row)
    names = sorted({tag for row in tags + test_tags for tag in row if counts[tag] >= least})
    known, binarizer = set(names), MultiLabelBinarizer(classes=names, sparse_output=True)
    Y, Y_test = (
        sp.csr_matrix(binarizer.fit_transform([known & set(row) for row in part]), dtype=float)
        for part in (tags, test_tags)
    )
    return Split(X, Y.sorted_indices(), X_test, Y_test.sorted_indices(), names)


def every_fifth_to_test(X: Any, Y: Any, names: list[str]) -> Split:
    rows = np.arange(Y.shape[0])
    whole = Split(X, sp.csr_matrix(Y, dtype=float), None, None, names)
    return whole.fold(rows[rows % 5 != 4], rows[rows % 5 == 4])
