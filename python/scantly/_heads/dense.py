"""What heads share if they score every tag at once."""

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.head import Calibration, Head, HeldOut, Holding, Noise, Problem
from scantly._heads.splits import Fold
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_BATCH_ROWS = 1024


class DenseHead:
    """The Head protocol, from `own_scores`."""

    def own_scores(self, X: Matrix, job: Job) -> NDArray:
        raise NotImplementedError

    def scores(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        scores = np.ascontiguousarray(self.own_scores(X, job), np.float32)
        return scores if calibration is None else tagger.combine([scores], [calibration], job)

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        batches = (X[at : at + _BATCH_ROWS] for at in range(0, X.shape[0] or 1, _BATCH_ROWS))
        ranked = [tagger.top_k(self.scores(batch, calibration, job), k, job) for batch in batches]
        return np.concatenate([r[0] for r in ranked]), np.concatenate([r[1] for r in ranked])

    def weights_of(self, tag: int, features: NDArray) -> NDArray | None:
        return None


def from_matrix(rows: NDArray, scores: NDArray, width: int, job: Job) -> HeldOut:
    scores = np.ascontiguousarray(scores, np.float32)
    return HeldOut(rows, *tagger.top_k(scores, width, job), [scores])


class FixedLearner:
    """For a head that no row's tags have shaped, so that all its scores are held out."""

    def __init__(self, problem: Problem, head: Head, job: Job) -> None:
        self.problem, self._head, self._job = problem, head, job

    def held_out(self, noise: Noise, folds: list[Fold], width: int, holding: Holding) -> HeldOut:
        rows = np.concatenate([fold.held for fold in folds])
        scores = self._head.scores(self.problem.X[rows], None, self._job)
        return from_matrix(rows, scores, width, self._job)

    def leaves_one_out(self, noise: Noise) -> bool:
        return True

    def final(self, noise: Noise) -> Head:
        return self._head
