"""The solver against check values, cvxpy, logistic regression and its NumPy twin."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reference.game import Game, batch_eg
from scantly import GAMEClassifier

TERMS = ["sets", "graph", "expectations", "smoothing"]
COMBINATIONS = [terms for size in range(5) for terms in itertools.combinations(TERMS, size)]


def random_game(seed, terms=TERMS, n_classes=3):
    random = np.random.default_rng(seed)
    n_rows = 3 * n_classes + 6
    X = np.column_stack([random.normal(size=(n_rows, 4)) / 2, np.ones(n_rows)])
    candidates = np.eye(n_classes, dtype=bool)[np.arange(n_rows) % n_classes]
    candidates[-4:] = True
    if "sets" in terms:
        candidates[n_classes:] |= random.random((n_rows - n_classes, n_classes)) < 0.4
    links = np.triu(random.random((n_rows, n_rows)) * (random.random((n_rows, n_rows)) < 0.3), 1)
    targets = random.random((n_classes, 2)) / n_classes
    targets[0, 1] = np.nan
    return Game(
        X,
        candidates,
        C=2.0,
        graph=links + links.T,
        graph_weight=1.5 * ("graph" in terms),
        smoothing=0.2 * ("smoothing" in terms),
        features=random.random((n_rows, 2)),
        targets=targets,
        expectation_weight=20.0 * ("expectations" in terms),
        weights=random.uniform(0.5, 2, n_rows),
    )


def fit(game, convert=np.asarray, **settings):
    model = GAMEClassifier(
        kernel="linear",
        C=game.C,
        graph_weight=game.graph_weight,
        smoothing=game.smoothing,
        expectation_targets=game.targets,
        expectation_weight=game.expectation_weight,
        random_state=0,
        **{"tol": 1e-9, "max_iter": 20_000, **settings},
    )
    X = convert(game.X[:, :-1])
    return model.fit(X, game.candidates, game.weights, game.graph, game.features)


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_])


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(
    ("weights", "optimum"),
    [((0, 0, 0), 0.884778740), ((1, 0, 0), 0.245966068), ((1, 0.1, 2), 0.239480931)],
)
def test_check_values(weights, optimum, convert):
    names = ("graph_weight", "smoothing", "expectation_weight")
    model = GAMEClassifier(C=1, kernel="linear", fit_intercept=False, tol=1e-12, random_state=0)
    model.set_params(class_prior=[0.4, 0.4, 0.2], **dict(zip(names, weights, strict=True)))
    X = convert([[-2.0, 1], [-1, 1], [0, 1], [1, 1], [2, 1]])
    model.fit(X, [{0}, {0, 1}, {0, 1, 2}, {1}, {2}], graph=np.eye(5, k=1) + np.eye(5, k=-1))
    assert model.objective_ == pytest.approx(optimum, abs=1e-9)
    if all(weights):
        expected = [[-0.72966, 0.02519], [0.11218, 0.26959], [0.61748, -0.29479]]
        assert_allclose(model.coef_, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("n_classes", [2, 3, 9])
@pytest.mark.parametrize("terms", COMBINATIONS, ids="+".join)
def test_the_optimum_is_cvxpys_and_the_certificate_brackets_it(terms, n_classes):
    game = random_game(n_classes + len(terms), terms, n_classes)
    optimum, weights = game.conic_optimum()
    model = fit(game)
    assert model.duality_gap_ < 1e-8
    assert model.objective_ == pytest.approx(optimum, abs=1e-6)
    assert_allclose(weights_of(model), weights, atol=3e-3)
    for max_iter in (1, 2, 5):
        early = fit(game, max_iter=max_iter)
        assert early.objective_ - 1e-6 <= optimum <= early.objective_ + early.duality_gap_ + 1e-6


@pytest.mark.filterwarnings("ignore:.*components of the graph")
@pytest.mark.parametrize("terms", [TERMS, TERMS[:3]], ids="+".join)
@pytest.mark.parametrize("n_classes", [2, 5, 19])
def test_an_early_stop_warns_and_reports_the_twins_objective_and_gap(terms, n_classes):
    game = random_game(0, terms, n_classes)
    with pytest.warns(ConvergenceWarning, match="max_iter=2.*Scale the features"):
        model = fit(game, max_iter=2)
    p, q = model._beliefs_, model.label_distributions_
    assert model.n_iter_ == 2
    assert model.objective_ == pytest.approx(game.dual(p, q), abs=1e-11)
    assert model.duality_gap_ == pytest.approx(game.gap(p, q), abs=1e-11)
    assert_allclose(weights_of(model), game.coefficients(p, q), atol=1e-11)
    assert_allclose(q.sum(axis=1), 1, atol=1e-13)
    assert not q[~game.candidates].any()


@pytest.mark.parametrize("accelerate", [False, True])
def test_batch_exponentiated_gradient_finds_the_same_model(accelerate):
    game = random_game(1)
    p, q, gap, _ = batch_eg(game, 1e-8, accelerate=accelerate)
    assert gap <= 1e-8
    assert_allclose(weights_of(fit(game)), game.coefficients(p, q), atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3, 11])
def test_with_every_label_it_is_logistic_regression(n_classes):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80, 5)), np.arange(80) % n_classes
    weights = random.uniform(0.5, 2, 80)
    ours = GAMEClassifier(kernel="linear", C=0.7, fit_intercept=False, tol=1e-13, random_state=0)
    theirs = LogisticRegression(C=1.4 if n_classes == 2 else 0.7, fit_intercept=False, tol=1e-10)
    ours.fit(X, y, weights)
    theirs.set_params(solver="newton-cg").fit(X, y, weights)
    coefficients = np.diff(ours.coef_, axis=0) if n_classes == 2 else ours.coef_
    assert_allclose(coefficients, theirs.coef_, atol=1e-5)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("convert", [sp.csr_matrix, np.float32], ids=["sparse", "float32"])
def test_other_storage_gives_the_same_model(convert, n_classes):
    game = random_game(2, n_classes=n_classes)
    assert_allclose(weights_of(fit(game, convert)), weights_of(fit(game)), atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("convert", [np.asarray, sp.csr_matrix])
def test_a_weight_is_a_number_of_copies(blobs, kernel, convert):
    X, truth, _ = blobs
    counts = np.arange(len(X)) % 3
    model = GAMEClassifier(kernel=kernel, tol=1e-10, random_state=0)
    weighted = model.fit(convert(X), truth, counts).predict_proba(X)
    repeated = model.fit(convert(X.repeat(counts, axis=0)), truth.repeat(counts)).predict_proba(X)
    assert_allclose(weighted, repeated, atol=1e-3)


def test_rows_of_weight_zero_are_as_good_as_absent(blobs, estimator):
    X, _, y = blobs
    y[-1], kept = 7, np.arange(len(X)) < 100
    weighted = estimator().fit(X, y, kept)
    dropped = estimator().fit(X[kept], y[kept])
    assert_allclose(weighted.predict_proba(X), dropped.predict_proba(X), atol=1e-12)
    assert weighted.transduction_[-1] == weighted.predict(X)[-1]
    assert_allclose(weighted.label_distributions_.sum(axis=1), np.ones(len(X)))


def test_a_warm_start_is_quick_and_follows_new_labels(blobs):
    X, truth, y = blobs
    model = GAMEClassifier(warm_start=True, tol=1e-8, random_state=0)
    cold_epochs = model.fit(X, y).n_iter_
    assert model.fit(X, y).n_iter_ < cold_epochs / 4
    relabelled = np.where(np.roll(y, 1) >= 0, truth, -1)
    cold = GAMEClassifier(tol=1e-8, random_state=0).fit(X, relabelled)
    assert model.fit(X, relabelled).objective_ == pytest.approx(cold.objective_, abs=1e-7)
    with pytest.raises(ValueError, match=r"warm_start needs.*\(120, 3\).*\(100, 3\)"):
        model.fit(X[:100], y[:100])


def test_a_refit_solves_the_game_whose_prior_is_the_last_model():
    game = random_game(3)
    scores = np.where(game.candidates, game.X @ weights_of(fit(game)).T, -np.inf)
    changes = {"prior": softmax(scores, axis=1), "graph_weight": 30.0, "smoothing": 10.0}
    second = Game(**{name: changes.get(name, getattr(game, name)) for name in game.__annotations__})
    assert fit(game, n_refits=1).objective_ == pytest.approx(second.conic_optimum()[0], abs=1e-4)


def test_a_class_prior_sets_the_adversarys_proportions(blobs):
    X, _, y = blobs
    prior = {2: 0.2, 0: 0.5, 1: 0.3}
    model = GAMEClassifier(class_prior=prior, expectation_weight=1e5, random_state=0).fit(X, y)
    assert_allclose(model.label_distributions_.mean(axis=0), [0.5, 0.3, 0.2], atol=1e-2)


def test_known_proportions_in_bags_are_enough_without_any_label(blobs):
    X, truth, _ = blobs
    bags = np.eye(3)[np.where(np.arange(len(X)) % 4, truth, (truth + 1) % 3)]
    targets = np.eye(3)[truth].T @ bags / len(X)
    model = GAMEClassifier(expectation_targets=targets, expectation_weight=1e4, graph_weight=10)
    model.set_params().fit(X, np.ones((len(X), 3), bool), expectation_features=bags)
    assert model.score(X, truth) > 0.9


def test_with_no_graph_the_adversary_wins_and_the_user_is_told(blobs):
    X, _, y = blobs
    with pytest.warns(UserWarning, match="within 0.01 of 1/3.*adversary"):
        model = GAMEClassifier(kernel="linear", graph_weight=0, smoothing=0, tol=1e-7).fit(X, y)
    assert model.objective_ == pytest.approx(np.log(3), abs=1e-6)
    assert_allclose(model.coef_, 0, atol=1e-2)
