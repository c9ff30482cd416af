"""Nearly all of each row's nearest neighbours, from an inverted file built with Faiss.

k-means cuts the rows into cells, and a row is compared only with those in the cells nearest to it.
An exact search for a few hundred rows shows how many cells that must be. Rows that visit a cell are
compared with it together, by a matrix product, which is several times as fast as one at a time.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from scantly._support.runtime import Job, side_by_side

RECALL = 0.95
"""The share of the true neighbours to find."""
_POOR_RECALL = 0.8
_TRIAL_ROWS = 500
_TRAINING_ROWS_PER_CELL = 30
# A row is compared with about this many others at most, so that time keeps pace with the rows.
_MOST_COMPARED = 16_000
_ROWS_PER_TASK = 8192
_TILE = 2**17
_FARTHEST = 1e9


class _Cells(NamedTuple):
    points: NDArray
    centres: NDArray
    members: list[NDArray]


def approximate_neighbors(X: NDArray, k: int, job: Job) -> NDArray:
    """The numbers of `k` other rows near each row. Threads do not change them."""
    import faiss

    random = np.random.default_rng(0)
    points = _in_single_precision(X, random)
    n_cells = int(np.sqrt(len(X)))
    with threadpool_limits(job.threads):
        sample = random.permutation(len(X))[: _TRAINING_ROWS_PER_CELL * n_cells]
        centres = _centres(points[sample], n_cells)
        cell_of = _nearest(points, centres, 1, job.part(0.0, 0.1))[:, 0]
        order = np.argsort(cell_of, kind="stable")
        cells = _Cells(points, centres, _grouped(cell_of[:, None], n_cells))
        n_visits = _visits_needed(cells, cell_of, sample[-_TRIAL_ROWS:], k, job.part(0.1, 0.2))

        def search(rows: NDArray, own: Job) -> NDArray:
            faiss.omp_set_num_threads(1)
            return _others(rows, _search(cells, rows, n_visits, k + 1, own))

        tasks = np.array_split(order, -(-len(X) // _ROWS_PER_TASK))
        found = np.concatenate(side_by_side(search, tasks, job.part(0.2, 1.0)))
    return found[np.argsort(order)]


def _in_single_precision(X: NDArray, random: np.random.Generator) -> NDArray:
    """Centred and scaled by the usual rows, so that a wild value costs them no precision."""
    sample = X[random.integers(len(X), size=_TRIAL_ROWS)].astype(np.float64)
    centre = np.median(sample, axis=0)
    reach = np.abs(sample - centre).max(axis=1)
    unit = np.median(reach[reach > 0]) if reach.any() else 1.0
    points = np.empty(X.shape, np.float32)
    for start in range(0, len(X), _ROWS_PER_TASK):
        rows = slice(start, start + _ROWS_PER_TASK)
        points[rows] = np.clip((X[rows] - centre) / unit, -_FARTHEST, _FARTHEST)
    return points


def _centres(sample: NDArray, n_cells: int) -> NDArray:
    import faiss

    means = faiss.Kmeans(sample.shape[1], n_cells, niter=1, seed=0, min_points_per_centroid=1)
    # A round at a time, so that Ctrl-C is seen.
    for _ in range(8):
        means.train(sample, init_centroids=means.centroids)
    return np.asarray(means.centroids)


def _grouped(cells_of_rows: NDArray, n_cells: int) -> list[NDArray]:
    """For each cell, the rows that name it."""
    n_rows, width = cells_of_rows.shape
    parts = np.ones(n_rows * width, bool), cells_of_rows.ravel(), np.arange(n_rows + 1) * width
    by_cell = sp.csr_matrix(parts, (n_rows, n_cells)).tocsc()
    return np.split(by_cell.indices.astype(np.int64), by_cell.indptr[1:-1])


def _distances(points: NDArray, among: NDArray, job: Job) -> Iterator[tuple[slice, NDArray]]:
    """Squared distances, in tiles of whole rows that are small enough to stay in the cache."""
    import faiss

    step = max(32, _TILE // len(among))
    for start in range(0, len(points), step):
        job.part(0.0, 1.0)  # lets Ctrl-C through
        rows = slice(start, start + step)
        yield rows, faiss.pairwise_distances(points[rows], among)


def _nearest(points: NDArray, among: NDArray, k: int, job: Job) -> NDArray:
    """The places of exactly the `k` nearest, in any order."""
    found = np.empty((len(points), k), np.intp)
    for rows, tile in _distances(points, among, job):
        found[rows] = tile.argmin(1, keepdims=True) if k == 1 else tile.argpartition(k - 1)[:, :k]
    return found


def _visits_needed(cells: _Cells, cell_of: NDArray, rows: NDArray, k: int, job: Job) -> int:
    """How many cells a row must visit, going by where the true neighbours of `rows` lie."""
    points, centres, members = cells
    truth = _others(rows, _nearest(points[rows], points, k + 1, job))
    tour = np.vstack([tile.argsort() for _, tile in _distances(points[rows], centres, job)])
    turns = np.take_along_axis(np.argsort(tour), cell_of[truth], axis=1)
    compared = np.array([len(own) for own in members])[tour].mean(axis=0).cumsum()
    last = min(np.quantile(turns, RECALL, method="higher"), np.sum(compared[1:] <= _MOST_COMPARED))
    if (recall := np.mean(turns <= last)) < _POOR_RECALL:
        warnings.warn(
            f"The graph has only about {recall:.0%} of each row's nearest neighbours, with rows "
            "a little farther in place of the others, because the rows spread over many "
            "dimensions. Fewer columns, as from PCA, give a truer graph.",
            stacklevel=2,
        )
    return int(last) + 1


def _search(cells: _Cells, rows: NDArray, n_visits: int, k: int, job: Job) -> NDArray:
    import faiss

    points, best = cells.points[rows], faiss.ResultHeap(len(rows), k)
    visitors = _grouped(_nearest(points, cells.centres, n_visits, job), len(cells.centres))
    for centre, own, guests in zip(cells.centres, cells.members, visitors, strict=True):
        if len(own) and len(guests):
            # From the cell's centre, float32 can still order rows that are close together.
            pair = points[guests] - centre, cells.points[own] - centre
            for part, tile in _distances(*pair, job):
                best.add_result_subset(guests[part], tile, own)
    best.finalize()
    if (short := best.I[:, -1] < 0).any():
        best.I[short] = _nearest(points[short], cells.points, k, job)
    return best.I


def _others(rows: NDArray, nearest: NDArray) -> NDArray:
    """Each list without its own row, or without its last if copies of the row crowded that out."""
    dropped = nearest == rows[:, None]
    dropped[:, -1] |= ~dropped.any(axis=1)
    return nearest[~dropped].reshape(len(rows), -1)
