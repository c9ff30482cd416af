import numpy as np
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from generated import counts_and_tags
from scantly import RMCV

problems = st.builds(
    counts_and_tags, st.integers(8, 40), st.integers(1, 20), st.integers(1, 8), st.integers(0, 999)
)
solvers = st.sampled_from(["primal", "dual", "coordinate"])
seeds = st.integers(0, 999).map(np.random.default_rng)
few = settings(max_examples=40)


def fit(solver, X, Y, weights=None, **arguments):
    return RMCV(solver=solver, tol=1e-10, max_iter=10**5, **arguments).fit(X, Y, weights)


def scores(solver, X, Y, weights=None, **arguments):
    return fit(solver, X, Y, weights, **arguments).decision_function(X)


@few
@given(problems, solvers, seeds)
def test_a_whole_weight_equals_repeated_rows(problem, solver, random):
    X, Y = problem
    repeats = np.maximum(random.integers(0, 3, len(X)), Y[:, 0])
    repeated = fit(solver, X.repeat(repeats, axis=0), Y.repeat(repeats, axis=0))
    assert_allclose(scores(solver, X, Y, repeats), repeated.decision_function(X), atol=1e-7)


@few
@given(problems, solvers, seeds)
def test_the_order_of_rows_features_and_tags_is_immaterial(problem, solver, random):
    X, Y = problem
    rows, features, tags = map(random.permutation, (*X.shape, Y.shape[1]))
    shuffled = scores(solver, X[rows][:, features], Y[rows][:, tags])
    assert_allclose(shuffled, scores(solver, X, Y)[rows][:, tags], atol=1e-7)


@few
@given(problems, solvers, seeds)
def test_blankout_ignores_the_units_of_features_and_weights(problem, solver, random):
    X, Y = problem
    rescaled = X * 10.0 ** random.integers(-6, 7, X.shape[1])
    assert_allclose(scores(solver, rescaled, Y, 7.0), scores(solver, X, Y), atol=1e-7)


@few
@given(problems, solvers, seeds)
def test_the_intercept_absorbs_a_shift_under_gaussian_noise(problem, solver, random):
    X, Y = problem
    shifted = X + random.normal(size=X.shape[1])
    both = [scores(solver, data, Y, noise="gaussian", noise_level=0.5) for data in (X, shifted)]
    assert_allclose(*both, atol=1e-7)


@few
@given(problems, solvers)
def test_every_solver_on_sparse_rows_equals_primal_on_dense_ones(problem, solver):
    X, Y = problem
    assert_allclose(scores(solver, sp.csr_matrix(X), Y), scores("primal", X, Y), atol=1e-7)


@few
@given(problems, st.integers(1, 10))
def test_top_k_equals_a_stable_sort_of_the_scores(problem, k):
    X, Y = problem
    model = fit("primal", X, Y)
    tags, best = model.predict_top_k(X, k)
    assert_array_equal(tags, np.argsort(-model.decision_function(X), kind="stable")[:, :k])
    assert_array_equal(best, np.take_along_axis(model.decision_function(X), tags, axis=1))
