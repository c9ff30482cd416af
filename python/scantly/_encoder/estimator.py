"""The public Encoder."""

import os
from contextlib import closing
from functools import wraps
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from scantly._encoder.cache import Cache, key_of
from scantly._encoder.identity import Identity, Options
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
        model for English. A model that is not a BERT, an XLM-RoBERTa or a static model, and has
        no ONNX file, needs the sentence-transformers extra.
    cache : bool or path, default=True
        Whether to keep vectors on disk for later runs, or the folder to keep them in. True
        means the folder that ``SCANTLY_CACHE`` names, or else the user's cache folder.
    n_jobs : int or None, default=None
        Threads. None uses every core.
    verbose : bool, default=False
        Whether to show a progress bar.
    precision : {"float32", "int8"}, default="float32"
        "int8" is two or three times as fast, and its vectors are nearly the same. It needs a
        BERT or XLM-RoBERTa model with a ``model.safetensors``.
    prompt : str or None, default=None
        What to put before each text, such as ``"query: "``. None takes the model's own default.
    max_tokens : int or None, default=None
        Read no more of a text than this. None reads up to the model's own limit.
    n_layers : int or None, default=None
        Stop after so many layers. None runs them all. It needs the same kind of model as "int8".
    """

    # For a pickle that was made without them.
    precision: str = "float32"
    prompt: str | None = None
    max_tokens: int | None = None
    n_layers: int | None = None

    def __init__(
        self,
        model: str | os.PathLike[str] = "auto",
        cache: bool | str | os.PathLike[str] = True,
        n_jobs: int | None = None,
        verbose: bool = False,
        *,
        precision: str = "float32",
        prompt: str | None = None,
        max_tokens: int | None = None,
        n_layers: int | None = None,
    ) -> None:
        self.model = model
        self.cache = cache
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.precision = precision
        self.prompt = prompt
        self.max_tokens = max_tokens
        self.n_layers = n_layers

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
        identity, max_tokens = loaded.identity, loaded.max_tokens
        distinct, rows = distinct_texts(texts, _CHARACTERS_A_TOKEN * max_tokens)
        vectors = room_for_vectors(len(distinct), len(rows), identity.width)
        keys = [key_of(loaded.key, text) for text in distinct]
        lacking = np.ones(len(keys), bool)
        for held, values in cache.get_many(keys):
            vectors[held] = np.frombuffer(values, "<f4").reshape(-1, identity.width)
            lacking[held] = False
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
        wanted = self.model, Options.of(self)
        loaded_for, loaded = vars(self).get("_loaded", (None, None))
        if loaded is None or loaded_for != wanted or expected is not None:
            loaded = load(*wanted, cache or Cache(self.cache), expected)
            self._loaded = wanted, loaded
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


def _named_texts(transform: Any) -> Any:
    @wraps(transform)
    def named(self: Encoder, texts: Any = None, *, X: Any = None) -> Any:
        return transform(self, texts if X is None else X)

    return named


# scikit-learn wraps the method for `set_output`, and its wrapper takes the argument only as X.
Encoder.transform = _named_texts(Encoder.transform)  # type: ignore[method-assign]
