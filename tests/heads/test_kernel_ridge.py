"""Kernel ridge against a NumPy twin that really fits again without the rows left out."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from scantly._heads import kernel_ridge
from scantly._heads.kernel import Kernel
from scantly._heads.kernel_ridge import KernelSystem
from scantly._modelfile.schema import check_declared
from scantly._modelfile.values import decode, encode
from scantly._support.runtime import Job

JOB = Job(2)
ALPHA = 0.3
JITTER = 0.01
# More than one tile of the Rust core.
N_ROWS = 420


def distances(blocks, sharpness, measures):
    total = 0
    for X, amount, measure in zip(blocks, sharpness, measures, strict=True):
        X = (X.toarray() if sp.issparse(X) else X).astype(float)
        unit = X / np.maximum(1, np.linalg.norm(X, axis=1, keepdims=True))
        by_measure = {
            "cosine": 1 - unit @ unit.T,
            "euclidean": cdist(X, X, "sqeuclidean") / 2,
            "manhattan": cdist(X, X, "cityblock"),
        }
        total = total + amount * by_measure[measure]
    return total


def twin(K, Y, weights, centre, landmarks):
    """Every row's scores. Rows of weight zero do not train."""
    mean = weights @ Y / weights.sum() if centre else 0
    weighted = weights[:, None] * (Y - mean)
    if landmarks is None:
        return mean + K @ np.linalg.solve(weights[:, None] * K + ALPHA * np.eye(len(K)), weighted)
    side = K[:, landmarks]
    penalty = side[landmarks] + JITTER * np.eye(len(landmarks))
    return mean + side @ np.linalg.solve(
        side.T * weights @ side + ALPHA * penalty, side.T @ weighted
    )


@pytest.fixture(scope="module")
def problem():
    random = np.random.default_rng(0)
    words = sp.random(N_ROWS, 40, 0.1, "csr", np.float32, random)
    blocks = [random.normal(0, 0.25, (N_ROWS, 19)).astype(np.float32), words] * 2
    blocks.append(blocks[0])
    settings = [1.5, 0.5, 0.2, 0.1, 0.05], ["cosine"] * 2 + ["euclidean"] * 2 + ["manhattan"]
    Y = random.integers(-1, 2, (N_ROWS, 3)) * (random.random((N_ROWS, 3)) < 0.4)
    weights = random.choice([0, 0.5, 1, 3], N_ROWS)
    return Kernel.of(blocks, *settings), distances(blocks, *settings), Y, weights


@pytest.mark.parametrize("n_landmarks", [None, 60])
@pytest.mark.parametrize(
    ("centre", "precise", "form"), [(True, False, sp.csr_matrix), (False, True, np.array)]
)
def test_scores_and_held_out_scores(problem, monkeypatch, n_landmarks, centre, precise, form):
    if precise:
        monkeypatch.setattr(kernel_ridge, "_SINGLE_PRECISION_CONDITION", 0)
    kernel, distance, Y, weights = problem
    limits = {"most_exact": 0, "most_landmarks": n_landmarks} if n_landmarks else {}
    system = KernelSystem(kernel, JOB, alpha=ALPHA, n_outputs=3, weights=weights, **limits)
    fit = system.solve(form(Y), JOB, centre=centre)
    K, landmarks = np.exp(-distance), fit.model.rows if n_landmarks else None

    def check(scores, rows, trains):
        wanted = twin(K, Y, weights * trains, centre, landmarks)[rows]
        assert_allclose(scores, wanted, atol=1e-7 if precise else 3e-4)

    every = np.arange(N_ROWS)
    assert weights[fit.model.rows].all()
    check(fit.model.scores(kernel.anchors, JOB), every, True)
    alone = fit.held_out(JOB)
    for row in (weights.argmin(), weights.argmax(), N_ROWS - 1):
        check(alone[row], row, every != row)

    # The last rows have no unit, and always train.
    units = np.random.default_rng(1).permutation(np.repeat([7, 2, 5, 9, 4], [1, 3, 30, 100, 270]))
    rows = np.array([np.flatnonzero(units == unit)[-1] for unit in (9, 2, 4, 7, 5, 2)])
    for row, scores in zip(rows, fit.held_out(JOB, units, rows), strict=True):
        check(scores, row, ~np.isin(every, np.flatnonzero(units == units[row])))

    folds = [(every % 3 > 0, every[::-1][2::6]), (every < 100, every[100:140])]
    for trains, held in folds:
        check(fit.held_out(JOB, trains, held), held, trains)


