"""The ten commonest people in Labeled Faces in the Wild, as whitened principal components."""

import numpy as np
from numpy.typing import NDArray

from data import DATA


def faces() -> tuple[NDArray, NDArray]:
    with np.load(DATA / "faces" / "lfw-top10-pca50.npz") as file:
        X, y = file["X"].astype(np.float64), file["y"]
    return X / X.std(axis=0), y


SETS = {"faces": faces}
