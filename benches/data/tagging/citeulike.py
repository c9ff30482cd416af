"""Word counts of CiteULike's articles, with the tags used 50 times or more."""

import numpy as np
import scipy.sparse as sp

from data import DATA
from data.split import Split, every_fifth_to_test


def citeulike() -> Split:
    X, Y = (sp.load_npz(DATA / "citeulike" / f"{name}.npz").tocsr() for name in "XY")
    common = np.flatnonzero(Y.getnnz(axis=0) >= 50)
    return every_fifth_to_test(X.astype(float), Y[:, common], [str(tag) for tag in common])


SETS = {"CiteULike": citeulike}
