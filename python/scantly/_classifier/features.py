"""The ways in which rows can be compared, among which held-out rows choose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.extmath import row_norms

from scantly._classifier.names import among_rows
from scantly._classifier.opening import Opening, without_idf
from scantly._classifier.ranks import Ranks
from scantly._features.block import Block, Rows
from scantly._features.categories import Categories
from scantly._features.numbers import Numbers, is_sparse, scalings_for
from scantly._features.sentences import Sentences
from scantly._features.words import Words
from scantly._heads.kernel import Kernel, Measure
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_Mix = tuple[tuple[str, float], ...]
_WITH_MEANING: list[_Mix] = [
    (("meaning", 0.85), ("words", 0.15)),
    (("meaning", 0.5), ("plain words", 0.25), ("opening", 0.25)),
    (("meaning", 0.3), ("words", 0.35), ("grams", 0.35)),
]
_WORDS_ALONE: list[_Mix] = [
    (("words", 0.4), ("grams", 0.6)),
    (("plain words", 0.4), ("grams", 0.3), ("opening", 0.3)),
    (("words", 1.0),),
]
# In longer texts, character 4-grams cost much and add little.
_LONGEST_FOR_GRAMS = 300
_SAMPLE_PAIRS = 500
_MANY_COLUMNS, _LIKE_SPREAD = 32, 5.0
# Where this share of the columns owe their spread to a few values, ranks come first.
_WILD_SHARE, _WILD_SPREAD = 0.05, 20.0
# Distances are computed in float32, from the rows' squared lengths.
_FINEST_DISTANCE = 3e-4


@dataclass(frozen=True)
class Setting:
    text: _Mix
    """Each form of the text, and its share."""
    use_names: bool
    other_share: float
    """The share of numbers, dates and categories."""
    scaling: str
    measure: Measure
    sharpness: float
    alpha: float

    @property
    def reads_meaning(self) -> bool:
        return "meaning" in dict(self.text)


class Part(NamedTuple):
    block: Block
    matrix: Matrix
    """The examples, and then the names of the classes."""
    share: float
    measure: Measure
    unit: float = 1.0
    """The usual distance between two rows."""


def kernel_of(parts: Sequence[Part], sharpness: float) -> Kernel:
    amounts = [sharpness * part.share / part.unit for part in parts]
    return Kernel.of([part.matrix for part in parts], amounts, [part.measure for part in parts])


def with_blank_rows(X: Matrix, n_rows: int) -> Matrix:
    blank = sp.csr_matrix((n_rows, X.shape[1]), dtype=X.dtype)
    return sp.vstack([X, blank], "csr") if sp.issparse(X) else np.vstack([X, blank.toarray()])


class Features:
    """Fits each block at most once, however many settings use it."""

    def __init__(
        self, rows: Rows, names: list[str], name_vectors: NDArray | None, job: Job
    ) -> None:
        self._rows, self._n_names, self._job = rows, len(names), Job(job.threads)
        self._fitted: dict[object, tuple[Block, Matrix]] = {}
        blank = [""] * len(names)
        texts = [cells + (blank if at else names) for at, cells in enumerate(rows.texts)]
        self._texts = Rows(texts, [], [])
        if rows.sentences is not None and name_vectors is not None:
            moved = among_rows(name_vectors, rows.sentences, self._job)
            vectors = np.vstack([rows.sentences, moved])
            self._fitted["meaning"] = Sentences(vectors.shape[1]), vectors
        self._scalings = [_scalings(X) for X in rows.numbers]

    def first(self) -> Setting:
        """The setting that stands unless held-out rows clearly prefer another."""
        text = self._mixes(False)[0] if self._rows.texts else ()
        others = bool(self._rows.numbers or self._rows.categories)
        scaling = self._scalings[0][0] if self._scalings else ""
        share, sharpness = (0.1 * others, 1.5) if text else (1.0, 1.0)
        return Setting(text, bool(self._n_names), share, scaling, "euclidean", sharpness, 0.1)

    def changes(
        self, *, encoder_optional: bool, names_optional: bool
    ) -> Iterator[list[dict[str, Any]]]:
        """For one choice after another, the other values to try."""
        rows = self._rows
        if rows.texts:
            yield [{"text": mix} for mix in self._mixes(encoder_optional)]
            if self._n_names and names_optional:
                yield [{"use_names": False}]
            if rows.numbers or rows.categories:
                yield [{"other_share": share} for share in (0.01, 0.4, 0.8)]
        if rows.numbers:
            yield [{"scaling": name} for name in dict.fromkeys(chain(*self._scalings))]
            if not all(map(is_sparse, rows.numbers)):
                yield [{"measure": "manhattan"}]
        if not rows.texts:
            yield [{"sharpness": s, "alpha": a} for s, a in [(0.1, 0.003), (3.0, 0.2), (1.0, 1.0)]]

    def parts(self, setting: Setting) -> list[Part]:
        rows, text_share = self._rows, 1 - setting.other_share
        parts = [
            Part(*self._text(form), share * text_share, "cosine") for form, share in setting.text
        ]
        share = setting.other_share / max(1, len(rows.categories) + len(rows.numbers))
        for at in range(len(rows.categories)):
            parts.append(Part(*self._other(Categories.fit, at), share, "cosine"))
        for at, scalings in enumerate(self._scalings):
            scaling = setting.scaling if setting.scaling in scalings else scalings[0]
            fit = (Ranks.fit, at) if scaling == "ranks" else (Numbers.fit, at, scaling)
            block, X = self._other(*fit)
            measure = "euclidean" if sp.issparse(X) else setting.measure
            parts.append(Part(block, X, share, measure, _usual_distance(X[: len(rows)], measure)))
        return parts

    def _mixes(self, encoder_optional: bool) -> list[_Mix]:
        mixes = _WORDS_ALONE
        if "meaning" in self._fitted:
            mixes = _WITH_MEANING + _WORDS_ALONE[:1] * encoder_optional
        length = sum(len(cell) for cells in self._rows.texts for cell in cells) / len(self._rows)
        if length > _LONGEST_FOR_GRAMS:
            mixes = [tuple(pair for pair in mix if pair[0] != "grams") for mix in mixes]
        whole = (tuple((form, s / sum(dict(mix).values())) for form, s in mix) for mix in mixes)
        return list(dict.fromkeys(whole))

    def _text(self, form: str) -> tuple[Block, Matrix]:
        if form not in self._fitted:
            columns = list(range(len(self._texts.texts)))
            if form == "opening":
                return self._fitted.setdefault(form, Opening.fit(self._texts, columns, self._job))
            words, X = Words.fit(self._texts, columns, form == "grams", self._job)
            if form == "plain words":
                words = without_idf(words)
                X = words.transform(self._texts, self._job)
            self._fitted[form] = words, X
        return self._fitted[form]

    def _other(self, fit: Any, *arguments: Any) -> tuple[Block, Matrix]:
        if (fit, arguments) not in self._fitted:
            block, X = fit(self._rows, *arguments, self._job)
            self._fitted[fit, arguments] = block, with_blank_rows(X, self._n_names)
        return self._fitted[fit, arguments]


def _scalings(X: Matrix) -> list[str]:
    """The likeliest first."""
    scalings = scalings_for(X)
    if is_sparse(X):
        return scalings
    known = np.ma.masked_invalid(X.toarray() if sp.issparse(X) else X)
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
