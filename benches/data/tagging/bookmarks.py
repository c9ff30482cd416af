"""Bookmarks, the RMCV paper's third set. It is offered only if its file has been supplied."""

import numpy as np
import scipy.sparse as sp

from data import DATA
from data.split import Split, every_fifth_to_test
from scantly import io

FILE = DATA / "bookmarks" / "bookmarks.arff"


def bookmarks() -> Split:
    """The paper's size: 20,000 random rows."""
    data = io.read(FILE)
    rows = np.random.default_rng(0).permutation(data.Y.shape[0])[:20_000]
    X = sp.csr_matrix(data.X, dtype=float)[rows]
    return every_fifth_to_test(X, data.Y[rows], list(data.tag_names))


SETS = {"Bookmarks": bookmarks} if FILE.exists() else {}
