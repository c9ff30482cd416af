"""The public Encoder."""

import os
from contextlib import closing
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from scantly._encoder.cache import Cache, key_of
from scantly._encoder.identity import Identity
from scantly._encoder.loading import Loaded, load
from scantly._encoder.texts import distinct_texts, room_for_vectors
from scantly._support.runtime import running, thread_count

# No real text averages so many, so this cut spares the tokenizer and changes no vector.
_CHARACTERS_A_TOKEN = 50
_VECTORS_A_WRITE = 500


class Encoder(TransformerMixin, BaseEstimator):
    """Turn texts into sentence vectors, which lie close together where the meanings do.

    The model is frozen, so there is nothing to fit. It is downloaded and loaded on first use.

    Parameters
    ----------
    model : str or path, default="auto"
        A folder, or a name on the Hugging Face Hub as ``"owner/model"`` or
        ``"owner/model@revision"``. "auto" is a fixed revision of all-MiniLM-L6-v2, a small
        model for English. A model with no ONNX file needs the sentence-transformers extra.
    cache : bool or path, default=True
        Whether to keep vectors on disk for later runs, or the folder to keep them in. True
        means the folder that ``SCANTLY_CACHE`` names, or else the user's cache folder.
    n_jobs : int or None, default=None
        Threads. None uses every core.
    verbose : bool, default=False
        Whether to show a progress bar.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "auto",
        cache: bool | str | os.PathLike[str] = True,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.cache = cache
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def identity(self) -> Identity:
        """The model's name, revision, SHA-256 and width. This loads the model if need be."""
        return self._load().identity

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Do nothing. This lets an Encoder stand in a pipeline."""
        return self

    def transform(self, texts: Any) -> NDArray:
        """One float32 row of length 1 for each text. A missing value counts as an empty text.

        Only the start of a long text is read, up to the model's own limit. A row's vector does
        not depend on the other rows.
        """
        threads, cache = thread_count(self.n_jobs), Cache(self.cache)
        loaded = self._load(cache)
        identity, max_tokens = loaded.identity, loaded.runner.model.max_tokens
        distinct, rows = distinct_texts(texts, _CHARACTERS_A_TOKEN * max_tokens)
        vectors = room_for_vectors(len(distinct), len(rows), identity.width)
        keys = [key_of(identity.sha256, text) for text in distinct]
        lacking = np.ones(len(keys), bool)
        for at, value in cache.get(keys):
            vectors[at], lacking[at] = np.frombuffer(value, "<f4"), False
        todo = np.flatnonzero(lacking)
        unsaved: list[tuple[bytes, bytes]] = []
        done = 0
        with (
            running(self.n_jobs, self.verbose and len(todo) > 0, "Encoding") as job,
            closing(loaded.run([distinct[at] for at in todo], threads)) as batches,
        ):
            try:
                for positions, batch in batches:
                    places = todo[positions]
                    vectors[places] = batch
                    unsaved += [(keys[at], vectors[at].astype("<f4").tobytes()) for at in places]
                    if len(unsaved) >= _VECTORS_A_WRITE:
                        full, unsaved = unsaved, []
                        cache.put(full)
                    done += len(positions)
                    if job.progress:
                        job.progress(done / len(todo))
            except KeyboardInterrupt:
                cache.put(unsaved, patient=False)
                raise
        cache.put(unsaved)
        return vectors if len(distinct) == len(rows) else vectors[rows]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """The columns' names: encoder0, encoder1 and so on."""
        return np.array([f"encoder{at}" for at in range(self.identity.width)], dtype=object)

    def _load(self, cache: Cache | None = None, expected: Identity | None = None) -> Loaded:
        model, loaded = vars(self).get("_loaded", (None, None))
        if loaded is None or model != self.model:
            loaded = load(self.model, cache or Cache(self.cache), expected)
            self._loaded = self.model, loaded
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_loaded"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags
