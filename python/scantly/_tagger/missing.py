"""Finds the tags that rows most likely lack, from their features and from their other tags."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit

from scantly._core import tagger
from scantly._labels.ranking import look_up
from scantly._modelfile.model import check_stored
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.evidence import Evidence
from scantly._tagger.pairs import Pairs, centred_log, fit_logistic, score_terms
from scantly._tagger.scoring import Scorer

_NO_TAG = np.iinfo(np.uint32).max
# Candidates that the known tags add to those from the features.
_IMPLIED = 6
_RIVALS = 16
# (candidate, known tag) pairs to learn from, which is what the time grows with.
_MOST_PAIRS = 1_500_000
# Loose deviations find more tags, and firm ones keep the very first guesses sound: both are used.
_DEVIATION_PENALTIES = (0.1, 3.0)
# Under the calibrator's own ceiling, the surest guesses would all look alike.
_HEADROOM = 1.3
# The weights for a model with no held-out rows: the features and the likeliest companion.
_UNINFORMED = (0.0, 5.0, 0.0, -5.0, 0.3, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0)
_BATCH_PAIRS = 2**20
_TABLES = ("together", "observed", "expected")


class MissingTag(NamedTuple):
    row: int
    tag: Any
    score: float


def _table(left: Matrix, right: Matrix) -> Matrix:
    return sp.csr_matrix(left.T @ right, dtype=np.float32).sorted_indices()


def _describe(
    state: dict[str, Any],
    known: Matrix,
    tags: NDArray,
    scores: NDArray,
    own: NDArray | None,
    job: Job,
) -> tuple[NDArray, NDArray, NDArray, list[NDArray]]:
    """The candidates, which of them are real, their scaled scores, and their other terms."""
    tables = SimpleNamespace(**state)
    tags, terms = tagger.describe_candidates(tables, known, tags, scores, own, _IMPLIED, job)
    real = tags != _NO_TAG
    scaled, *extra = np.moveaxis(terms, -1, 0)
    scaled = scaled / np.float32(state["scale"])
    # A high score means less where the row's other tags score high too.
    positive = scaled.clip(min=0)
    share = positive / (positive[:, :_RIVALS].sum(axis=1, keepdims=True) + np.float32(0.3))
    return tags * real, real, scaled, [*extra, share, share * extra[0]]


def fit_finder(
    Y: Matrix, evidence: Evidence | None, chances: NDArray | None, ceiling: float, job: Job
) -> dict[str, Any]:
    """Hide each held-out row's tags one at a time, and learn to find them again."""
    counts, n_tags = Y.getnnz(axis=0), Y.shape[1]
    state = {
        "together": _table(Y, Y),
        "counts": counts.astype(np.float32),
        "n_rows": float(Y.shape[0]),
    }
    if evidence is None or chances is None:
        empty = sp.csr_matrix((n_tags, n_tags), dtype=np.float32)
        weights = np.tile(np.array(_UNINFORMED, np.float32), (n_tags, 1))
        return state | {"observed": empty, "expected": empty, "scale": 0.7, "weights": weights}
    held, truth = evidence.held, evidence.truth
    places = held.tags.ravel(), np.arange(len(held.tags) + 1) * held.tags.shape[1]
    # Copied, because dropping the negligible chances works in place.
    predicted = sp.csr_matrix(
        (chances.ravel() * (chances.ravel() > 0.005), *places), truth.shape, copy=True
    )
    predicted.eliminate_zeros()
    state |= {
        "observed": _table(truth, truth),
        "expected": _table(truth, predicted),
        "scale": evidence.scale,
    }
    work = np.cumsum(truth.getnnz(axis=1) + 1) * (held.tags.shape[1] + _IMPLIED)
    rows = slice(max(1, int(np.searchsorted(work, _MOST_PAIRS))))
    known = truth[rows]
    tags, real, scores, extra = _describe(
        state, known, held.tags[rows], held.scores[rows], chances[rows], job
    )
    weights, labels = evidence.row_weights[rows, None] * real, (look_up(known, tags) > 0) & real
    pairs = Pairs.of(tags, scores, scores[:, :1], labels, weights, counts, extra)
    ceilings = [min(1.0, _HEADROOM * ceiling)]
    fits = [fit_logistic([pairs], n_tags, ceilings, job, firm)[0] for firm in _DEVIATION_PENALTIES]
    return state | {"weights": np.mean(fits, axis=0).astype(np.float32)}


def _score_candidates(
    state: dict[str, Any], known: Matrix, tags: NDArray, scores: NDArray, job: Job
) -> tuple[NDArray, NDArray, NDArray]:
    """The (row, tag, chance that it applies) of each candidate that its row lacks."""
    tags, real, scores, extra = _describe(state, known, tags, scores, None, job)
    counts = state["counts"]
    terms = [*score_terms(scores, scores[:, :1], centred_log(counts)[tags]), *extra]
    logits = np.einsum("rck,rck->rc", np.stack(terms, axis=-1), state["weights"][tags])
    lacking = real & (look_up(known, tags) == 0) & (counts[tags] > 0)
    return np.nonzero(lacking)[0], tags[lacking], expit(logits[lacking].astype(np.float64))


def find_missing(
    state: dict[str, Any],
    scorer: Scorer,
    X: Matrix,
    known: Matrix,
    limit: int,
    spare: int,
    job: Job,
) -> list[tuple[int, int, float]]:
    """The likeliest (row, tag, chance), from `spare` more candidates a row than usual."""
    n_rows = X.shape[0]
    width = 24 + spare + int(known.getnnz(axis=1).max(initial=0)) + 2 * limit // max(n_rows, 1)
    step = max(1, _BATCH_PAIRS // min(width, known.shape[1]))
    rows, tags, chances = np.zeros(0, np.intp), np.zeros(0, np.uint32), np.zeros(0)
    for start in range(0, n_rows, step):
        batch = slice(start, start + step)
        found = _score_candidates(state, known[batch], *scorer.top_k(X[batch], width), job)
        rows, tags = np.append(rows, start + found[0]), np.append(tags, found[1])
        chances = np.append(chances, found[2])
        floor = np.partition(chances, -limit)[-limit] if 0 < limit < len(chances) else 0
        likely = np.flatnonzero(chances >= floor)
        best = likely[np.lexsort((tags[likely], rows[likely], -chances[likely]))[:limit]]
        rows, tags, chances = rows[best], tags[best], chances[best]
    return list(zip(rows.tolist(), tags.tolist(), chances.tolist(), strict=True))


def check_finder(state: dict[str, Any], n_tags: int) -> None:
    for name in _TABLES:
        check_stored(f"the table {name!r}", state[name], np.float32, (n_tags, n_tags))
    check_stored("the tag counts", state["counts"], np.float32, (n_tags,))
    check_stored(
        "the weights for missing tags", state["weights"], np.float32, (n_tags, len(_UNINFORMED))
    )
    if not (state["scale"] > 0 and state["n_rows"] > 0 and state["counts"].min() >= 0):
        raise ValueError("the state for missing tags is inconsistent")
