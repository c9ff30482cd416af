import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from scantly import labelers


def test_random_is_seeded_even_and_covers_every_class():
    truth = np.array([0] * 49 + [1])
    draws = np.array([labelers.random(truth, truth, 0.2, random_state=seed) for seed in range(300)])
    assert_array_equal(draws[0], labelers.random(truth, truth, 10, random_state=0))
    assert ((draws == truth).sum(axis=1) == 10).all()
    assert ((draws == -1).sum(axis=1) == 40).all()
    assert (draws[:, -1] == 1).all()
    assert np.ptp((draws[:, :-1] == 0).mean(axis=0)) < 0.15


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
def test_unhelpful_labels_the_outliers(blobs, convert):
    X, truth, _ = blobs
    distances = cdist(X, X)
    remoteness = np.sort(distances)[:, 1:11].mean(axis=1)
    disagreement = (truth[distances.argsort()[:, 1:11]] != truth[:, None]).mean(axis=1)
    for outliers, measure in [("far", remoteness), ("disagree", disagreement)]:
        y = labelers.unhelpful(convert(X), truth, 30, outliers=outliers)
        assert (y == truth).sum() == (y >= 0).sum() == 30
        assert measure[y >= 0].min() >= measure[y < 0].max()


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
def test_lazy_adds_the_nearest_rival_to_the_border_rows(convert):
    X = convert([[0.0], [4], [7], [10], [14], [16], [22]])
    y = labelers.lazy(X, list("aabbbcc"), 4)
    assert y.tolist() == ["a", "a", {"a", "b"}, "b", {"b", "c"}, {"b", "c"}, "c"]


def test_markers_suit_the_classes():
    X = np.zeros((3, 1))
    assert set(labelers.random(X, ["a", "b", "b"], 2)) == {"a", "b", -1}
    assert set(labelers.random(X, np.uint8([0, 1, 1]), 2)) == {0, 1, -1}
    assert set(labelers.random(X, [-1, 1, 1], 2, unlabeled=None)) == {-1, 1, None}


@pytest.mark.parametrize(
    ("y", "labeled", "message"),
    [
        ([-1, 1, 1], 2, "unlabeled=None"),
        ([0, 1, 1], 1, "too few for one in each of 2"),
        ([0, 1, 1], 4, "only 3 rows"),
        ([0, 1, 1], 1.5, "at most 1"),
        ([0, 1, None], 2, "true class of every row"),
    ],
)
def test_bad_arguments(y, labeled, message):
    for labeler in (labelers.random, labelers.unhelpful):
        with pytest.raises(ValueError, match=message):
            labeler(np.eye(3), y, labeled)
