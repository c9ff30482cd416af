"""What tells one encoder from another, and the error for one that cannot be had."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

_PRECISIONS = ("float32", "int8")


class EncoderUnavailable(OSError):
    """The model cannot be found, downloaded or read."""


@dataclass(frozen=True)
class Options:
    """The arguments of `Encoder` that change the vectors of a given model."""

    precision: str = "float32"
    prompt: str | None = None
    max_tokens: int | None = None
    n_layers: int | None = None
    pools_tokens: bool = False
    """Whether to pass over an ONNX graph's own vector, as the models stored in format 2 did."""

    @classmethod
    def of(cls, owner: Any) -> "Options":
        """Those of an `Encoder` or an `Identity`."""
        return cls(owner.precision, owner.prompt, owner.max_tokens, owner.n_layers)

    def __post_init__(self) -> None:
        if self.precision not in _PRECISIONS:
            raise ValueError(f'precision must be "float32" or "int8", not {self.precision!r}.')
        if not isinstance(self.prompt, str | None):
            raise TypeError(f"prompt must be None or a string, not {self.prompt!r}.")
        for name, least in (("max_tokens", 3), ("n_layers", 1)):
            value = getattr(self, name)
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be None or an integer from {least}, not {value!r}.")
            # A NumPy integer could not be stored.
            object.__setattr__(self, name, int(value))


@dataclass(frozen=True)
class Identity:
    """What a model file records of its encoder. The last four fields are its `Options`."""

    name: str
    """A hub name, an absolute folder, or "object:" and the name of a class."""
    revision: str | None
    """The hub's commit. For an object, it holds what the object made of some probe texts."""
    sha256: str
    """Of the files that decide the vectors, wherever they are kept."""
    width: int
    files: tuple[str, ...] = ()
    """Their names. Model files before format 3 do not record them."""
    precision: str = "float32"
    prompt: str | None = None
    max_tokens: int | None = None
    n_layers: int | None = None
