"""`encoder="auto"`: the encoders that suit a sheet, among those that can be had."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from scantly._encoder import hub
from scantly._encoder.choice import TextEncoder, resolve
from scantly._encoder.defaults import E5, MINILM, MINILM_ONNX, MULTILINGUAL, Pinned
from scantly._encoder.estimator import Encoder
from scantly._encoder.identity import EncoderUnavailable
from scantly._encoder.language import Language, language_of
from scantly._encoder.trial import gains
from scantly._support.validation import Matrix

# From so many labels they are taken for topics, which MiniLM tells apart at half of e5's cost.
_MANY_LABELS = 20
# Where most labelled rows have a label of their own, more labels are yet to be met.
_MANY_SO_FAR = 8
# Both encoders read so many characters in a few seconds.
_SMALL_SHEET = 300_000
_FEWEST_FOR_TRIAL, _MOST_FOR_TRIAL = 50, 400
# The share of the loss that an encoder must save on a larger sheet, to earn its time.
_WORTH = 0.02


@dataclass(frozen=True)
class Choice:
    encoders: list[TextEncoder]
    """The likeliest to matter comes first."""
    report: dict[str, Any] | None = None
    """How "auto" arrived at them."""


def is_auto(encoder: Any) -> bool:
    return isinstance(encoder, str) and encoder == "auto"


def choose(texts: Sequence[str], labels: Matrix, n_jobs: int | None, verbose: bool) -> Choice:
    """The loaded encoders for a fit. `labels` covers the first texts, some with an empty row."""
    distinct = list(filter(str.strip, dict.fromkeys(texts)))
    language = language_of(distinct, n_jobs)
    shelf = _Shelf(language, n_jobs, verbose)
    wanted = [MULTILINGUAL]
    if language.name == "English":
        small = sum(map(len, distinct)) <= _SMALL_SHEET
        wanted = _for_english(shelf, texts, sp.csr_matrix(labels), small)
    chosen = [model for model in wanted if shelf.get(model)]
    if not chosen:
        fitting = (MINILM, MINILM_ONNX, E5, MULTILINGUAL) if language.mostly_english else ()
        chosen = next(([model] for model in fitting if shelf.get(model)), [])
    summary = _summary(language, chosen, shelf.failure)
    if shelf.failure:
        warnings.warn(f"{summary} {shelf.failure}", stacklevel=2)
    report = {
        "language": language.name,
        "chosen": [model.name for model in chosen],
        "unavailable": [model.name for model in wanted if model not in chosen],
        "fallback": bool(shelf.failure),
        "summary": summary,
    }
    return Choice(list(filter(None, map(shelf.get, chosen))), report)


class _Shelf:
    """Opens the default models. Once one cannot be had, only those on disk are tried."""

    def __init__(self, language: Language, n_jobs: int | None, verbose: bool) -> None:
        self._language, self._n_jobs, self._verbose = language, n_jobs, verbose
        self._opened: dict[Pinned, TextEncoder | None] = {}
        self.failure = ""

    def get(self, model: Pinned) -> TextEncoder | None:
        if model not in self._opened:
            self._opened[model] = self._open(model)
        return self._opened[model]

    def _open(self, model: Pinned) -> TextEncoder | None:
        here = hub.held(model.name, model.revision)
        if here is None or here.lacking(model.files):
            if self.failure:
                return None
            if not hub.is_offline():
                print(
                    f"Downloading the encoder {model.name} ({model.megabytes} MB) for "
                    f"{_text_in(self._language)}. This happens only once.",
                    file=sys.stderr,
                )
        encoder = Encoder(
            f"{model.name}@{model.revision}",
            precision=model.precision,
            prompt=model.prompt,
            max_tokens=model.max_tokens,
        )
        try:
            return resolve(encoder, self._n_jobs, self._verbose)
        except EncoderUnavailable as error:
            self.failure = self.failure or str(error)
            return None


def _for_english(
    shelf: _Shelf, texts: Sequence[str], labels: sp.csr_matrix, small: bool
) -> list[Pinned]:
    """e5 sees tone and form, and MiniLM fine topics. Each must be worth its time."""
    labelled = np.flatnonzero(labels.getnnz(axis=1))
    n_seen = len(np.unique(labels.indices))
    many = labels.shape[1] >= _MANY_LABELS or n_seen > max(_MANY_SO_FAR, len(labelled) / 2)
    if small:
        return [MINILM, E5] if many else [E5, MINILM]
    usual = [MINILM] if many else [E5, MINILM]
    # Equal texts would vouch for each other. Sorted, they do not depend on the sheet's order.
    by_text = {texts[row]: row for row in labelled.tolist()}
    if len(by_text) < _FEWEST_FOR_TRIAL:
        return usual
    order = np.random.default_rng(0).permutation(len(by_text))[:_MOST_FOR_TRIAL]
    sample = np.array(sorted(by_text), object)[order].tolist()
    encoders = list(filter(None, map(shelf.get, (MINILM, E5))))
    if len(encoders) < 2:
        return [MINILM, E5]
    Y = labels[[by_text[text] for text in sample]]
    vectors = [encoder.transform(sample) for encoder in encoders]
    minilm, e5 = gains(vectors, Y[:, np.unique(Y.indices)].toarray())
    if many:
        return [MINILM, E5] if e5.mean - e5.error > _WORTH else usual
    if e5.mean + e5.error < _WORTH:
        return [MINILM]
    return [E5] if minilm.mean + minilm.error < _WORTH else usual


def _text_in(language: Language) -> str:
    return "text in several languages" if language.name == "mixed" else f"{language.name} text"


def _summary(language: Language, chosen: list[Pinned], failure: str) -> str:
    names = " and ".join(model.name.partition("/")[2] for model in chosen)
    if not chosen:
        return f"Going on with words alone, since no encoder for {_text_in(language)} can be had."
    if failure:
        return (
            f"Going on with {names}, since not every encoder for {_text_in(language)} can be had."
        )
    return f"Chose {names} for {_text_in(language)}."