@pytest.mark.parametrize("n_landmarks", [None, 40])
def test_held_out_scores_across_batches_of_rows(n_landmarks):
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(3300, 3)).astype(np.float32), random.normal(size=(3300, 2))
    limits = {"most_exact": 0, "most_landmarks": n_landmarks} if n_landmarks else {}
    system = KernelSystem(
        Kernel.of([X], [1], ["euclidean"]), JOB, alpha=ALPHA, n_outputs=2, **limits
    )
    fit, units = system.solve(Y, JOB, centre=True), np.arange(3300) // 5
    scores = fit.held_out(JOB, units)
    K, landmarks = np.exp(-cdist(X, X, "sqeuclidean") / 2), fit.model.rows if n_landmarks else None
    for unit in (0, units[-1]):
        wanted = twin(K, Y, (units != unit).astype(float), True, landmarks)[units == unit]
        assert_allclose(scores[units == unit], wanted, atol=2e-3)


def test_the_threads_do_not_change_the_result(problem):
    kernel, _, Y, _ = problem
    one, two = (
        KernelSystem(kernel, job, alpha=ALPHA, n_outputs=3).solve(Y, job).held_out(job)
        for job in (Job(1), Job(3))
    )
    assert_array_equal(one, two)


def test_heavy_copies_of_a_row_are_solved_in_double_precision():
    kernel = Kernel.of([np.repeat(np.eye(2), 20, axis=0)], [1.0])
    Y = np.arange(40.0)[:, None]
    system = KernelSystem(kernel, JOB, alpha=0.1, n_outputs=1, weights=np.full(40, 1e7))
    assert_allclose(system.solve(Y, JOB).model.scores([np.eye(2)], JOB), [[9.5], [29.5]], atol=1e-3)


def test_a_fit_without_any_row_scores_zero(problem):
    kernel, _, Y, _ = problem
    fit = KernelSystem(kernel, JOB, alpha=ALPHA, n_outputs=3).solve(Y, JOB, centre=True)
    assert not fit.held_out(JOB, np.zeros(N_ROWS, int)).any()


def test_a_model_keeps_to_its_size_and_can_be_stored(problem, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_MOST_NUMBERS", 5000)
    kernel, _, Y, _ = problem
    model = KernelSystem(kernel, JOB, alpha=ALPHA, n_outputs=3).solve(Y, JOB).model
    assert 4500 < model.coefficients.size + sum(X.size for X in model.kernel.anchors) < 5200
    arrays = []
    stored = decode(encode(model, arrays), dict(enumerate(arrays)))
    check_declared(stored, {})
    assert_array_equal(stored.scores(kernel.anchors, JOB), model.scores(kernel.anchors, JOB))


def test_nearest_anchors(problem):
    kernel, distance, _, _ = problem
    _, found = kernel.nearest([X[:9] for X in kernel.anchors], 4, JOB)
    assert_allclose(found, np.sort(distance[:9])[:, :4], atol=1e-5)
    others = distance + np.diag(np.full(N_ROWS, np.inf))
    anchors, _ = kernel.nearest(None, 4, JOB)
    assert_allclose(np.take_along_axis(others, anchors, 1), np.sort(others)[:, :4], atol=1e-5)


def test_a_factorisation_can_be_stopped():
    def stop(share):
        raise KeyboardInterrupt

    kernel = Kernel.of([np.random.default_rng(0).normal(size=(8000, 8))], [1.0])
    with pytest.raises(KeyboardInterrupt):
        KernelSystem(kernel, Job(1, stop), alpha=1, n_outputs=1)
