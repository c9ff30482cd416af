import sys

import matplotlib
import numpy as np
import pytest

from generated import counts_and_tags
from scantly import MCF, RMCV, Tagger, plot

matplotlib.use("agg")


def test_the_tuning_curve_has_a_row_for_each_trial(fitted):
    axes = plot.tuning_curve(fitted[0])
    assert len(axes.get_yticklabels()) == len(fitted[0].report_["trials"])


def test_reliability_draws_the_binned_chances(fitted):
    model, _, _, texts, tags = fitted
    _, curve = plot.reliability(model, texts, tags, k=1, n_bins=1).lines
    best, chances = model.predict_top_k(texts, 1)
    right = np.mean([tag in row for (tag,), row in zip(best, tags, strict=True)])
    assert curve.get_xydata().tolist() == [pytest.approx([chances.mean(), right], abs=1e-5)]


def test_quality_by_frequency_has_full_recall_when_every_tag_is_offered():
    X, Y = counts_and_tags()
    recall, precision = plot.quality_by_frequency(MCF().fit(X, Y), X, Y).patches
    assert (recall.get_height(), precision.get_height()) == pytest.approx((1, Y.mean()))


@pytest.mark.parametrize("make", [Tagger, RMCV])
def test_implications_show_tags_as_plain_text(make, tmp_path):
    tags = [["$\\bad{$", "pet"], ["pet"], ["car"]] * 30
    axes = plot.implications(make().fit(np.random.default_rng(0).random((90, 3)), tags), limit=1)
    axes.figure.savefig(tmp_path / "plot.png")
    assert axes.get_yticklabels()[0].get_text() == "$\\bad{$ → pet"


def test_a_missing_extra_is_named(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        plot.tuning_curve(fitted[0])
