"""Accuracy on public data, the baselines' sanity checks and the demo."""

import io
import re

import numpy as np
import pytest
from rich.console import Console

from contenders.classes import game, peers
from data import trials
from data.classes.official import SETS as OFFICIAL
from data.trials import REPORTED_SEEDS
from scantly import GAMEClassifier, GAMEClassifierCV
from scantly._demo import classes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def official_error(estimator, name):
    splits = [trials.official(name, split) for split in REPORTED_SEEDS]
    return np.mean([game.predict(estimator, split) != split.truth for split in splits])


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(("name", "limit"), [("COIL2", 0.035), ("COIL", 0.13)])
def test_the_defaults_on_the_official_splits(name, limit):
    assert official_error(GAMEClassifier, name) <= limit


@pytest.mark.usefixtures("data_dir")
def test_the_self_tuning_classifier_on_the_official_splits():
    assert np.mean([official_error(GAMEClassifierCV, name) for name in OFFICIAL]) <= 0.215


def test_digits_under_the_lazy_labeller(estimator):
    drawn = [trials.lazy("digits", seed, 0.5) for seed in REPORTED_SEEDS]
    scores = [estimator().fit(t.X, t.y).score(t.X_test, t.truth) for t in drawn]
    assert 1 - np.mean(scores) <= 0.08


@pytest.mark.parametrize("check", [peer.check for peer in peers() if peer.check])
def test_baseline(check):
    check()


def test_the_demo_shows_game_ahead_of_logistic_regression():
    output = io.StringIO()
    classes.run(Console(file=output, width=120))
    plain, ours = map(float, re.findall(r"│ ([\d.]+)%", output.getvalue()))
    assert ours > plain + 10
