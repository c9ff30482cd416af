from io import BytesIO

import numpy as np
import pytest
from scipy.stats import binomtest

from scantly import RMCV, io, metrics
from scantly._workflow.evaluating import evaluate
from scantly._workflow.trained import Trained


def noisy_rows(n_rows, n_tags, seed):
    random, lines = np.random.default_rng(seed), []
    for _ in range(n_rows):
        values = random.normal(size=n_tags)
        tags = np.argsort(-values - random.normal(size=n_tags))[: random.integers(1, n_tags)]
        features = " ".join(f"{place}:{value}" for place, value in enumerate(values))
        lines.append(f"{','.join(map(str, tags))} {features}")
    return io.read(BytesIO("\n".join(lines).encode()))


def fitted(n_tags):
    data = noisy_rows(200, n_tags, 0)
    return RMCV(top_k=2).fit(data.X, data.tags)


@pytest.mark.parametrize("n_tags", [3, 9])
def test_the_figures_are_those_of_the_metrics(n_tags):
    model, data = fitted(n_tags), noisy_rows(150, n_tags, 1)
    figures, intervals, caution = evaluate(Trained(model), data).quality
    ranking, chosen = model.predict_top_k(data.X), model.predict(data.X)
    assert figures == pytest.approx(
        {
            "precision_at_1": metrics.precision_at_k(data.tags, ranking, 1),
            "precision_at_5": metrics.precision_at_k(data.tags, ranking, 5),
            "recall_at_5": metrics.recall_at_k(data.tags, ranking, 5),
            "ndcg_at_5": metrics.ndcg_at_k(data.tags, ranking, 5),
            "micro_f1": metrics.micro_f1(data.tags, chosen),
            "macro_f1": metrics.macro_f1(data.tags, chosen),
        },
        abs=1e-4,
    )
    wilson = binomtest(round(150 * figures["precision_at_1"]), 150).proportion_ci(method="wilson")
    assert intervals["precision_at_1"] == pytest.approx(list(wilson), abs=1e-4)
    assert caution is None


def test_the_intervals_of_small_files_hold_the_figures_of_a_large_one():
    model = Trained(fitted(9))
    true = evaluate(model, noisy_rows(5000, 9, 1)).quality.figures
    small = [evaluate(model, noisy_rows(25, 9, seed)).quality for seed in range(2, 102)]
    for name in small[0].intervals:
        ranges = np.array([quality.intervals[name] for quality in small])
        assert np.mean((ranges[:, 0] <= true[name]) & (true[name] <= ranges[:, 1])) >= 0.9, name
    assert all("too few" in quality.caution for quality in small)
