"""The ways in which rows can be compared, among which held-out rows choose."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.extmath import row_norms

from scantly._features.block import Block, Fitted, dense
from scantly._features.cache import BlockCache, TextForm
from scantly._features.numbers import is_sparse, scalings_for
from scantly._features.sentences import StoredEncoder
from scantly._heads import class_constants as constants
from scantly._heads.kernel import Kernel, Measure
from scantly._modelfile.compact import rounded_directions
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_FORMS = {
    "words": TextForm(),
    "grams": TextForm(grams=True),
    "plain words": TextForm(idf=False),
    # The first words tell a question's or a request's kind better than the others do.
    "opening": TextForm(idf=False, first_words=2),
    "opening grams": TextForm(grams=True, first_words=4),
}
# In longer texts, character 4-grams cost much and add little.
_LONGEST_FOR_GRAMS = 300
_SAMPLE_PAIRS = 500
_MANY_COLUMNS, _LIKE_SPREAD = 32, 5.0
# Where this share of the columns owe their spread to a few values, ranks come first.
_WILD_SHARE, _WILD_SPREAD = 0.05, 20.0
# Distances are computed in float32, from the rows' squared lengths.
_FINEST_DISTANCE = 3e-4
# A name is moved toward at most so many rows, and one in so many of an average class's.
_MOST_NEAREST, _ONE_IN = 30, 4


@dataclass(frozen=True)
class Settings:
    text: constants.Mix
    encoders: tuple[float, ...]
    """Each encoder's share of the meaning."""
    use_names: bool
    other_share: float
    """The share of numbers, dates and categories."""
    scaling: str
    measure: Measure
    sharpness: float
    alpha: float


class Part(NamedTuple):
    block: Block
    matrix: Matrix
    """The examples, and then the names of the classes."""
    share: float
    measure: Measure = "cosine"
    unit: float = 1.0
    """The usual distance between two rows."""


class Features:
    def __init__(self, blocks: BlockCache) -> None:
        self._blocks, self._rows = blocks, blocks.rows
        self._named: dict[StoredEncoder, Fitted] = {}
        numbers = enumerate(self._rows.columns.get("numbers", []))
        self._scalings = {("numbers", at): _scalings(X) for at, X in numbers}

    def usual(self) -> Settings:
        """What stands unless held-out rows clearly prefer something else."""
        rows, n_encoders = self._rows, len(self._blocks.encoders)
        beside_text = constants.OTHER_SHARES[0] if rows.others else 0.0
        return Settings(
            text=self._mixes(False)[0] if rows.texts else (),
            encoders=constants.ENCODER_SHARES[n_encoders][0],
            use_names=bool(self._blocks.phrases),
            other_share=beside_text if rows.texts else 1.0,
            scaling=next(chain(*self._scalings.values()), ""),
            measure="euclidean",
            **(constants.TEXT_KERNEL if rows.texts else constants.OTHER_KERNELS[0]),
        )

    def changes(
        self, encoder_optional: bool, names_optional: bool, n_labelled: int
    ) -> Iterator[list[Any]]:
        """For one choice after another, the other values to try."""
        rows, n_encoders = self._rows, len(self._blocks.encoders)
        weighs_text = not n_encoders or n_labelled >= constants.FEWEST_TO_WEIGH_MEANING
        if n_encoders > 1 and weighs_text:
            yield [{"encoders": shares} for shares in constants.ENCODER_SHARES[n_encoders][1:]]
        if rows.texts:
            if weighs_text:
                yield [{"text": mix} for mix in self._mixes(encoder_optional)]
            if self._blocks.phrases and names_optional:
                yield [{"use_names": False}]
            if rows.others:
                yield [{"other_share": share} for share in constants.OTHER_SHARES[1:]]
        if self._scalings:
            yield [{"scaling": name} for name in dict.fromkeys(chain(*self._scalings.values()))]
        if not all(map(is_sparse, rows.matrices)):
            yield [{"measure": "manhattan"}]
        if not rows.texts:
            yield constants.OTHER_KERNELS[1:]

    def parts(self, settings: Settings) -> list[Part]:
        rows, parts = self._rows, []
        for form, share in settings.text:
            share *= 1 - settings.other_share
            if form != "meaning":
                parts.append(Part(*self._blocks.words(_FORMS[form]), share))
                continue
            shares = zip(self._blocks.encoders, settings.encoders, strict=True)
            parts += [
                Part(*self._with_names(encoder), share * own) for encoder, own in shares if own
            ]
        for kind, at in rows.others:
            scalings = self._scalings.get((kind, at), [settings.scaling])
            scaling = settings.scaling if settings.scaling in scalings else scalings[0]
            block, X = self._blocks.other((kind, at), scaling)
            part = Part(block, X, settings.other_share / len(rows.others))
            if not isinstance(rows.columns[kind][at], list):
                measure = "euclidean" if sp.issparse(X) else settings.measure
                part = part._replace(measure=measure, unit=_usual_distance(X[: len(rows)], measure))
            parts.append(part)
        return parts

    def _mixes(self, encoder_optional: bool) -> list[constants.Mix]:
        mixes = constants.MIXES_OF_WORDS
        if self._blocks.encoders:
            mixes = constants.MIXES_WITH_MEANING + (mixes[:1] if encoder_optional else [])
        if sum(map(len, chain(*self._rows.texts))) > _LONGEST_FOR_GRAMS * len(self._rows):
            mixes = [tuple(pair for pair in mix if pair[0] != "grams") for mix in mixes]
        whole = (tuple((form, s / sum(dict(mix).values())) for form, s in mix) for mix in mixes)
        return list(dict.fromkeys(whole))

    def _with_names(self, encoder: StoredEncoder) -> Fitted:
        block, X = fitted = self._blocks.sentences(encoder)
        if (phrases := self._blocks.phrases) and encoder not in self._named:
            names = _among_rows(self._blocks.vectors_of(phrases, encoder), X, self._blocks.job)
            self._named[encoder] = Fitted(block, np.vstack([X, names]))
        return self._named.get(encoder, fitted)


