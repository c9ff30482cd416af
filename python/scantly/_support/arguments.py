"""Arguments: constructors that only store them, as scikit-learn asks, and a marked list."""

from dataclasses import make_dataclass
from inspect import get_annotations, signature
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_arguments(cls: _Class) -> _Class:
    """Write `__init__` for the attributes annotated in `cls` and the arguments of its bases.

    The class must not become a dataclass itself: Dask would then tell two models apart by their
    arguments alone, and rebuild them without their fitted state.
    """
    own = [(name, kind, vars(cls)[name]) for name, kind in get_annotations(cls).items()]
    inherited = (p for base in cls.__bases__ for p in signature(base).parameters.values())
    fields = own + [(p.name, p.annotation, p.default) for p in inherited]
    written = make_dataclass(cls.__name__, fields, kw_only=True)
    cls.__init__ = vars(written)["__init__"]  # type: ignore[misc]
    return cls


@with_arguments
class CommonArguments:
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = 0


class Separate(list[str]):
    """The names of label columns that each ask a question of their own."""
