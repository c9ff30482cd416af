"""The semi-supervised benchmark of Chapelle, Schölkopf and Zien, with its official splits."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from data import DATA

_NUMBERS = {"COIL2": 3, "COIL": 6, "BCI": 4, "g241c": 5, "Text": 9}


def _rows(name: str) -> tuple[Any, NDArray]:
    file = loadmat(DATA / "ssl-benchmark" / f"data{_NUMBERS[name]}.mat")
    return file["X"], file["y"].ravel()


def labelled_rows(name: str, split: int) -> NDArray:
    """The 100 rows whose classes a split reveals."""
    file = loadmat(DATA / "ssl-benchmark" / f"splits{_NUMBERS[name]}-labeled100.mat")
    return file["idxLabs"][split].astype(np.int64) - 1


SETS = {name: partial(_rows, name) for name in _NUMBERS}