def _among_rows(names: NDArray, rows: NDArray, job: Job) -> NDArray:
    """A name is worded unlike any row, so its vector is moved toward those of the nearest rows."""
    if (k := min(_MOST_NEAREST, len(rows) // (_ONE_IN * len(names)))) < 2:
        return names
    nearest = Kernel.of([rows], [1.0]).nearest([names], k, job)[0]
    return rounded_directions(names + constants.NAME_PULL * rows[nearest].mean(axis=1))


def _scalings(X: Matrix) -> list[str]:
    """The likeliest first."""
    scalings = scalings_for(X)
    if is_sparse(X):
        return scalings
    known = np.ma.masked_invalid(dense(X))
    spreads, sample = known.std(axis=0), known[:: max(1, len(known) // _SAMPLE_PAIRS)]
    usual = np.ma.median(abs(sample - np.ma.median(sample, axis=0)), axis=0)
    if np.ma.filled((usual > 0) & (spreads > _WILD_SPREAD * usual), False).mean() > _WILD_SHARE:
        return ["ranks", "standardised"]
    # Many columns of like spread, such as pixels, are in one unit, and the quiet ones are noise.
    if X.shape[1] >= _MANY_COLUMNS and spreads.max() < _LIKE_SPREAD * np.ma.median(spreads):
        return ["as given", "standardised", "ranks"]
    return [name for name in scalings if name != "unit rows"] + ["ranks"]


def _usual_distance(X: Matrix, measure: Measure) -> float:
    """The median between pairs of rows. Their order comes from a hash, so the pairs are random."""
    sample = X[:: max(1, X.shape[0] // _SAMPLE_PAIRS)]
    gaps = abs(sample[1:] - sample[:-1]).astype(np.float64)
    finest = 0.0
    if measure == "euclidean":
        gaps = (gaps.power(2) if sp.issparse(gaps) else gaps**2) / 2
        finest = _FINEST_DISTANCE * float(row_norms(X, squared=True).max())
    distances = np.asarray(gaps.sum(axis=1)).ravel()
    distances = distances[distances > 1e-12]
    return max(finest, float(np.median(distances)) if len(distances) else 1.0)
