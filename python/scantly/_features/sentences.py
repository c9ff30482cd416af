"""Sentence vectors as a block, and how a model keeps the encoder that makes them."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Any

from scantly._encoder import Encoder, Identity, TextEncoder, reopen, resolve
from scantly._features.block import Names, Rows
from scantly._modelfile.model import Model
from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Sentences(Record, stored_as="sentences"):
    """A unit vector for all the text of a row. The model has put them in `Rows.sentences`."""

    width: int

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return rows.sentences

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "sentence vectors", list(names.texts)

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        return [["meaning"]] * len(features)


@dataclass(frozen=True)
class StoredEncoder(Record, stored_as="encoder"):
    """The fields of `Identity`. The weights are never stored."""

    name: str
    revision: str | None
    sha256: str
    width: int
    files: list[str] | None = None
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


def reads_sentences(owner: Any) -> bool:
    """Whether something with `features` needs the encoder."""
    return any(isinstance(block, Sentences) for block in owner.features.blocks)


def with_sentences(rows: Rows, encoder: TextEncoder | None) -> Rows:
    if encoder is None:
        return rows
    return replace(rows, sentences=encoder.transform(rows.joined()))


class EncodingModel(Model):
    """A model with an `encoder` argument. Once loaded, it opens its encoder on first use."""

    encoder: Any = None
    n_jobs: int | None
    verbose: bool

    _encoder_: StoredEncoder | None = None
    _opened: TextEncoder | None = None
    _given: Any = None
    """Where to find the encoder, if its identity does not say."""

    def _choose_encoder(self, rows: Rows) -> TextEncoder | None:
        """The encoder for a fit. Only "auto" may turn out to be none."""
        if rows.texts or self.encoder is None:
            encoder = resolve(self.encoder, self.n_jobs, self.verbose)
            return None if encoder is None else self._share_encoding(encoder)
        if self._encoder_is_optional():
            return None
        raise ValueError("An encoder reads text, but X has no column of text. Use encoder=None.")

    def _share_encoding(self, encoder: TextEncoder) -> TextEncoder:
        """A fit on a cluster replaces this, to spread the encoder's work."""
        return encoder

    def _encoder_is_optional(self) -> bool:
        return isinstance(self.encoder, str) and self.encoder == "auto"

    def _keep_encoder(self, encoder: TextEncoder | None) -> None:
        self._encoder_ = None if encoder is None else StoredEncoder.of(encoder.identity)
        named = encoder is None or isinstance(self.encoder, str | os.PathLike)
        self._opened, self._given = encoder, None if named else self.encoder

    def _use_encoder(self, given: Any) -> None:
        if self._encoder_ is not None:
            self._opened = reopen(self._encoder_.identity, given, self.n_jobs)
            self._given = given

    def _encoded(self, rows: Rows) -> Rows:
        """`rows` with their sentence vectors, if the fitted model reads any."""
        if self._opened is None:
            self._use_encoder(self._given)
        return with_sentences(rows, self._opened)

    def _stored_parameters(self) -> dict[str, Any]:
        encoder = self.encoder.model if isinstance(self.encoder, Encoder) else self.encoder
        encoder = os.fspath(encoder) if isinstance(encoder, os.PathLike) else encoder
        # An object cannot be stored, and the first prediction after loading says so.
        kept = encoder if isinstance(encoder, str) else None
        return super()._stored_parameters() | {"encoder": kept}

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_opened"}
