"""What every estimator shares: saving, and fits that either finish or change nothing."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from scantly._support.validation import as_csr

_Method = TypeVar("_Method", bound=Callable[..., Any])


def all_or_nothing(method: _Method) -> _Method:
    """Restore the attributes if `method` fails. It must replace arrays, not write into them."""

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(_Method, guarded)


def check_stored(name: str, value: Any, kinds: Any, shape: tuple[int | None, ...]) -> None:
    """Check a loaded array or CSR matrix and its values; None in `shape` allows any size.

    `kinds` is a string of dtype kinds, or the one dtype that a kernel takes, in C order.
    """
    if not (isinstance(value, np.ndarray) or sp.issparse(value)):
        raise ValueError(f"{name} is not an array")
    if isinstance(kinds, str):
        right = value.dtype.kind in kinds
    else:
        right = value.dtype == kinds and (sp.issparse(value) or value.flags.c_contiguous)
    if not right:
        raise ValueError(f"{name} is not an array of the right type")
    sizes = zip(value.shape, shape, strict=False)
    if value.ndim != len(shape) or any(wanted not in (None, size) for size, wanted in sizes):
        raise ValueError(f"{name} has shape {value.shape}, not {shape}")
    values = as_csr(value, name).data if sp.issparse(value) else value
    if value.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"{name} holds values that are not finite")


class Model(BaseEstimator):
    """The base of scantly's estimators.

    Fitted state is every attribute whose name ends in an underscore; private state also begins
    with one. It holds only arrays, CSR matrices, plain values, and lists and dicts of those.
    """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `scantly.load` opens."""
        from scantly._modelfile import save

        save(self, path)

    def _check_state(self) -> None:
        """Raise ValueError unless the fitted state, as read from a file, is consistent."""
        raise NotImplementedError
