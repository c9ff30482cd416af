"""Generated help-desk tickets whose words give their labels away."""

import csv

import numpy as np

WORDS = {
    "billing": "invoice refund charged payment receipt",
    "delivery": "parcel courier late tracking address",
    "login": "password locked reset account sign",
}


def tickets(n_rows=90, most_labels=1, seed=0):
    """Distinct texts, and a sorted list of labels for each."""
    random, texts, labels = np.random.default_rng(seed), [], []
    for number in range(n_rows):
        own = sorted(random.choice([*WORDS], random.integers(most_labels) + 1, False).tolist())
        words = [word for label in own for word in random.choice(WORDS[label].split(), 3, False)]
        texts.append(" ".join([*words, f"ref{number}"]))
        labels.append(own)
    return texts, labels


def write_sheet(path, texts, labels, n_labelled):
    cells = ["; ".join(row) if at < n_labelled else "" for at, row in enumerate(labels)]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, cells, strict=True)])
    return path


def read_sheet(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
