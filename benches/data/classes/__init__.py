"""Sets with one class a row. Each entry of a module's `SETS` gives features and true classes."""

from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from discovery import declared_sets


@cache
def load(name: str) -> tuple[Any, NDArray]:
    """Features and true classes, numbered from 0."""
    X, y = declared_sets(__name__)[name]()
    X = sp.csr_matrix(X) if sp.issparse(X) else np.ascontiguousarray(X, dtype=np.float64)
    return X, np.unique(y, return_inverse=True)[1]
