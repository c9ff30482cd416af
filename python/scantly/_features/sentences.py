"""Sentence vectors as a block, and how a model keeps the encoders that make them."""

import os
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeAlias

from scantly._encoder import Encoder, Identity, TextEncoder, reopen, resolve
from scantly._features.block import Block, Fitted, Names, Rows
from scantly._features.once import encoded
from scantly._modelfile.model import Model
from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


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

    @classmethod
    def fit(cls, rows: Rows, encoder: StoredEncoder, job: Job) -> Fitted:
        self = cls(encoder)
        return Fitted(self, self.transform(rows, job))

    @property
    def width(self) -> int:
        return self.encoder.width

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return rows.sentences[self.encoder]

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "sentence vectors", [name for [name] in names["text"]]


def with_sentences(rows: Rows, encoders: Encoders) -> Rows:
    vectors = {stored: encoded(rows.joined(), stored, own) for stored, own in encoders.items()}
    return replace(rows, sentences=vectors)


def stored(encoders: list[TextEncoder]) -> Encoders:
    return {StoredEncoder.of(encoder.identity): encoder for encoder in encoders}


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

    def _choose_encoders(self, rows: Rows, labels: Matrix) -> Encoders:
        """For a fit on these rows. `labels` is rows × labels, and empty for an unlabelled row."""
        if rows.texts or self.encoder is None:
            encoder = resolve(self.encoder, self.n_jobs, self.verbose)
            return stored([] if encoder is None else [encoder])
        if self._encoder_is_optional():
            return {}
        raise ValueError("An encoder reads text, but X has no column of text. Use encoder=None.")

    def _encoder_is_optional(self) -> bool:
        return isinstance(self.encoder, str) and self.encoder == "auto"

    def _keep_encoders(self, encoders: Encoders) -> None:
        self._opened = {needed: encoders[needed] for needed in self._needed_encoders()}
        named = not self._opened or isinstance(self.encoder, str | os.PathLike)
        self._given = None if named else self.encoder

    def _use_encoder(self, given: Any) -> None:
        self._opened = {
            needed: reopen(needed.identity, given, self.n_jobs)
            for needed in self._needed_encoders()
        }
        self._given = given if self._opened else None

    def _encoded(self, rows: Rows) -> Rows:
        """`rows` with their sentence vectors, if the fitted model reads any."""
        if self._opened is None:
            self._use_encoder(self._given)
        return with_sentences(rows, self._opened or {})

    def _stored_parameters(self) -> dict[str, Any]:
        encoder = self.encoder.model if isinstance(self.encoder, Encoder) else self.encoder
        encoder = os.fspath(encoder) if isinstance(encoder, os.PathLike) else encoder
        # An object cannot be stored, and the first prediction after loading says so.
        kept = encoder if isinstance(encoder, str) else None
        return super()._stored_parameters() | {"encoder": kept}

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_opened"}
