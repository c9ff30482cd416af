"""Loads a model once for all the Encoders of a process."""

import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from threading import Lock
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from scantly._encoder import layouts
from scantly._encoder.cache import Cache, key_of
from scantly._encoder.files import Files
from scantly._encoder.finding import Source
from scantly._encoder.identity import EncoderUnavailable, Identity, Options
from scantly._encoder.static import StaticModel
from scantly._encoder.texts import Batches, unit_rows
from scantly._encoder.with_onnx import OnnxModel
from scantly._encoder.with_rust import RustModel
from scantly._encoder.with_torch import TorchModel


class Model(Protocol):
    max_tokens: int

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        """Yield the positions of some texts and their vectors, until all have had their turn."""


def _open(files: Files, options: Options) -> Model:
    if layouts.for_rust(files):
        return RustModel(files, options)
    if options.precision != "float32" or options.n_layers:
        raise layouts.Unrunnable(
            'takes neither precision="int8" nor n_layers, which need a BERT or XLM-RoBERTa model '
            "with a model.safetensors. Leave them out, or name such a model."
        )
    if layouts.for_static(files):
        return StaticModel(files, options)
    if layouts.graph_among(files.names):
        return OnnxModel(files, options)
    layouts.check_torch()
    return TorchModel(files, options)


class Runner:
    """A model in memory, which has shown that it can encode a text."""

    def __init__(self, files: Files, options: Options) -> None:
        self.model = _open(files, options)
        [(_, vectors)] = self.model.run(["a short text"], 1)
        if vectors.ndim != 2 or not vectors.size:
            raise ValueError("it does not give one vector for a text")
        self.width = int(vectors.shape[1])


@dataclass
class Loaded:
    """A model that is known to work. If the cache has every vector, it is never opened."""

    identity: Identity
    key: str
    """Stands for all that decides a text's vector."""
    max_tokens: int
    open: Callable[[], Runner]

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        """Yield the positions of some texts and their unit vectors, until none are left."""
        if not texts:
            return
        model = self.open().model
        try:
            with closing(model.run(texts, threads)) as batches:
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


_runners: WeakValueDictionary[tuple[str, Options], Runner] = WeakValueDictionary()
# A search makes and drops one Encoder after another, so the last models outlive their users.
_recent: deque[Runner] = deque(maxlen=3)
_lock = Lock()


def _renew_lock() -> None:
    """The thread that held the lock does not exist in a forked child."""
    global _lock
    _lock = Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def load(model: Any, options: Options, cache: Cache, expected: Identity | None = None) -> Loaded:
    """Find and open `model`. If its files are not those `expected`, they are never opened."""
    source = Source.of(model, options)
    files = source.files(cache) if expected is None else source.files_of(expected, cache)
    # A stored model that names no files must keep its vectors when it is saved again.
    earlier = expected is not None and not expected.files
    with source.reading():
        has_no_steps = layouts.graph_among(files.names) and not files.steps()
    options = replace(options, pools_tokens=bool(earlier and has_no_steps))
    key = key_of(files.sha256, astuple(options))
    opened = functools.cache(functools.partial(_runner, source, files, options))
    sizes = cache.get(key)
    if sizes is None:
        sizes = f"{opened().width} {opened().model.max_tokens}".encode()
        cache.put([(key, sizes)])
    width, max_tokens = map(int, sizes.split())
    identity = Identity(
        name=source.name,
        revision=None if source.folder else files.folder.name,
        sha256=files.sha256,
        width=width,
        files=() if earlier else files.names,
        precision=options.precision,
        prompt=options.prompt,
        max_tokens=options.max_tokens,
        n_layers=options.n_layers,
    )
    return Loaded(identity, key.hex(), max_tokens, opened)


def _runner(source: Source, files: Files, options: Options) -> Runner:
    key = files.sha256, options
    with _lock, source.reading():
        runner = _runners[key] = _runners.get(key) or Runner(files, options)
        if runner not in _recent:
            _recent.append(runner)
    return runner
