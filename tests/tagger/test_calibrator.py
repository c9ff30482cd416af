"""The calibrator's kernels against their twins, and against chances that are known."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from reference import calibrator as twin
from scantly._core import tagger
from scantly._heads.head import Calibration
from scantly._heads.tag_constants import Prior
from scantly._support.runtime import Job
from scantly._tagger.pairs import Pairs, Sample, centred_log

JOB = Job(2)
COUNTS = np.array([50, 9, 20, 7])
POOLED, OWNERS = np.array([False, True, False, True]), np.array([0, 1, 2, 1])


def sample_of(scores, chances):
    """Every tag of every row."""
    random = np.random.default_rng(1)
    tags = np.tile(np.arange(4, dtype=np.uint32), (len(chances), 1))
    pairs = Pairs(tags, centred_log(COUNTS)[tags], list(scores), list(scores.max(axis=2)))
    return Sample(pairs, random.random(tags.shape) < chances, random.uniform(0.5, 2, tags.shape))


def drawn_scores(n_heads, n_rows):
    return np.random.default_rng(0).random((n_heads, n_rows, 4), np.float32)


def calibrate(samples, priors, scale=1.0):
    return tagger.calibrate(
        samples,
        [np.arange(len(sample.labels)) % 2 == 1 for sample in samples],
        JOB,
        priors=priors,
        scales=[scale] * len(priors),
        greatest=[scale] * len(priors),
        counts=COUNTS.tolist(),
        frequency=centred_log(COUNTS),
        predictable=COUNTS > 0,
        pooled=POOLED,
        deviation=3.0,
    )


def applied(found, scores):
    calibrations = [Calibration(table, found.link, -99.0, 99.0) for table in found.tables]
    return tagger.combine(list(scores), calibrations, JOB)


@pytest.mark.parametrize("ceiling", [1.0, 0.6])
def test_a_fit_reaches_the_optimum_that_scipy_finds(ceiling):
    scores, extra = np.split(drawn_scores(2, 300) * 8 - 4, 2)
    sample = sample_of(scores, ceiling * expit(scores[0] + 0.5 * extra[0] + 0.3 * np.arange(4) - 1))
    sample = sample._replace(pairs=sample.pairs._replace(extra=list(extra)))
    best = twin.fit(sample, [Prior()], OWNERS, 2.0, ceiling)
    for near in (None, np.random.default_rng(0).random(best.shape)):
        found, _ = tagger.fit_logistic(
            sample, Prior(), POOLED, JOB, deviation=2.0, ceiling=ceiling, near=near
        )
        assert_allclose(found, best, atol=0.03)
    assert_allclose(tagger.logits(sample.pairs, found), twin.logits(sample.pairs, found), atol=1e-5)


def test_the_tables_and_the_cross_fitted_chances_are_those_of_the_twin():
    scores, priors = drawn_scores(2, 600), [Prior(4.0, 1.0), Prior(3.0, 0.5, -1.0)]
    sample = sample_of(scores, expit(6 * scores[0] + 5 * scores[1] - 6))
    found = calibrate([sample], priors, scale=2.0)

    def chances(weights):
        fitted = twin.fit(sample._replace(weights=weights), priors, OWNERS, 3.0, found.ceiling)
        return twin.logits(sample.pairs, fitted)

    ties = 0.02 * scores.sum(axis=0)
    wanted = twin.linked(found.link, chances(sample.weights) + ties)
    assert_allclose(applied(found, 2 * scores), wanted, atol=0.005)
    odd = np.arange(600)[:, None] % 2 == 1
    crossed = np.where(odd, chances(sample.weights * ~odd), chances(sample.weights * odd))
    assert_allclose(found.chances, twin.linked(found.link, crossed), atol=0.005)
    assert found.shares == pytest.approx([6 / 11, 5 / 11], abs=0.05)


def test_the_chances_follow_a_curve_that_no_logistic_model_has():
    scores = drawn_scores(1, 100_000)
    logits = 14 * scores[0] - 6
    chances = expit(np.minimum(logits, 0.3 * logits) - 0.5)
    found = calibrate([sample_of(scores, chances)], [Prior()])
    assert abs(applied(found, scores) - chances).mean() < 0.02
    assert abs(found.chances - chances).mean() < 0.02


def test_a_head_that_points_the_wrong_way_counts_for_nothing():
    scores = drawn_scores(2, 600)
    found = calibrate([sample_of(scores, expit(6 * scores[0] - 3 * scores[1] - 2))], [Prior()] * 2)
    assert found.shares == pytest.approx([1, 0], abs=1e-4)


def test_scores_that_show_nothing_still_rank_and_promise_little():
    scores = drawn_scores(1, 2000)
    found = calibrate([sample_of(scores, np.full((2000, 4), 0.2))], [Prior()])
    assert_allclose(applied(found, scores), 0.2, atol=0.08)
    assert (found.tables[0][1] > 1).all()


def test_with_no_pairs_the_priors_stand():
    scores = drawn_scores(1, 9)
    logits = 5 * np.sqrt(scores[0]) + 0.02 * scores[0] - 5 + 0.3 * centred_log(COUNTS)
    assert_allclose(applied(calibrate([], [Prior()]), scores), expit(logits), atol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 31, 3000])
def test_the_tail_is_that_of_the_twin_and_stands_for_every_pair(n_rows):
    random = np.random.default_rng(0)
    scores = random.integers(99, size=(n_rows, 40)).astype(np.float32)
    truth, offsets = random.random(scores.shape) < 0.02, random.integers(n_rows, size=40)
    last = tagger.top_k(scores, 3, JOB)[0][:, -1].tolist()
    rows, tags, weights = tagger.sample_tail(
        scores, sp.csr_matrix(truth, dtype=float), last, offsets.tolist(), JOB
    )
    found = sp.coo_matrix((weights, (rows, tags)), scores.shape).toarray()
    assert_array_equal(found, twin.tail_weights(scores, truth, 3, offsets))
    assert found.sum() == pytest.approx(37 * n_rows, rel=0.02)
