"""Arguments: constructors that only store them, as scikit-learn asks, and a marked list."""

from dataclasses import make_dataclass
from inspect import get_annotations, signature
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_arguments(cls: _Class) -> _Class:
    """Write `__init__` for the arguments of the bases and the attributes annotated in `cls`.

    The class must not become a dataclass itself: Dask would then tell two models apart by their
    arguments alone, and rebuild them without their fitted state.
    """
    inherited = (p for base in cls.__bases__[::-1] for p in signature(base).parameters.values())
    fields: dict[str, Any] = {p.name: (p.name, p.annotation, p.default) for p in inherited}
    fields |= {name: (name, kind, vars(cls)[name]) for name, kind in get_annotations(cls).items()}
    written = make_dataclass(cls.__name__, fields.values(), kw_only=True)
    cls.__init__ = vars(written)["__init__"]  # type: ignore[misc]
    return cls


class Separate(list[str]):
    """The names of label columns that each ask a question of their own."""
