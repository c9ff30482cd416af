import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge

from generated import counts_and_tags
from reference import rmcv as twin
from scantly import MCF, RMCV, FastTag, io, metrics

SOLVERS = ["primal", "dual", "coordinate"]
NOISES = [("blankout", 0.6), ("gaussian", 0.4), ("laplace", 0.3), ("poisson", None)]


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_]) if model.fit_intercept else model.coef_


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("noise", "level"), NOISES)
@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("intercept", [True, False])
def test_every_solver_matches_the_papers_alternation(solver, noise, level, container, intercept):
    X, Y = counts_and_tags()
    weights = np.random.default_rng(1).uniform(0.2, 2, len(X))
    W, B = twin.rmcv(
        X, Y, noise=noise, level=level, gamma=0.5, dropout=0.2, layers=2, alpha=0.1,
        weights=weights, intercept=intercept,
    )  # fmt: skip
    model = RMCV(
        noise=noise, noise_level=level, denoising_weight=0.5, tag_dropout=0.2, n_layers=2,
        alpha=0.1, fit_intercept=intercept, solver=solver,
    ).fit(container(X), Y, weights)  # fmt: skip
    assert model.solver_ == solver
    assert_allclose(weights_of(model), W, atol=1e-6)
    assert_allclose(model.enrichment_, B, atol=1e-6)
    assert_allclose(model.enrich(Y), Y @ B.T, atol=2e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("n_tags", [4, 70])
def test_large_sparse_problems_with_a_level_for_each_feature(solver, n_tags):
    """Large enough for the single-precision factor, several tag blocks and lone features."""
    X, Y = counts_and_tags(500, 400, n_tags, density=0.01)
    levels = np.linspace(0.3, 0.9, 400)
    weights = twin.rare_tag_weights(Y)
    W, _ = twin.rmcv(X, Y, noise="blankout", level=levels, gamma=10, dropout=0.1, weights=weights)
    model = RMCV(noise_level=levels, rare_tag_weighting=True, solver=solver, tol=1e-7)
    assert_allclose(weights_of(model.fit(sp.csr_matrix(X), Y)), W, atol=1e-6)


def corrupt(X, noise, level, random):
    if noise == "blankout":
        return X * (random.random(X.shape) >= level) / (1 - level)
    if noise == "poisson":
        return random.poisson(X)
    return (random.normal if noise == "gaussian" else random.laplace)(X, level)


@pytest.mark.parametrize(("noise", "level"), NOISES)
def test_training_on_really_corrupted_copies_converges_to_the_marginalised_model(noise, level):
    X, Y = counts_and_tags(30, 5, 3)
    gamma, dropout, random = 2.0, 0.3, np.random.default_rng(0)
    model = RMCV(noise=noise, noise_level=level, denoising_weight=gamma, tag_dropout=dropout)
    exact = np.column_stack([weights_of(model.fit(X, Y)), model.enrichment_]).T

    def sampled_problem(copies):
        """Eq. 10 on corrupted copies, as least squares in W and B side by side."""
        tags = np.tile(Y, (copies, 1))
        noisy = corrupt(np.tile(X, (copies, 1)), noise, level, random)
        agreement = np.column_stack([noisy, np.ones(len(noisy)), -tags])
        thinned = tags * (random.random(tags.shape) >= dropout)
        denoising = np.column_stack([np.zeros((len(tags), 6)), thinned])
        design = np.vstack([agreement, np.sqrt(gamma) * denoising])
        return design, np.vstack([0 * tags, np.sqrt(gamma) * tags])

    errors = []
    for copies in (10, 10_000):
        design, target = sampled_problem(copies)
        errors.append(np.abs(np.linalg.lstsq(design, target, rcond=None)[0] - exact).max())
    assert errors[1] < min(0.01, errors[0] / 5)

    W, B, S = weights_of(model), model.enrichment_, Y.T @ Y
    extended, Qx = twin.corrupted_moments(X, np.ones(30), noise, level, 0, True)
    Pyy, Qy = twin.dropout_moments(S, dropout)
    marginalised = np.trace(W @ Qx @ W.T - 2 * B @ Y.T @ extended @ W.T + B @ S @ B.T)
    marginalised += gamma * np.trace(B @ Qy @ B.T - 2 * Pyy @ B.T + S)
    assert np.square(design @ exact - target).sum() / copies == pytest.approx(marginalised, 0.01)


@pytest.mark.parametrize("solver", SOLVERS)
def test_alpha_alone_is_ridge(solver):
    X, Y = counts_and_tags()
    model, peer = MCF(noise=None, alpha=20, solver=solver, tol=1e-9).fit(X, Y), Ridge(20).fit(X, Y)
    assert_allclose(model.decision_function(X), peer.predict(X), atol=1e-7)


@pytest.mark.parametrize("solver", ["primal", "dual"])
@pytest.mark.parametrize("shape", [(60, 8), (10, 30)])
def test_singular_least_squares_has_the_minimum_norm(solver, shape):
    X, Y = counts_and_tags(*shape)
    X = np.column_stack([X, 3 * X[:, 0], np.zeros(len(X)), np.full(len(X), 0.1)])
    centred = X - X.mean(axis=0)
    model = MCF(noise=None, solver=solver).fit(X, Y)
    assert_allclose(model.coef_.T, np.linalg.pinv(centred, 1e-10) @ Y, atol=1e-7)
    assert_allclose(model.decision_function(X), LinearRegression().fit(X, Y).predict(X), atol=1e-7)


def test_least_squares_keeps_features_in_tiny_units():
    X, Y = counts_and_tags()
    X = np.column_stack([X, X[:, 3]])
    rescaled = X * np.append([1e-7, 1e6], np.ones(11))
    scores = [MCF(noise=None).fit(data, Y).decision_function(data) for data in (X, rescaled)]
    assert_allclose(*scores, atol=1e-6)


def test_fasttag_is_rmcv_with_gaussian_noise():
    X, Y = counts_and_tags()
    gaussian = RMCV(noise="gaussian", noise_level=np.sqrt(3 / len(X))).fit(X, Y)
    assert_allclose(FastTag(alpha=3).fit(X, Y).coef_, gaussian.coef_, atol=1e-10)


@pytest.mark.parametrize("tol", [1e-2, 1e-3, 1e-5])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_coordinate_descent_meets_its_tolerance(tol, dtype):
    X, Y = counts_and_tags(100, 300, 20, density=0.05)
    model = MCF(noise=None, alpha=30, solver="coordinate", tol=tol).fit(X.astype(dtype), Y)
    # X has full row rank, so the dual variables can be read back from the weights.
    duals = np.linalg.lstsq(X.T / 30, model.coef_.T, rcond=None)[0]
    residual = Y - model.decision_function(X) - duals
    assert tol / 100 < np.linalg.norm(residual) / np.linalg.norm(Y) <= tol


def test_stopping_short_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        MCF(solver="coordinate", max_iter=2).fit(*counts_and_tags())


def test_automatic_depth_equals_a_fit_with_the_depth_it_chose():
    X, Y = counts_and_tags(200, 12, 12)
    model = RMCV(n_layers="auto", top_k=2, tag_dropout=0.3).fit(X, Y)
    fixed = RMCV(n_layers=model.n_layers_, tag_dropout=0.3).fit(X, Y)
    assert_allclose(model.coef_, fixed.coef_)


@pytest.mark.parametrize(
    ("shape", "density", "arguments", "expected"),
    [
        ((5000, 30), 0.3, {}, "primal"),
        ((40, 5000), 0.05, {}, "dual"),
        ((6000, 6000), 0.001, {"alpha": 5, "tol": 1e-2}, "coordinate"),
    ],
)
def test_the_automatic_solver_suits_the_shape(shape, density, arguments, expected):
    X = sp.random(*shape, density=density, format="csr", random_state=np.random.default_rng(0))
    assert MCF(**arguments).fit(X, np.arange(shape[0]) % 7).solver_ == expected


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (MCF(noise="gaussian", noise_level=0.01), (0.2592, 0.4733, 0.3350)),
        (MCF(noise="poisson"), (0.2917, 0.4978, 0.3679)),
        (MCF(noise_level=0.8), (0.3387, 0.4388, 0.3823)),
        (
            RMCV(
                noise_level=0.7, denoising_weight=1, tag_dropout=0.01, n_layers=2,
                rare_tag_weighting=True,
            ),
            (0.3516, 0.4391, 0.3905),
        ),
    ],
)  # fmt: skip
def test_bibtex_check_values(data_dir, model, expected):
    train, test = (io.read(data_dir / f"bibtex/bibtex-{part}.arff") for part in ("train", "test"))
    ranking = model.fit(train.X, train.tags).predict_top_k(test.X)
    assert_allclose(
        metrics.tag_prf_at_k(test.tags, ranking, 5, model.classes_), expected, atol=2e-3
    )
