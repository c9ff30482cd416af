"""The calibrator and the finder against their twins, and against chances that are known."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import expit

from reference import calibrator as twin
from scantly._core import tagger
from scantly._heads.head import Calibration, HeldOut
from scantly._heads.pool import Inputs
from scantly._heads.problem import Problem
from scantly._heads.splits import Fold, Splits
from scantly._heads.tag_constants import Prior
from scantly._support.runtime import Job
from scantly._tagger.held_out import HeldOutRows, HeldOutScores

JOB = Job(2)
PRIOR = Prior(scale=1.0)


def drawn_scores(n_heads, n_rows, n_tags=4):
    return np.random.default_rng(0).random((n_heads, n_rows, n_tags), np.float32)


def drawn_rows(chances):
    """Each is left out in turn. The result is also their tags, and their weights as a column."""
    random, every = np.random.default_rng(1), np.arange(len(chances))
    truth, weights = random.random(chances.shape) < chances, random.uniform(0.5, 2, len(every))
    splits = Splits([Fold(every >= 0, every)], every, True)
    problem = Problem(Inputs([]), sp.csr_matrix(truth, dtype=float), weights, splits, 0)
    return HeldOutRows(problem, splits.folds), truth, weights[:, None]


def calibrate(rows, scores, priors, width=4, **options):
    heads = [HeldOut.of(own, width, JOB) for own in scores]
    sides, offsets = rows.numbers % 2 == 1, list(range(scores.shape[2]))
    return tagger.calibrate(HeldOutScores(rows, heads, priors, **options), sides, offsets, JOB)


def applied(found, scores):
    calibrations = [Calibration(*fields) for fields in found.calibrations]
    return tagger.combine(list(scores), calibrations, JOB)


@pytest.mark.parametrize("ceiling", [1.0, 0.6])
def test_a_fit_reaches_the_optimum_that_scipy_finds(ceiling):
    [scores] = drawn_scores(1, 300) * 8 - 4
    rows, truth, weights = drawn_rows(ceiling * expit(scores + 0.3 * np.arange(4) - 1))
    pairs = twin.Pairs([scores], twin.centred_log(rows.counts, rows.counts))
    best = twin.fit(pairs, truth, weights, [PRIOR], np.arange(4), 2.0, ceiling)
    held = HeldOut.of(scores, 4, JOB)
    scored = HeldOutScores(rows, [held], [PRIOR])
    found, _ = tagger.fitted_logits(scored, JOB, deviation=2.0, ceiling=ceiling)
    wanted = np.take_along_axis(pairs.logits(best), held.labels, 1)
    assert_allclose(expit(found), expit(wanted), atol=0.01)
    # A chance near 0 or 1 hides a large error in its logit.
    assert_allclose(found, wanted, atol=0.2)


@pytest.mark.parametrize("counts_others", [False, True])
def test_the_tables_and_the_cross_fitted_chances_are_those_of_the_twin(counts_others):
    scores, priors = drawn_scores(2, 400, 12), [Prior(4, 1, 0, 2.0), Prior(3, 0.5, -1, 2.0)]
    rows, truth, weights = drawn_rows(expit(6 * scores[0] + 5 * scores[1] - 6 - np.arange(12) / 2))
    found = calibrate(rows, 2 * scores, priors, counts_others=counts_others)

    counts, link = rows.counts, found.calibrations[0][1]
    pooled = (counts < 30) & counts_others
    assert pooled.any() == counts_others
    owners = np.where(pooled, pooled.argmax(), np.arange(12))
    pairs = twin.Pairs(scores, twin.centred_log(counts - truth * pooled, counts))
    tail = twin.tail_weights(5 * scores[0] + 3.5 * scores[1], truth, 4, np.arange(12))
    np.put_along_axis(tail, found.tags, 1, axis=1)

    def fit(kept):
        return twin.fit(pairs, truth, weights * tail * kept, priors, owners, 3.0, found.ceiling)

    new = pairs._replace(frequency=twin.centred_log(counts, counts))
    ties = 0.02 * scores.sum(axis=0)
    wanted = twin.linked(link, new.logits(fit(True)) + ties)
    assert_allclose(applied(found, 2 * scores), wanted, atol=0.005)
    odd = rows.numbers[:, None] % 2 == 1
    crossed = twin.linked(link, np.where(odd, pairs.logits(fit(~odd)), pairs.logits(fit(odd))))
    assert_allclose(found.chances, np.take_along_axis(crossed, found.tags, 1), atol=0.005)
    assert found.shares == pytest.approx([6 / 11, 5 / 11], abs=0.05)


def test_thinned_pairs_and_a_sampled_tail_follow_a_curve_that_no_logistic_model_has():
    scores = drawn_scores(1, 40_000, 10)
    logits = 14 * scores[0] - 6
    chances = expit(np.minimum(logits, 0.3 * logits) - 0.5)
    found = calibrate(drawn_rows(chances)[0], scores, [PRIOR], width=6)
    assert abs(applied(found, scores) - chances).mean() < 0.02
    wanted = np.take_along_axis(chances, found.tags, 1).mean()
    assert found.chances.mean() == pytest.approx(wanted, abs=0.005)


def test_a_head_that_points_the_wrong_way_counts_for_nothing():
    scores = drawn_scores(2, 600)
    rows, *_ = drawn_rows(expit(6 * scores[0] - 3 * scores[1] - 2))
    assert calibrate(rows, scores, [PRIOR] * 2).shares == pytest.approx([1, 0], abs=1e-4)


def test_scores_that_show_nothing_still_rank_and_promise_little():
    scores = drawn_scores(1, 2000)
    found = calibrate(drawn_rows(np.full((2000, 4), 0.2))[0], scores, [PRIOR])
    chances = applied(found, scores)
    assert_allclose(chances, 0.2, atol=0.08)
    assert (np.diff(applied(found, np.sort(scores[:, ::500], axis=1).copy()), axis=0) > 0).all()


def test_with_no_pairs_the_priors_stand():
    scores, counts = drawn_scores(1, 9), np.array([50, 9, 20, 7])
    logits = 5 * scores[0] ** 0.5 + 0.02 * scores[0] - 5 + 0.3 * twin.centred_log(counts, counts)
    found = tagger.uninformed([PRIOR], [1.0], counts.tolist(), False)
    assert_allclose(applied(found, scores), expit(logits), atol=1e-5)


def test_the_finder_is_that_of_the_twin():
    description = drawn_scores(6, 300, 20)
    rows, truth, weights = drawn_rows(
        expit(5 * description[0] + description[3] - 3 - np.arange(20) / 3)
    )
    counts, pooled = rows.counts, rows.counts < 10
    assert rows.is_natural
    assert pooled.any()
    tags = np.argsort(-description[0], axis=1).astype(np.uint32)
    candidates = tags, np.take_along_axis(description, tags[None], 2)
    found = tagger.fit_finder(candidates, 1.0, rows, np.zeros((300, 0), "f4"), 0.9, JOB)

    pairs = twin.finder_pairs(description, twin.centred_log(counts - truth * pooled, counts))
    given = truth, weights * (counts > truth), [PRIOR], np.where(pooled, pooled.argmax(), range(20))
    best = np.mean([twin.fit(pairs, *given, deviation, 0.9) for deviation in (0.1, 3.0)], axis=0)
    assert_allclose(expit(pairs.logits(found)), expit(pairs.logits(best)), atol=0.02)

    finder = SimpleNamespace(weights=found, counts=np.float32(counts), scale=1.0, given=0.75)
    logits = twin.finder_pairs(description, twin.centred_log(counts, counts)).logits(found)
    wanted = np.take_along_axis(expit(logits + np.log(0.25)) * ~truth, tags, 1)
    assert_allclose(tagger.missing_chances(finder, candidates, rows.truth), wanted, atol=1e-5)
