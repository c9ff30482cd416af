"""Bibtex, Enron and Delicious, in Mulan's splits."""

import scipy.sparse as sp

from data import DATA
from data.split import Split
from scantly import io


def mulan(name: str) -> Split:
    train, test = (io.read(DATA / name / f"{name}-{part}.arff") for part in ("train", "test"))
    X, Y, X_test, Y_test = (
        sp.csr_matrix(matrix, dtype=float) for matrix in (train.X, train.Y, test.X, test.Y)
    )
    return Split(X, Y, X_test, Y_test, list(train.tag_names))


SETS = {
    "Bibtex": lambda: mulan("bibtex"),
    "Bibtex-thinned": lambda: mulan("bibtex").thinned(),
    "Bibtex-500": lambda: mulan("bibtex").few_rows(500),
    "Enron": lambda: mulan("enron"),
    "Enron-thinned": lambda: mulan("enron").thinned(),
    "Delicious": lambda: mulan("delicious"),
}
