"""Labels that are known by name or description, whether or not a row has them."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._labels.tags import name_array
from scantly._support.frames import as_cells, is_missing
from scantly._support.runtime import caller_level
from scantly._support.wording import counted, listing

_BREAKS = re.compile(r"[\s_/-]+|(?<=[a-z]{2})(?=[A-Z][a-z])")
# An address, or something like "c12" or "gnd:4002851-3", says nothing of its meaning.
_CODE = re.compile(r"\w+://\S+|\S{0,5}\d[\d\W]*\w?")


@dataclass(frozen=True)
class Vocabulary:
    labels: NDArray
    """Sorted and distinct."""
    descriptions: Mapping[Any, str]

    @classmethod
    def of(cls, vocabulary: Any, used: NDArray) -> "Vocabulary":
        """The labels of `vocabulary`, which may be None, and those `used` by the rows."""
        if vocabulary is None:
            return cls(used, {})
        described = _read(vocabulary)
        if lacking := [label for label in used.tolist() if label not in described]:
            warnings.warn(
                f"The vocabulary lacks {counted(len(lacking), 'label')} of y, such as "
                f"{listing(list(map(str, lacking[:3])))}. They are added to it.",
                stacklevel=caller_level(),
            )
        return cls(np.sort(name_array([*described, *lacking])), described)

    def names(self) -> list[str]:
        """Each label's name as words. For a code, that is its description, or nothing."""
        return [_words(label) or self.descriptions.get(label, "") for label in self.labels.tolist()]

    def sentences(self) -> list[str]:
        """What an encoder reads for each label; empty if nothing is known of it."""
        parts = ((_words(label), self.descriptions.get(label)) for label in self.labels.tolist())
        return [": ".join(filter(None, pair)) for pair in parts]


def _words(label: Any) -> str:
    if not isinstance(label, str) or _CODE.fullmatch(label):
        return ""
    return _BREAKS.sub(" ", label).strip()


def _read(vocabulary: Any) -> dict[Any, str]:
    # A column is a list of labels, unless its index holds the labels.
    indexed = hasattr(vocabulary, "iloc") and vocabulary.ndim == 1
    indexed = indexed and any(isinstance(key, str) for key in vocabulary.index)
    vocabulary = vocabulary.to_dict() if indexed else as_cells(vocabulary)
    listed = isinstance(vocabulary, Iterable) and not isinstance(vocabulary, str | bytes)
    if not listed or hasattr(vocabulary, "columns"):
        raise TypeError(
            "vocabulary must be a list of labels, or a mapping from label to description, not a "
            f"{type(vocabulary).__name__}. For a file, use scantly.io.read_vocabulary."
        )
    labels = name_array(vocabulary).tolist()
    texts = vocabulary.values() if isinstance(vocabulary, Mapping) else [None] * len(labels)
    if not labels or "" in labels:
        raise ValueError("vocabulary must hold at least one label, and no empty one.")
    described = {}
    for label, text in zip(labels, texts, strict=True):
        if not (isinstance(text, str) or is_missing(text)):
            raise TypeError(f"The description of {label!r} must be a string or None, not {text!r}.")
        described[label] = text.strip() if isinstance(text, str) else ""
    return described
