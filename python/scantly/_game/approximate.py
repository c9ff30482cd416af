"""Nearly all of each row's nearest neighbours, from an inverted file built with Faiss.

k-means cuts the rows into cells, and a row is compared only with those in the cells nearest to it.
An exact search for a few hundred rows shows how many cells that must be. Faiss finds the cells,
and the exact search's kernel scans them.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from scantly._core import game
from scantly._support.runtime import Job, side_by_side

RECALL = 0.95
"""The share of the true neighbours to find."""
_POOR_RECALL = 0.8
_TRIAL_ROWS = 500
_TRAINING_ROWS_PER_CELL = 30
# A row is compared with about this many others at most, so that time keeps pace with the rows.
_MOST_COMPARED = 16_000
_ROWS_PER_TASK = 8192
_FARTHEST = 1e9


class _Cells(NamedTuple):
    """The rows in the order of their cells, so that a cell's rows need no gathering."""

    centres: NDArray
    starts: NDArray
    cell_of: NDArray
    offsets: NDArray
    """From each row's centre. On these, float32 can still order rows that are close together."""

    def points(self, rows: NDArray) -> NDArray:
        return self.offsets[rows] + self.centres[self.cell_of[rows]]


def approximate_neighbors(X: NDArray, k: int, job: Job) -> NDArray:
    """The numbers of `k` other rows near each row. Threads do not change them."""
    random = np.random.default_rng(0)
    tasks = np.array_split(np.arange(len(X)), -(-len(X) // _ROWS_PER_TASK))
    with threadpool_limits(job.threads):
        cells, order = _cut_into_cells(X, tasks, random, job.part(0.0, 0.1))
        trial = random.choice(len(X), min(_TRIAL_ROWS, len(X)), replace=False)
        n_visits = _visits_needed(cells, trial, k, job.part(0.1, 0.2))

        def search(rows: NDArray, own: Job) -> NDArray:
            return _others(rows, _search(cells, cells.points(rows), n_visits, k + 1, own))

        found = _in_threads(search, tasks, job.part(0.2, 1.0))
    return order[found[np.argsort(order)]]


def _in_threads(work: Callable[[NDArray, Job], NDArray], tasks: list[NDArray], job: Job) -> NDArray:
    def alone(rows: NDArray, own: Job) -> NDArray:
        faiss.omp_set_num_threads(1)
        own.part(0.0, 1.0)  # lets Ctrl-C through
        return work(rows, own)

    return np.concatenate(side_by_side(alone, tasks, job, job.threads))


def _cut_into_cells(
    X: NDArray, tasks: list[NDArray], random: np.random.Generator, job: Job
) -> tuple[_Cells, NDArray]:
    """The cells, and the rows of X in their order."""
    scaled, n_cells = _scaler(X, random), int(np.sqrt(len(X)))
    sample = random.permutation(len(X))[: _TRAINING_ROWS_PER_CELL * n_cells]
    centres = _centres(scaled(sample), n_cells)
    cell_of = _in_threads(lambda rows, _: _nearest_cells(scaled(rows), centres, 1), tasks, job)
    order = np.argsort(cell_of[:, 0], kind="stable")
    cell_of, offsets = cell_of[order, 0], np.empty(X.shape, np.float32)
    for rows in tasks:
        offsets[rows] = scaled(order[rows]) - centres[cell_of[rows]]
    starts = cell_of.searchsorted(np.arange(n_cells + 1)).astype(np.uint32)
    return _Cells(centres, starts, cell_of, offsets), order


def _scaler(X: NDArray, random: np.random.Generator) -> Callable[[NDArray], NDArray]:
    """Gives rows in float32, on the usual rows' scale, so that a wild value costs no precision."""
    sample = X[random.integers(len(X), size=_TRIAL_ROWS)].astype(np.float64)
    centre = np.median(sample, axis=0)
    reach = np.abs(sample - centre).max(axis=1)
    unit = np.median(reach[reach > 0]) if reach.any() else 1.0
    return lambda rows: ((X[rows] - centre) / unit).clip(-_FARTHEST, _FARTHEST).astype(np.float32)


def _centres(sample: NDArray, n_cells: int) -> NDArray:
    means = faiss.Kmeans(sample.shape[1], n_cells, niter=1, seed=0, min_points_per_centroid=1)
    # A round at a time, so that Ctrl-C is seen.
    for _ in range(8):
        means.train(sample, init_centroids=means.centroids)
    return np.asarray(means.centroids)


def _nearest_cells(points: NDArray, centres: NDArray, count: int) -> NDArray:
    return faiss.knn(points, centres, count)[1].astype(np.uint32)


def _visits_needed(cells: _Cells, rows: NDArray, k: int, job: Job) -> int:
    """How many cells a row must visit, going by where the true neighbours of `rows` lie."""
    points, n_cells = cells.points(rows), len(cells.centres)
    truth = _others(rows, _search(cells, points, n_cells, k + 1, job))
    tour = _nearest_cells(points, cells.centres, n_cells)
    turns = np.take_along_axis(np.argsort(tour), cells.cell_of[truth], axis=1)
    compared = np.diff(cells.starts)[tour].mean(axis=0).cumsum()
    last = min(np.quantile(turns, RECALL, method="higher"), np.sum(compared[1:] <= _MOST_COMPARED))
    if (recall := np.mean(turns <= last)) < _POOR_RECALL:
        warnings.warn(
            f"The graph has only about {recall:.0%} of each row's nearest neighbours, with rows "
            "a little farther in place of the others, because the rows spread over many "
            "dimensions. Fewer columns, as from PCA, give a truer graph.",
            stacklevel=2,
        )
    return int(last) + 1


def _search(cells: _Cells, points: NDArray, n_visits: int, k: int, job: Job) -> NDArray:
    """The `k` nearest rows in each point's nearest cells, or in all if those have too few."""
    tours = _nearest_cells(points, cells.centres, n_visits)
    found = game.search_cells(cells, points, tours, k, job)
    if (short := found[:, -1] == game.NOBODY).any() and n_visits < len(cells.centres):
        found[short] = _search(cells, points[short], len(cells.centres), k, job)
    return found


def _others(rows: NDArray, nearest: NDArray) -> NDArray:
    """Each list without its own row, or without its last if copies of the row crowded that out."""
    dropped = nearest == rows[:, None]
    dropped[:, -1] |= ~dropped.any(axis=1)
    return nearest[~dropped].reshape(len(rows), -1)
