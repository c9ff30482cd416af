"""Declares what a model file stores, and holds loaded values to that.

A class's annotations are its declaration. `Array` gives an array's type and shape, in which a name
stands for a size that must agree wherever it appears in that class and in the records it holds.
An integer that is annotated with such a name sets that size.
"""

import math
from dataclasses import is_dataclass
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import scipy.sparse as sp

OPTIONAL = "optional"
"""Marks an attribute that some fitted models lack."""

_Sizes = dict[str, int]


class Array:
    """`kinds` is a string of dtype kinds, or the one dtype that a kernel takes, in C order."""

    def __init__(self, kinds: Any, *shape: int | str, sparse: bool | None = False) -> None:
        self.kinds, self.shape, self.sparse = kinds, shape, sparse

    def check(self, name: str, value: Any, sizes: _Sizes) -> None:
        sparse = sp.issparse(value)
        if not (sparse or isinstance(value, np.ndarray)) or self.sparse not in (None, sparse):
            raise ValueError(f"{name} is not an array of the right form")
        if isinstance(self.kinds, str):
            right = value.dtype.kind in self.kinds
        else:
            right = value.dtype == self.kinds and (sparse or value.flags.c_contiguous)
        if not right:
            raise ValueError(f"{name} is not an array of the right type")
        sides = zip(self.shape, value.shape, strict=False)
        wanted = tuple(sizes.setdefault(s, n) if isinstance(s, str) else s for s, n in sides)
        if value.ndim != len(self.shape) or value.shape != wanted:
            raise ValueError(f"{name} has shape {value.shape}, not {wanted}")
        if value.dtype.kind == "f" and not np.isfinite(value.data if sparse else value).all():
            raise ValueError(f"{name} holds values that are not finite")


class Declared:
    """Fitted state whose annotations say what is stored."""

    @classmethod
    @cache
    def _declared(cls) -> dict[str, Any]:
        hints = get_type_hints(cls, include_extras=True)
        return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}

    def _state(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._declared() if name in vars(self)}

    def _check_state(self) -> None:
        """Raise ValueError for what the declarations cannot say, once they hold."""


class Record(Declared):
    """A part of a model, such as a block or a head. Files name it by `stored_as`."""

    kinds: ClassVar[dict[str, type["Record"]]] = {}
    stored_as: ClassVar[str]

    def __init_subclass__(cls, stored_as: str = "") -> None:
        if stored_as:
            cls.stored_as, Record.kinds[stored_as] = stored_as, cls

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A pickle names a model's part as a file does, so that its class can move."""
        if is_dataclass(self):
            return record, (self.stored_as,), vars(self)
        return super().__reduce_ex__(protocol)


def record(kind: str, /, **fields: Any) -> Record:
    """The record that is stored under this name. None of its code runs."""
    made = object.__new__(Record.kinds[kind])
    vars(made).update(fields)
    return made


def check_declared(owner: Declared, sizes: _Sizes, prefix: str = "") -> None:
    for name, hint in owner._declared().items():
        if hasattr(owner, name):
            _check(prefix + name, getattr(owner, name), hint, sizes)
        elif OPTIONAL not in getattr(hint, "__metadata__", ()):
            raise ValueError(f"it lacks {prefix}{name}")
    owner._check_state()


def _check(name: str, value: Any, hint: Any, sizes: _Sizes) -> None:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        if value is not None:
            _check(name, value, parts[0], sizes)
    elif origin is Annotated:
        if isinstance(parts[1], Array):
            parts[1].check(name, value, sizes)
        else:
            _check(name, value, parts[0], sizes)
            if parts[1] != OPTIONAL:
                sizes[parts[1]] = value
    elif not (value in parts if origin is Literal else _is_a(value, origin or hint)):
        raise ValueError(f"{name} cannot be {value!r:.60}")
    elif origin is list:
        for item in value:
            _check(name, item, parts[0], sizes)
    elif isinstance(value, Record):
        if unknown := vars(value).keys() - type(value)._declared().keys():
            raise ValueError(f"the record {type(value).stored_as!r} has no {min(unknown)!r:.60}")
        check_declared(value, dict(sizes), f"{name}.")


def _is_a(value: Any, kind: Any) -> bool:
    if kind is float:
        return isinstance(value, Real) and math.isfinite(value)
    return kind is Any or isinstance(value, Integral if kind is int else kind)
