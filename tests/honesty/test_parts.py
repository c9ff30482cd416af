"""The statistics behind the figures, against plain formulas and simulations."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from scantly._heads.kernel import Kernel
from scantly._support.intervals import mean_interval
from scantly._support.runtime import Job
from scantly._trust import standing
from scantly._trust.confidence import Confidence, acceptable, slope_for, strangers
from scantly._trust.guesses import Guesses
from scantly._trust.repeats import Repeats
from scantly._trust.shares import estimate_shares

JOB = Job(1)


def one_hot(classes, n_classes):
    return sp.csr_matrix(np.eye(n_classes)[classes])


def guesses_of(chances):
    order = np.argsort(-chances, axis=1)
    return Guesses(order, np.take_along_axis(chances, order, 1), np.ones(len(chances), int))


@pytest.mark.parametrize("right", [0, 17, 50])
def test_a_moved_interval_is_wilsons_for_its_new_centre(right):
    expected = binomtest(right, 50).proportion_ci(method="wilson")
    assert_allclose(mean_interval(np.arange(50) < 30, centre=right / 50), expected, atol=1e-4)


def test_leaving_one_out_equals_fitting_without_it():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 3)).astype(np.float32), random.normal(size=(30, 1))
    found = standing.Ridge(Kernel.of([X], [1.0], ["euclidean"]), 0.5, JOB).left_out(np.float32(y))
    K = rbf_kernel(X, gamma=0.5)
    for row in (0, 7):
        rest = np.arange(30) != row
        peer = KernelRidge(alpha=0.5, kernel="precomputed").fit(K[rest][:, rest], y[rest])
        assert_allclose(found[row], peer.predict(K[[row]][:, rest])[0], atol=1e-4)


def standing_of(choose, seed):
    random = np.random.default_rng(seed)
    classes = random.integers(2, size=400)
    X = (random.normal(size=(400, 4)) / 2 + np.outer(classes - 0.5, [1, 0, 0, 0])).astype(
        np.float32
    )
    order = np.argsort(choose(X, random))
    kernel = Kernel.of([X[order]], [0.5], ["euclidean"])
    return standing.compare(kernel, one_hot(classes[order[:80]], 2), True, seed, JOB)


def test_random_labels_seldom_look_biased_and_biased_ones_nearly_always():
    def count(choose):
        return sum(bool(standing_of(choose, seed).bias) for seed in range(40))

    assert count(lambda X, random: random.random(len(X))) <= 8
    assert count(lambda X, random: X[:, 1]) == 40
    assert count(lambda X, random: -abs(X[:, 0]) + random.normal(size=len(X)) / 3) >= 38
    assert count(lambda X, random: abs(X[:, 0]) + random.normal(size=len(X)) / 5) >= 38


def test_the_shift_meets_the_measured_share_and_the_slope_follows_many_rows():
    random = np.random.default_rng(0)
    odds = random.normal(1, 2, 20_000)
    hits = random.random(len(odds)) < expit(odds / 2)
    assert slope_for(expit(odds), hits) == pytest.approx(0.5, abs=0.03)
    guesses = Guesses(np.zeros((len(odds), 1), int), expit(odds)[:, None], np.ones(len(odds), int))
    met = Confidence(0.5, 0, 0.9).meeting(guesses, 0.4, 30, 0, 1)
    assert met.of_rows(guesses).mean() == pytest.approx(0.4, abs=1e-3)
    assert met(np.array([1.0])) <= 0.9


def test_as_many_rows_are_accepted_as_the_mean_allows():
    sure = np.array([0.7, 1.0, 0.5, 0.95, 0.85])
    assert acceptable(sure, 0.9).tolist() == [False, True, False, True, True]
    assert not acceptable(sure * 0.8, 0.9).any()


def test_strange_rows_are_marked_only_beyond_the_usual_few():
    novelty, unsure = np.random.default_rng(0).normal(size=1000).clip(max=3), np.full(1000, 0.5)
    assert not strangers(novelty, 1.645, unsure, 0).any()
    novelty[:300] += 6
    assert strangers(novelty, 1.645, unsure, 0)[:300].mean() > 0.95
    assert not strangers(novelty, 1.645, np.full(1000, 0.99), 0).any()


def test_shares_hold_though_the_model_favours_one_class():
    covered, narrower = [], []
    for seed in range(200):
        random = np.random.default_rng(seed)
        classes = (random.random(1000) < 0.3).astype(int)
        chance = expit(3 * (2 * classes - 1) - 1.5 + 2 * random.normal(size=1000))
        guesses, truth = (
            guesses_of(np.column_stack([1 - chance, chance])),
            one_hot(classes[:100], 2),
        )
        found = estimate_shares(
            truth, guesses.take(slice(100, None)), guesses.take(slice(100)), truth
        )
        low, high = found.intervals[1]
        alone = binomtest(classes[:100].sum(), 100).proportion_ci(method="wilson")
        covered.append(low <= classes.mean() <= high)
        narrower.append(high - low < alone.high - alone.low)
    assert min(np.mean(covered), np.mean(narrower)) > 0.92


def test_equal_rows_outweigh_the_model_unless_they_disagree():
    hashes = np.array([1, 2, 2, 1, 2, 3], np.uint64)
    repeats = Repeats.of(hashes, one_hot([0, 0, 1, 0, 0, 0], 3), np.arange(6) < 3, True)
    model = guesses_of(np.tile([0.1, 0.3, 0.6], (3, 1)))
    found = repeats.applied(model, hashes[3:], None)
    assert found.labels[:, 0].tolist() == [0, 1, 2]
    heeded = 1 / (1 + repeats.doubt)
    assert_allclose(found.chances[:, 0], [heeded + 0.1 * (1 - heeded), 0.74, 0.6], atol=0.01)
    assert Repeats.of(hashes[[0, 1, 5]], one_hot([0, 1, 0], 3), np.arange(3) < 2, True) is None
