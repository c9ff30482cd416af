"""Sentence vectors as a block, and how a model keeps the encoders that make them."""

import os
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scantly._encoder import (
    Choice,
    Encoder,
    Identity,
    TextEncoder,
    choose,
    is_auto,
    reopen_all,
    resolve,
)
from scantly._features.block import Block, Fitted, Names, Rows
from scantly._features.once import encoded
from scantly._modelfile.compact import rounded_directions
from scantly._modelfile.model import Model
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_ALL_ALIKE = 0.9999
_REPORTED = ("name", "revision", "precision", "prompt")


@dataclass(frozen=True)
class StoredEncoder(Record, stored_as="encoder"):
    """The fields of `Identity`. The weights are never stored."""

    name: str
    revision: str | None
    sha256: str
    width: int
    files: list[str] | None = field(default=None, hash=False)
    precision: str = "float32"
    prompt: str | None = None
    max_tokens: int | None = None
    n_layers: int | None = None

    @classmethod
    def of(cls, identity: Identity) -> "StoredEncoder":
        return replace(cls(**asdict(identity)), files=list(identity.files))

    @property
    def identity(self) -> Identity:
        return replace(Identity(**asdict(self)), files=tuple(self.files or ()))


Encoders: TypeAlias = dict[StoredEncoder, TextEncoder]


@dataclass(frozen=True)
class Sentences(Block, stored_as="sentences"):
    """A unit vector for all the text of a row. The model has put them in `Rows.sentences`."""

    encoder: StoredEncoder
    centre: Annotated[NDArray, Array(np.float32, "sentence width")] | None = None
    """What all of the sheet's vectors share, and so is taken out. Format 2 kept it in."""

    @classmethod
    def fit(cls, rows: Rows, encoder: StoredEncoder, job: Job) -> Fitted:
        self = cls(encoder, _centre_of(rows.sentences[encoder]))
        return Fitted(self, self.transform(rows, job))

    @property
    def width(self) -> int:
        return self.encoder.width

    def transform(self, rows: Rows, job: Job) -> Matrix:
        vectors = rows.sentences[self.encoder]
        return vectors if self.centre is None else _centred(vectors, self.centre)

    def of_phrases(self, vectors: NDArray) -> NDArray:
        """Names are worded unlike rows but like each other, so they have a centre of their own."""
        return _centred(vectors, (vectors.sum(axis=0) + self.centre) / (len(vectors) + 1))

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "sentence vectors", [name for [name] in names["text"]]

    def _check_state(self) -> None:
        if self.centre is not None and len(self.centre) != self.width:
            raise ValueError("the centre of the sentence vectors has the wrong width")


def _centre_of(vectors: NDArray) -> NDArray:
    """The mean of unit vectors, less the share of it that chance explains among so few."""
    mean = vectors.sum(axis=0, dtype=np.float64) / max(1, len(vectors))
    square = np.square(mean).sum()
    # Among equal rows nothing would be left.
    if len(vectors) < 2 or not 0 < square < _ALL_ALIKE:
        return np.zeros(len(mean), np.float32)
    by_chance = (1 - square) / (len(vectors) - 1)
    return (mean * max(0, 1 - by_chance / square)).astype(np.float32)


def _centred(vectors: NDArray, centre: NDArray) -> NDArray:
    """A row of zeros, which some encoders give an empty text, stays so."""
    moved = vectors - centre
    moved[~vectors.any(axis=1)] = 0
    return rounded_directions(moved)


def with_sentences(rows: Rows, encoders: Encoders) -> Rows:
    vectors = {stored: encoded(rows.joined(), stored, own) for stored, own in encoders.items()}
    return replace(rows, sentences=vectors)


def stored(encoders: list[TextEncoder]) -> Encoders:
    return {StoredEncoder.of(encoder.identity): encoder for encoder in encoders}


def choose_for(
    encoder: Any, rows: Rows, labels: Matrix, n_jobs: int | None, verbose: bool
) -> Choice:
    """What the argument `encoder` stands for, on these rows."""
    if isinstance(encoder, Choice):
        return encoder
    if encoder is None or (is_auto(encoder) and not rows.texts):
        return Choice([])
    if not rows.texts:
        raise ValueError("An encoder reads text, but X has no column of text. Use encoder=None.")
    if is_auto(encoder):
        return choose(rows.joined(), labels, n_jobs, verbose)
    return Choice([resolve(encoder, n_jobs, verbose)])


class EncodingModel(Model):
    """A model with an `encoder` argument. Once loaded, it opens its encoders on first use."""

    encoder: Any = None
    n_jobs: int | None
    verbose: bool

    _opened: Encoders | None = None
    _given: Any = None
    """Where to find the encoder, if its identity does not say."""

    def _needed_encoders(self) -> list[StoredEncoder]:
        """Those that the fitted heads read."""
        raise NotImplementedError

    def _choose_encoders(self, rows: Rows, labels: Matrix) -> Choice:
        """For these rows. `labels` has a row for the first of them, empty if it is unlabelled."""
        return choose_for(self.encoder, rows, labels, self.n_jobs, self.verbose)

    def _encoder_is_optional(self) -> bool:
        return is_auto(self.encoder) or isinstance(self.encoder, Choice)

    def _keep_encoders(self, choice: Choice) -> dict[str, Any]:
        """The result is what the report says of them."""
        encoders = stored(choice.encoders)
        self._opened = {needed: encoders[needed] for needed in self._needed_encoders()}
        named = not self._opened or isinstance(self.encoder, str | os.PathLike | Choice)
        self._given = None if named else self.encoder
        return {
            "encoder": ", ".join(one.name for one in self._opened) or None,
            "encoders": [{key: getattr(one, key) for key in _REPORTED} for one in self._opened],
            "encoder_choice": choice.report,
        }

    def _use_encoder(self, given: Any) -> None:
        needed = self._needed_encoders()
        opened = reopen_all([one.identity for one in needed], given, self.n_jobs)
        self._opened = dict(zip(needed, opened, strict=True))
        self._given = given if needed else None

    def _encoded(self, rows: Rows) -> Rows:
        """`rows` with their sentence vectors, if the fitted model reads any."""
        if self._opened is None:
            self._use_encoder(self._given)
        return with_sentences(rows, self._opened or {})

    def _stored_parameters(self) -> dict[str, Any]:
        encoder = self.encoder.model if isinstance(self.encoder, Encoder) else self.encoder
        encoder = os.fspath(encoder) if isinstance(encoder, os.PathLike) else encoder
        encoder = "auto" if isinstance(encoder, Choice) else encoder
        # An object cannot be stored, and the first prediction after loading says so.
        kept = encoder if isinstance(encoder, str) else None
        return super()._stored_parameters() | {"encoder": kept}

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_opened"}
