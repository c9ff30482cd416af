"""The best tags are screened in float32, and must still be those of all the float64 scores."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from scantly._core import rank
from scantly._support.ridge import Linear
from scantly._support.runtime import Job

N_TAGS = 170


def weights_for(case, random):
    weights = random.normal(size=(50, N_TAGS))
    return {
        "plain": weights,
        "equal tags": weights[:, np.arange(N_TAGS) % 40],
        "closer than float32": weights[:, :1] + 1e-7 * weights,
        "cancelling": weights + 1e7 * (-1.0) ** np.arange(50)[:, None],
        "huge": weights * 1e40,
        "tiny": weights * 1e-44,
    }[case]


@pytest.mark.parametrize(
    "case", ["plain", "equal tags", "closer than float32", "cancelling", "huge", "tiny"]
)
@pytest.mark.parametrize("k", [1, 5, 7, 30])
@pytest.mark.parametrize("n_unseen", [0, 20, N_TAGS - 3])
def test_the_ranking_is_a_stable_sort_of_the_scores(case, k, n_unseen):
    random = np.random.default_rng(0)
    X = sp.vstack([sp.random(500, 50, 0.2, random_state=0), sp.csr_matrix((2, 50))], "csr")
    weights = np.ascontiguousarray(weights_for(case, random))
    model = Linear(weights, weights[0].copy())
    unseen = np.arange(n_unseen, dtype=np.uint32)
    scores = rank.scores(X, model, unseen, Job(1))
    expected = X @ weights + weights[0]
    assert_allclose(scores[:, n_unseen:], expected[:, n_unseen:], atol=1e-12 * abs(weights).max())
    tags, best = rank.score_top_k(X, model, unseen, k, Job(2))
    assert_array_equal(tags, np.argsort(-scores, axis=1, kind="stable")[:, :k])
    assert_array_equal(best, np.take_along_axis(scores, tags, axis=1))
