"""Lets several fits and predictions share their sentence vectors, even with no cache."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from scantly._encoder import TextEncoder

_vectors: ContextVar[dict[Hashable, dict[str, NDArray]] | None] = ContextVar(
    "vectors", default=None
)


@contextmanager
def encoding_once() -> Iterator[None]:
    """Within the block, no encoder reads a text twice."""
    outer = _vectors.get()
    token = _vectors.set({} if outer is None else outer)
    try:
        yield
    finally:
        _vectors.reset(token)


def encoded(texts: list[str], identity: Hashable, encoder: TextEncoder) -> NDArray:
    if (every := _vectors.get()) is None or not texts:
        return encoder.transform(texts)
    known = every.setdefault(identity, {})
    if new := [text for text in texts if text not in known]:
        vectors = encoder.transform(new)
        known.update(zip(new, vectors, strict=True))
        if len(new) == len(texts):
            return vectors
    return np.array([known[text] for text in texts])
