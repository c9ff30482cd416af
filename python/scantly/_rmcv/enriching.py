"""Tag enrichment, for the taggers that have it."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly import metrics
from scantly._core import rank, rmcv
from scantly._labels.tags import read_tags
from scantly._modelfile.schema import Array
from scantly._rmcv.linear import LinearArguments, LinearTagger
from scantly._rmcv.moments import Moments
from scantly._rmcv.solve import Settings, Solution, require_room_to_enrich
from scantly._support.arguments import with_arguments
from scantly._support.ridge import Linear
from scantly._support.runtime import Job
from scantly._support.validation import LARGEST_VALUE, Matrix, check_count, check_number

_HELD_OUT_SHARE = 0.2
_MOST_AUTOMATIC_LAYERS = 10


@with_arguments
class EnrichingArguments(LinearArguments):
    denoising_weight: float = 10.0
    tag_dropout: float = 0.1
    n_layers: int | str = 1


class EnrichingTagger(EnrichingArguments, LinearTagger):
    enrichment_: Annotated[NDArray, Array("f", "labels", "labels")]
    n_layers_: int

    def _settings(self) -> Settings:
        check_number("denoising_weight", self.denoising_weight, above=0, at_most=LARGEST_VALUE)
        check_number("tag_dropout", self.tag_dropout, at_least=0, below=1)
        if isinstance(self.n_layers, str) and self.n_layers != "auto":
            raise ValueError(f"n_layers must be 'auto' or an integer, not {self.n_layers!r}.")
        if self.n_layers != "auto":
            check_count("n_layers", self.n_layers)
        return super()._settings()

    def _check_streamable(self) -> None:
        super()._check_streamable()
        if self.n_layers == "auto":
            raise ValueError(
                "n_layers='auto' needs held-out rows, so it works only with fit. Give a number."
            )

    def _from_rows(
        self, X: Matrix, Y: Matrix, weights: NDArray, settings: Settings, job: Job
    ) -> Solution:
        require_room_to_enrich(X.shape[1], Y.shape[1])
        if self.n_layers == "auto":
            depth = self._choose_depth(X, Y, weights, settings, job.part(0, 0.5))
            job = job.part(0.5, 1)
        else:
            depth = int(self.n_layers)
        return self._enriched(super()._from_rows(X, Y, weights, settings, job), depth, job)

    def _from_moments(self, moments: Moments, settings: Settings, job: Job) -> Solution:
        require_room_to_enrich(moments.n_features_in_, len(moments.classes_))
        plain = super()._from_moments(moments, settings, job)
        return self._enriched(plain, int(self.n_layers), job)

    def _stack(self, tag_moments: tuple[NDArray, NDArray], depth: int, job: Job) -> NDArray:
        return rmcv.enrichment(*tag_moments, self.denoising_weight, self.tag_dropout, depth, job)

    def _enriched(self, plain: Solution, depth: int, job: Job) -> Solution:
        self.enrichment_ = self._stack(plain.tag_moments(), depth, job)
        self.n_layers_ = depth
        return plain.enriched(self.enrichment_, job)

    def _choose_depth(
        self, X: Matrix, Y: Matrix, weights: NDArray, settings: Settings, job: Job
    ) -> int:
        """Add layers while the paper's F1 rises on held-out rows."""
        rows = np.random.default_rng(settings.seed).permutation(np.flatnonzero(weights))
        held, rest = map(np.sort, np.split(rows, [int(_HELD_OUT_SHARE * len(rows))]))
        if not (Y[held].nnz and Y[rest].nnz):
            return 1
        plain = super()._from_rows(X[rest], Y[rest], weights[rest], settings, job)
        tag_moments = plain.tag_moments()
        X_held = X[held]
        best = -1.0
        unseen = np.flatnonzero(Y[rest].getnnz(axis=0) == 0).astype(np.uint32)
        for depth in range(1, _MOST_AUTOMATIC_LAYERS + 1):
            model = plain.enriched(self._stack(tag_moments, depth, job), job)
            top = rank.score_top_k(X_held, model, unseen, self.top_k, job)
            f1 = metrics.tag_prf_at_k(Y[held], top, self.top_k).f1
            if f1 <= best:
                return depth - 1
            best = f1
        return _MOST_AUTOMATIC_LAYERS

    def enrich(self, Y: Any) -> NDArray:
        """Complete each row's tags from those that it has: the paper's B·y.

        Parameters
        ----------
        Y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
            Unknown tags are passed over, with a warning.

        Returns
        -------
        ndarray of shape (n_rows, n_tags)
            Scores, with columns in the order of `classes_`.
        """
        job = self._job()
        known = self._known_tags(read_tags(Y))
        self._require_room_to_score(known.shape[0])
        mapping = np.ascontiguousarray(self.enrichment_.T)
        return rank.scores(known, Linear(mapping, np.zeros(len(mapping))), self._unseen_[:0], job)
