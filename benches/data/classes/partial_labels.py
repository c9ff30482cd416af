"""Lost and MSRCv2, whose rows come with real candidate sets."""

from functools import cache, partial

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.io import loadmat

from data import DATA

_FILES = {"Lost": "lost", "MSRCv2": "MSRCv2"}


@cache
def _file(name: str) -> dict[str, NDArray]:
    return loadmat(DATA / "partial-labels" / f"{_FILES[name]}.mat")


def _rows(name: str) -> tuple[NDArray, NDArray]:
    return _file(name)["data"], sp.csr_matrix(_file(name)["target"]).toarray().argmax(axis=0)


def candidates(name: str) -> NDArray[np.bool_]:
    """A column for each class."""
    return sp.csr_matrix(_file(name)["partial_target"]).toarray().T > 0


SETS = {name: partial(_rows, name) for name in _FILES}
