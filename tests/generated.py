"""Small generated tagging problems."""

import numpy as np


def counts_and_tags(n_rows=60, n_features=12, n_tags=5, seed=0, density=0.4):
    """Non-negative counts, and tags that depend on them. Every feature and tag occurs."""
    random = np.random.default_rng(seed)
    shape = (n_rows, n_features)
    X = (random.random(shape) < density) * random.integers(1, 4, shape).astype(float)
    X[np.arange(n_features) % n_rows, np.arange(n_features)] = 1
    scores = X @ random.normal(size=(n_features, n_tags)) + random.normal(size=(n_rows, n_tags))
    return X, (scores >= np.quantile(scores, 0.7, axis=0)).astype(int)


def as_lists(Y):
    return [[f"tag{tag:03d}" for tag in np.flatnonzero(row)] for row in Y]


def topical_texts(n_rows=300, n_tags=8, seed=0, words_per_tag=6):
    """Texts in which the words of a tag are "topic{tag}word{i}", and their one to three tags."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.sqrt(np.arange(1, n_tags + 1))
    texts, tags = [], []
    for _ in range(n_rows):
        own = random.choice(n_tags, random.integers(1, 4), False, popularity / popularity.sum())
        words = [f"topic{t}word{w}" for t in own for w in random.integers(words_per_tag, size=3)]
        words += [f"filler{w}" for w in random.integers(40, size=5)]
        texts.append(" ".join(random.permutation(words)))
        tags.append([f"tag{tag:03d}" for tag in sorted(own)])
    return texts, tags
