"""Whether fresh rows bear out GAMEClassifierCV's probabilities and figures."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_blobs
from sklearn.model_selection import RepeatedKFold

from scantly import GAMEClassifierCV, labelers
from scantly._game.calibration import fit_temperature
from scantly._game.choice import choose
from scantly._game.report import _unbiased_hits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("spread", [2.5, 6.0])
def test_confidence_matches_accuracy_on_many_classes(spread):
    X, truth = make_blobs(2400, 8, centers=15, cluster_std=spread, random_state=0)
    y = labelers.random(X[:400], truth[:400], 120, random_state=0)
    model = GAMEClassifierCV(n_components=100).fit(X[:400], y)
    accuracy = model.score(X[400:], truth[400:])
    assert model.predict_proba(X[400:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)
    low, high = model.report_["intervals"]["held_out_accuracy"]
    assert low - 0.05 < accuracy < high + 0.05


def test_the_temperature_that_made_the_classes_is_found():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 6))
    drawn = random.multinomial(1, softmax(scores / 0.4, axis=1)).astype(bool)
    assert fit_temperature(scores, drawn, np.ones(4000)) == pytest.approx(0.4, rel=0.05)


def test_a_clean_sweep_of_eight_rows_is_not_certainty():
    scores, right = np.tile([1.0, 0.0], (8, 1)), np.tile([True, False], (8, 1))
    temperature = fit_temperature(scores, right, np.ones(8))
    assert softmax(scores[0] / temperature)[0] == pytest.approx(8 / 9, abs=1e-3)


def test_the_luckiest_of_equal_fits_is_not_reported_as_better():
    random, best, reported = np.random.default_rng(0), [], []
    for _ in range(300):
        hits = {name: random.random(30) < 0.5 for name in ("graph", "supervised", "refined")}
        best.append(max(own.mean() for own in hits.values()))
        right = _unbiased_hits(hits, np.arange(30), lambda some: choose(some, None, 2, False))
        reported.append(right.mean())
    assert np.mean(best) > 0.56
    assert np.mean(reported) == pytest.approx(0.5, abs=0.02)


def test_few_rows_draw_a_caution_and_repeats_do_not_narrow_the_interval(blobs):
    X, truth, y = blobs
    assert GAMEClassifierCV().fit(X, truth).report_["caution"] is None
    for cv in (3, RepeatedKFold(n_splits=3, n_repeats=3, random_state=0)):
        assert "15 rows to judge by" in GAMEClassifierCV(cv=cv).fit(X, y).report_["caution"]
    alone = GAMEClassifierCV().fit(X, labelers.random(X, truth, 3, random_state=0)).report_
    assert alone["intervals"] == {}
    assert "not calibrated" in alone["caution"]


def test_classes_seen_once_count_against_the_accuracy(blobs):
    X, truth, _ = blobs
    y = np.where(np.arange(120) < 30, 10 + np.arange(120), truth)
    report = GAMEClassifierCV().fit(X, y).report_
    assert report["held_out_accuracy"] == pytest.approx(0.75 * report["tried"]["supervised"])
    assert "there are 30" in report["caution"]
