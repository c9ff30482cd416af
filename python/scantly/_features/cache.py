"""The blocks of one fit. Each is fitted at most once, however many settings use it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import Fitted, Rows, Slot, with_blank_rows
from scantly._features.kinds import KINDS
from scantly._features.sentences import Encoders, Sentences, StoredEncoder
from scantly._features.words import Words
from scantly._support.runtime import Job


class TextForm(NamedTuple):
    """How text becomes counts of terms."""

    grams: bool = False
    first_words: int = 0
    opening: float = 0.0
    idf: bool = True
    """Idf hides the common words, such as "who" and "when", which can tell a question's kind."""


class BlockCache:
    """Every matrix has the training rows, and then a row for each of `phrases`, such as a name."""

    def __init__(
        self, rows: Rows, encoders: Encoders, job: Job, phrases: Sequence[str] = ()
    ) -> None:
        """`rows` must have the vectors of `encoders` already."""
        self.rows, self.encoders, self.phrases = rows, encoders, list(phrases)
        self.job = Job(job.threads)
        self._fitted: dict[object, Fitted] = {}
        self._vocabularies: dict[object, Words] = {}
        blank = [""] * len(phrases)
        texts = [cells + (blank if at else self.phrases) for at, cells in enumerate(rows.texts)]
        unlabelled = None if rows.unlabelled is None else np.pad(rows.unlabelled, (0, len(blank)))
        self._texts = Rows({"text": texts}, unlabelled=unlabelled)

    def take(self, rows: NDArray) -> "BlockCache":
        """A cache for some of the rows, without their sentence vectors."""
        return BlockCache(replace(self.rows, sentences={}).take(rows), {}, self.job)

    def words(self, form: TextForm, columns: Sequence[int] = ()) -> Fitted:
        """Of these columns of text together, or of all."""
        columns = list(columns or range(len(self.rows.texts)))
        if (key := (form, *columns)) not in self._fitted:
            terms = (form.grams, form.first_words, *columns)
            if terms not in self._vocabularies:
                self._vocabularies[terms] = Words.of(
                    self._texts, columns, form.grams, self.job, form.first_words
                )
            words = replace(self._vocabularies[terms], opening=form.opening)
            if not form.idf:
                words = replace(words, idf=np.ones_like(words.idf), unknown_idf=1.0)
            self._fitted[key] = Fitted(words, words.transform(self._texts, self.job))
        return self._fitted[key]

    def sentences(self, encoder: StoredEncoder) -> Fitted:
        """Without rows for the phrases, which `vectors_of` gives."""
        if encoder not in self._fitted:
            self._fitted[encoder] = Sentences.fit(self.rows, encoder, self.job)
        return self._fitted[encoder]

    def vectors_of(self, phrases: list[str], encoder: StoredEncoder) -> NDArray:
        """An empty phrase gets a row of zeros."""
        block, known = self.sentences(encoder).block, np.flatnonzero(list(map(bool, phrases)))
        assert isinstance(block, Sentences)
        vectors = np.zeros((len(phrases), encoder.width), np.float32)
        vectors[known] = block.of_phrases(
            self.encoders[encoder].transform([*filter(None, phrases)])
        )
        return vectors

    def other(self, slot: Slot, scaling: str | None) -> Fitted:
        """For a column that is not text."""
        kind, at = slot
        key = (slot, None if isinstance(self.rows.columns[kind][at], list) else scaling)
        if key not in self._fitted:
            fit = KINDS[kind].fit
            assert fit, f"the kind {kind!r} has no block"
            block, X = fit(self.rows, at, scaling, self.job)
            self._fitted[key] = Fitted(block, with_blank_rows(X, len(self.phrases)))
        return self._fitted[key]
