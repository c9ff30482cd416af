import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning

from reference.game import Game, neighbor_graph
from scantly import GAMEClassifier, game_bound


@pytest.mark.parametrize("expectation_weight", [0, 5])
@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("graph_weight", [0, 2])
def test_each_term_against_cvxpy(blobs, graph_weight, smoothing, expectation_weight):
    X, truth = blobs[0][:30], blobs[1][:30]
    random, shares = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    exact, scores = np.eye(3)[truth], random.normal(size=(30, 3))
    candidates, losses = (exact + random.random((30, 3))) > 0.5, -log_softmax(scores, axis=1)
    terms = {
        "graph_weight": graph_weight,
        "smoothing": smoothing,
        "expectation_weight": expectation_weight,
    }
    game = Game(
        X,
        candidates,
        graph=neighbor_graph(X),
        features=np.ones((30, 1)),
        targets=shares[:, None],
        **terms,
    )
    given = {"y_true": truth, "X": X, "class_prior": shares, **terms}
    bound = game_bound(scores, candidates, tol=1e-8, **given)
    worst, least = game.conic_worst_case(losses), -game.conic_worst_case(0 * losses)
    assert bound.worst_case_loss == pytest.approx(worst, abs=1e-6)
    assert bound.least_penalty == pytest.approx(least, abs=1e-6)
    assert bound.true_penalty == pytest.approx(game.penalty(exact))
    assert bound.lower_bound_gap == pytest.approx(game.penalty(exact) - least, abs=1e-6)
    assert bound.sampling_term == pytest.approx(np.sqrt(np.log(20) / 30))
    assert bound.upper_bound - bound.sampling_term >= losses[np.arange(30), truth].mean()
    if graph_weight:
        with pytest.warns(ConvergenceWarning):
            early = game_bound(scores, candidates, max_iter=1, tol=0, **given)
        assert early.worst_case_loss >= worst
        assert early.least_penalty <= least + 1e-9


def test_it_is_the_term_that_game_minimises(blobs):
    X, _, y = blobs
    model = GAMEClassifier(kernel="linear", fit_intercept=False, tol=1e-8).fit(X, y)
    bound = game_bound(model.decision_function(X), y, X=X, tol=1e-8)
    ridge = (model.coef_**2).sum() / (2 * model.C * len(X))
    assert bound.worst_case_loss + ridge == pytest.approx(model.objective_, abs=1e-6)
    assert (bound.true_penalty, bound.upper_bound, bound.lower_bound_gap) == (None, None, None)


def test_a_true_class_outside_the_candidates_makes_it_infinite():
    assert game_bound([-1, 1, 0], ["a", "b", "b"], y_true=["a", "b", "a"]).upper_bound == np.inf


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scores": np.zeros((3, 3))}, "scores are for 3 classes, but y has 2"),
        ({"scores": [0, np.nan, 0]}, "scores contains NaN"),
        ({"y_true": [0, 1, 2]}, "y_true holds 2"),
        ({"y_true": [0, 1, None]}, "row 2 does not"),
        ({"X": np.zeros((4, 1))}, "X has 4 rows"),
        ({"graph": lambda X: X}, "pass the X"),
        ({"delta": 1}, "delta must be"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(ValueError, match=message):
        game_bound(**{"scores": [-1, 1, 0], "y": [0, 1, -1], **changes})
