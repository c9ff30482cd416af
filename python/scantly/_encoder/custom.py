"""Makes an encoder of any object with `encode(texts)`."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.identity import Identity
from scantly._encoder.texts import distinct_texts, room_for_vectors, unit_rows
from scantly._support.runtime import batches, running

OBJECT_PREFIX = "object:"

# Model files hold what an object made of these, so they must never change.
_PROBES = (
    "How do I keep bread fresh for a week?",
    "The payment was refused, and my card is blocked.",
    "Über 300 Bücher zur Geschichte der Physik",
)
_PROBE_DIRECTIONS = 4
# Far above the rounding by which machines differ, and far below what separates two models.
_PROBE_TOLERANCE = 0.01
_TEXTS_A_CALL = 1024


class CustomEncoder:
    """An object's weights cannot be hashed, so its vectors for a few texts stand for them."""

    def __init__(self, model: Any, verbose: bool) -> None:
        self.model, self.verbose = model, verbose
        vectors = self._encode(list(_PROBES))
        width = vectors.shape[1]
        angles = np.outer(np.arange(1, width + 1) ** 2, np.arange(1, _PROBE_DIRECTIONS + 1))
        probe = " ".join(f"{value:.4f}" for value in (vectors @ np.cos(angles)).ravel())
        sha256 = hashlib.sha256(probe.encode()).hexdigest()
        self.identity = Identity(OBJECT_PREFIX + type(model).__name__, probe, sha256, width)

    def matches(self, other: Identity) -> bool:
        """Whether `other` was recorded from the same model, though perhaps on another machine."""
        ours, theirs = (str(one.revision).split() for one in (self.identity, other))
        return (other.width, len(theirs)) == (self.identity.width, len(ours)) and np.allclose(
            np.array(ours, float), np.array(theirs, float), rtol=0, atol=_PROBE_TOLERANCE
        )

    def transform(self, texts: Any) -> NDArray:
        distinct, rows = distinct_texts(texts)
        vectors = room_for_vectors(len(distinct), len(rows), self.identity.width)
        with running(1, self.verbose, "Encoding") as job:
            for some in batches(len(distinct), _TEXTS_A_CALL):
                vectors[some] = self._encode(distinct[some], self.identity.width)
                if job.progress:
                    job.progress(min(1, some.stop / len(distinct)))
        return vectors[rows]

    def _encode(self, texts: list[str], width: int | None = None) -> NDArray:
        method, result = f"{type(self.model).__name__}.encode", self.model.encode(texts)
        try:
            vectors = np.asarray(result, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{method} must return a dense matrix of numbers ({error}).") from None
        if vectors.ndim != 2 or vectors.shape != (len(texts), width or vectors.shape[1] or 1):
            raise ValueError(
                f"{method} must return one row for each text, always of the same width, but it "
                f"gave the shape {vectors.shape} for {len(texts):,} texts."
            )
        if not np.isfinite(vectors).all():
            raise ValueError(f"{method} gave NaN or infinity.")
        return unit_rows(vectors)
