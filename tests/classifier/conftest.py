import csv

import numpy as np
import pytest

TOPICS = {
    "card": "card pin lost stolen blocked plastic",
    "fees": "fee charge cost price expensive rate",
    "transfer": "transfer send payment recipient wire abroad",
}
FILLER = [
    "the",
    "my",
    "a",
    "is",
    "why",
    "how",
    "please",
    "today",
    "again",
    "bank",
    "help",
    "what",
    "was",
]


@pytest.fixture(scope="session")
def queries():
    """Texts with two words of their topic among others, and their true classes."""
    random = np.random.default_rng(0)
    truth = np.array(list(TOPICS) * 60)
    words = (
        [*random.choice(TOPICS[t].split(), 2, False), *random.choice(FILLER, 3)] for t in truth
    )
    return [" ".join(random.permutation(row)) for row in words], truth


@pytest.fixture(scope="session")
def banking(data_dir):
    """Ten classes of Banking77: 5 labels for each, 250 rows without, and 200 test rows."""

    def read(name):
        with (data_dir / "banking77" / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    few = read("train_5.csv")
    kept = sorted({row["label"] for row in few if row["label"].startswith("card")})[:10]
    few, rest, test = (
        [row for row in rows if row["label"] in kept]
        for rows in (few, read("train.csv"), read("test.csv"))
    )
    rest, test = rest[::4][:250], test[::2]
    y = [row["label"] for row in few] + [None] * len(rest)
    texts, test_texts = ([row["text"] for row in rows] for rows in (few + rest, test))
    return texts, y, test_texts, np.array([row["label"] for row in test])
