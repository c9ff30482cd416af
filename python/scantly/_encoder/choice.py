"""Turns what a user gave as `encoder=`, or what a model file recorded, into a loaded encoder."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from scantly._encoder.custom import OBJECT_PREFIX, CustomEncoder
from scantly._encoder.estimator import Encoder
from scantly._encoder.identity import EncoderUnavailable, Identity, Options


class TextEncoder(Protocol):
    @property
    def identity(self) -> Identity: ...

    def transform(self, texts: Any) -> NDArray: ...


def resolve(encoder: Any, n_jobs: int | None = None, verbose: bool = False) -> TextEncoder:
    """The one encoder that a name, a folder or an object stands for, loaded."""
    chosen = _as_encoder(encoder, n_jobs, verbose)
    if isinstance(chosen, Encoder):
        chosen._load()
    return chosen


def reopen_all(
    identities: Sequence[Identity], given: Any = None, n_jobs: int | None = None
) -> list[TextEncoder]:
    """A stored model's encoders. What is `given`, alone or in a list, must each be one of them."""
    own = given is None or (isinstance(given, str) and given == "auto")
    places = [] if own else given if isinstance(given, list | tuple) else [given]
    opened = {}
    for place in places if identities else ():
        refusal = ValueError(f"The model has {len(identities)} encoders, but more were given.")
        for identity in (identity for identity in identities if identity not in opened):
            try:
                opened[identity] = reopen(identity, place, n_jobs)
                break
            except ValueError as error:
                refusal = error
        else:
            raise refusal
    return [opened.get(identity) or reopen(identity, None, n_jobs) for identity in identities]


def reopen(identity: Identity, encoder: Any = None, n_jobs: int | None = None) -> TextEncoder:
    """The encoder of a stored model: the one that it recorded, or `encoder` if that is the same."""
    was_object = identity.name.startswith(OBJECT_PREFIX)
    name = identity.name.removeprefix(OBJECT_PREFIX)
    if encoder is None and was_object:
        raise EncoderUnavailable(
            f"The model was trained with a {name} object as its encoder, which a model file cannot "
            "hold. Give it again with load(path, encoder=...)."
        )
    if encoder is None:
        encoder = f"{name}@{identity.revision}" if identity.revision else Path(name)
    chosen = _as_encoder(encoder, n_jobs, False)
    if isinstance(chosen, Encoder) and not was_object:
        options = Options.of(identity)
        chosen.precision, chosen.prompt = options.precision, options.prompt
        chosen.max_tokens, chosen.n_layers = options.max_tokens, options.n_layers
        try:
            chosen._load(expected=identity)
        except EncoderUnavailable as error:
            raise EncoderUnavailable(
                f"{error} The model needs its encoder; load(path, encoder=...) takes a folder."
            ) from error
    elif not (was_object and isinstance(chosen, CustomEncoder)):
        kind = f"a {name} object" if was_object else f"the files of {name!r}"
        raise ValueError(f"The model was trained with {kind} as its encoder, so give it the same.")
    elif not chosen.matches(identity):
        raise ValueError(
            f"The model was trained with a {name} object as its encoder, and the one given has "
            "other weights: its vectors for the same texts differ. Give the original, or train "
            "again."
        )
    return chosen


def _as_encoder(encoder: Any, n_jobs: int | None, verbose: bool) -> Encoder | CustomEncoder:
    if isinstance(encoder, str | os.PathLike):
        encoder = Encoder(encoder)
    if isinstance(encoder, Encoder):
        # The user's own object must not change, and its own settings come first.
        ours = copy.copy(encoder)
        ours.__dict__.update(vars(encoder), _sklearn_output_config={"transform": "default"})
        ours.n_jobs = n_jobs if encoder.n_jobs is None else encoder.n_jobs
        ours.verbose = encoder.verbose or verbose
        return ours
    if isinstance(encoder, CustomEncoder):
        return encoder
    if isinstance(encoder, type) or not callable(getattr(encoder, "encode", None)):
        raise TypeError(
            'encoder must be None, "auto", a hub name, a folder, an Encoder or an object with '
            f"encode(texts), not {encoder!r}."
        )
    return CustomEncoder(encoder, verbose)
