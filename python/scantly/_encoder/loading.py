"""Loads a model once for all the Encoders of a process."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from scantly._encoder.cache import Cache
from scantly._encoder.files import Files, onnx_name
from scantly._encoder.hub import DEFAULT_NAME, DEFAULT_REVISION, Place, locate
from scantly._encoder.identity import EncoderUnavailable, Identity
from scantly._encoder.texts import Batches, unit_rows
from scantly._encoder.with_onnx import OnnxModel
from scantly._encoder.with_torch import TorchModel

_DEFAULT_SHA256 = "a2f29403a188751e5efdc8b981679426af8a636b6198178cb7056a5809b53562"


class Runner:
    """A model in memory, which has shown that it can encode a text."""

    def __init__(self, files: Files) -> None:
        self.model = OnnxModel(files) if onnx_name(files.digests) else TorchModel(files)
        [(_, vectors)] = self.model.run(["a short text"], 1)
        if vectors.ndim != 2 or not vectors.size:
            raise ValueError("it does not give one vector for a text")
        self.width = int(vectors.shape[1])


@dataclass(frozen=True)
class Loaded:
    identity: Identity
    runner: Runner

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        """Yield the positions of some texts and their unit vectors, until none are left."""
        try:
            with closing(self.runner.model.run(texts, threads)) as batches:
                for positions, vectors in batches:
                    if not np.isfinite(vectors).all():
                        raise ValueError("it gave NaN or infinity")
                    yield positions, unit_rows(vectors)
        except MemoryError:
            raise
        except Exception as error:
            raise EncoderUnavailable(
                f"The encoder {self.identity.name!r} failed on a text, so its files may be damaged "
                f"or may not belong together: {error}"
            ) from error


_runners: WeakValueDictionary[str, Runner] = WeakValueDictionary()
# A search makes and drops one Encoder after another, so the last models outlive their users.
_recent: deque[Runner] = deque(maxlen=2)
_lock = Lock()


def _renew_lock() -> None:
    """The thread that held the lock does not exist in a forked child."""
    global _lock
    _lock = Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def load(model: Any, cache: Cache, expected: Identity | None = None) -> Loaded:
    """Find and open `model`. If its files are not those `expected`, they are never opened."""
    place = locate(model)
    with _reading(place):
        files = Files.of(place.folder, cache)
        pinned = (place.name, place.revision) == (DEFAULT_NAME, DEFAULT_REVISION)
        if pinned and files.sha256 != _DEFAULT_SHA256:
            raise ValueError("its files are not those that were published")
    if expected is not None:
        check_same_files(expected, place.name, files.sha256)
    with _lock, _reading(place):
        runner = _runners.get(files.sha256) or Runner(files)
        _runners[files.sha256] = runner
        if runner not in _recent:
            _recent.append(runner)
    return Loaded(Identity(place.name, place.revision, files.sha256, runner.width), runner)


def check_same_files(expected: Identity, name: str, sha256: str) -> None:
    if sha256 != expected.sha256:
        other = "that name now has" if name == expected.name else f"{name!r} has"
        raise ValueError(
            f"The model was trained with the encoder {expected.name!r}, but {other} other weights "
            f"or settings (SHA-256 {sha256[:12]}, not {expected.sha256[:12]}). Give the original "
            "with load(path, encoder=...), or train again."
        )


@contextmanager
def _reading(place: Place) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    # Each library has its own exceptions for a bad file, with no closer common base.
    except Exception as error:
        reason = f"a setting lacks {error}" if isinstance(error, KeyError) else str(error)
        remedy = (
            f"If the download is damaged, delete {place.folder.parents[1]} to get it again."
            if place.revision
            else "If the folder is damaged or incomplete, copy it again."
        )
        raise EncoderUnavailable(
            f"The encoder {place.name!r} cannot be loaded: {reason.strip().rstrip('.')}. {remedy}"
        ) from error
