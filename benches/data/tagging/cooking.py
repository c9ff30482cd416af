"""Question titles from Cooking Stack Exchange, split as in fastText's tutorial."""

from dataclasses import replace

import numpy as np
from sklearn.preprocessing import normalize

from data import DATA
from data.split import Split, from_lists
from scantly import io


def cooking() -> Split:
    data = io.read(DATA / "cooking" / "cooking.stackexchange.txt")
    texts, tags = list(data.X), list(data.tags)
    return from_lists(texts[:12_404], tags[:12_404], texts[12_404:], tags[12_404:])


def with_dense_columns(n_columns: int = 384) -> Split:
    """The text beside a random projection of its words, which stands in for sentence vectors."""
    data = cooking()
    words = data.tfidf()
    projection = np.random.default_rng(0).normal(size=(words.X.shape[1], n_columns))

    def table(texts: list[str], weights: np.ndarray) -> dict[str, object]:
        vectors = normalize(weights @ projection).astype(np.float32)
        return {"text": texts} | {f"x{place}": column for place, column in enumerate(vectors.T)}

    return replace(data, X=table(data.X, words.X), X_test=table(data.X_test, words.X_test))


SETS = {"Cooking": cooking}
