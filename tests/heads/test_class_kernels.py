"""The kernels of `Classifier`'s heads against their NumPy twins."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import softmax

from reference import classes as twin
from scantly._core import classes
from scantly._game.graph import neighbor_graph
from scantly._support.runtime import Job

JOB = Job(2)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_lead_and_the_posterior(random, dtype):
    scores = (1000 + random.normal(size=(50, 37))).astype(dtype)
    scores[0, :2] = 1010
    candidates = random.random(scores.shape) < 0.3
    assert classes.mean_lead(scores) == pytest.approx(np.diff(np.sort(scores))[:, -1].mean())
    wanted = softmax(np.where(candidates, 7 * scores.astype(float), -np.inf), axis=1)
    found = classes.posterior(scores, candidates, 7.0)
    assert_allclose(found, wanted, atol=1e-5)
    assert not found[~candidates].any()


@pytest.mark.parametrize(("sparse", "shrinkage"), [(False, 0.3), (False, 1.0), (True, 1.0)])
def test_the_discriminant(random, sparse, shrinkage):
    # Wider than one tile of the Rust core.
    X = (random.normal(size=(500, 400)) * (random.random((500, 400)) < 0.2)).astype(np.float32)
    masses = np.zeros((500, 4), np.float32)
    masses[30:, :3] = random.dirichlet([0.2] * 3, 470)
    wide = X.astype(float)
    found = classes.discriminant(
        sp.csr_matrix(X) if sparse else X,
        masses,
        JOB,
        squares=wide.T @ wide if shrinkage < 1 else None,
        shrinkage=shrinkage,
        share=0.7,
    )
    weights, intercept = twin.discriminant(wide, masses.astype(float), shrinkage, 0.7)
    scores = wide @ weights
    if sparse:
        scores -= 0.7 * (wide**2).sum(axis=1)[:, None] * masses / (masses.sum(axis=0) + 1e-6)
    assert_allclose(found.weights, weights, atol=1e-5)
    assert_allclose(found.intercept, intercept, atol=1e-5)
    assert_allclose(found.scores, scores, atol=1e-4)
    assert not found.scores[:, 3].any()


def test_the_scores_of_words(random):
    X = sp.random(60, 30, 0.15, "csr", np.float32, random)
    believed, masses = random.integers(4, size=40), random.random(40).astype(np.float32)
    counts = ((X[:40].toarray() > 0).T @ (np.eye(5)[believed] * masses[:, None])).astype(np.float32)
    itself = np.where(np.arange(60) < 45, np.arange(60) % 40, -1)
    model = {"believed": believed, "masses": masses, "extra_rows": 2.0, "extra_share": 0.1}
    found = classes.word_scores(X, itself, JOB, counts=sp.csr_matrix(counts), **model)
    wanted = twin.word_scores(X.toarray(), itself, counts.astype(float), **model)
    assert_allclose(found, wanted, atol=1e-12)
    with pytest.raises(ValueError, match="out of range"):
        classes.word_scores(X, itself + 1, JOB, counts=sp.csr_matrix(counts), **model)


@pytest.mark.parametrize("bias", [0, 0.5, 1.5])
def test_the_clustering_score(random, bias):
    X = random.normal(size=(200, 2))
    graph, strata = neighbor_graph(X, 8, JOB), (X[:, 1] > 0).astype(np.int64)
    labelled = bias * X[:, 0] + strata + random.normal(size=200) > 1
    wanted = twin.clustering_score(graph.toarray(), labelled, strata, random, 1000)
    found = classes.clustering_score(graph, labelled, strata, 0, JOB)
    assert found == pytest.approx(wanted, rel=0.15, abs=0.2)


@pytest.mark.parametrize(("lead", "wrong"), [(0, 0), (4, 0), (4, 0.05), (4, 0.15), (40, 0)])
def test_the_doubts_about_labels(random, lead, wrong):
    truth = np.eye(5, dtype=bool)[random.integers(5, size=400)]
    logits = lead * truth + random.normal(size=truth.shape)
    logits[random.random(truth.shape) < 0.01] = -np.inf
    candidates = np.where(random.random((400, 1)) < wrong, np.roll(truth, 1, axis=1), truth)
    candidates |= random.random(truth.shape) < 0.05
    share = classes.suspected_share(logits, candidates, 0.01)
    assert share == pytest.approx(twin.suspected_share(logits, candidates, 0.01))
    wanted = twin.wrong_chances(logits, candidates, share)
    rows, better, chances = map(
        list, zip(*classes.wrong_labels(logits, candidates, share, 9), strict=True)
    )
    assert better == logits[rows].argmax(axis=1).tolist()
    assert_allclose(chances, wanted[rows])
    assert_allclose(chances, -np.sort(-wanted[np.isfinite(wanted)])[:9])


@pytest.mark.parametrize(("wrong", "extra"), [(0, 0), (0.3, 0), (0.1, 0.3), (1, 0)])
def test_the_mixture_reaches_the_optimum_that_scipy_finds(random, wrong, extra):
    truth = np.eye(6)[random.integers(6, size=200)]
    scores = np.float32([lead * truth + random.normal(size=truth.shape) for lead in (2, 1, -1)])
    labels = np.where(random.random((200, 1)) < wrong, random.permutation(truth), truth)
    problem = scores, (labels > 0) | (random.random(truth.shape) < extra), random.random(200) + 0.5
    prior = {"usual": [1.0, 1.0, 1.0, -4.6], "spreads": [1.0, 1.0, 0.5, 1.3]}
    found = classes.fit_mixture(*problem, JOB, start=prior["usual"], **prior)
    bounds = [(0, None)] * 3 + [np.log([1e-4, 0.6])]
    best = minimize(twin.mixture_loss, prior["usual"], (*problem, *prior.values()), bounds=bounds)
    assert_allclose(found, best.x, atol=2e-3)
    with pytest.raises(ValueError, match="coordinates"):
        classes.fit_mixture(*problem, JOB, start=[1.0], **prior)
