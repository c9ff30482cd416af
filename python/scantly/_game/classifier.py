"""GAME with the settings that the caller gives."""

from typing import Any, Self

from scantly._game.estimator import GAMEModel
from scantly._game.problem import Problem, check_weight, prepare
from scantly._game.solving import Start
from scantly._modelfile.model import all_or_nothing
from scantly._support.arguments import with_arguments
from scantly._support.runtime import running
from scantly._support.validation import check_count, check_flag


@with_arguments
class GAMEClassifier(GAMEModel):
    """Logistic regression for missing and ambiguous labels, trained for the worst case.

    An adversary gives each row a distribution over its candidate classes, and pays for
    disagreeing with a similarity graph and with any known class proportions. The model minimises
    its log loss against the best such adversary. The problem is convex, and the fit comes with a
    certified bound on its distance from the optimum.

    The defaults trust the graph. `GAMEClassifierCV` checks whether it deserves that, and is the
    better first choice.

    Parameters
    ----------
    C : float, default=10.0
        The inverse of the ridge penalty, as in multinomial logistic regression.
    graph_weight : float, default=1000.0
        What the adversary pays for giving linked rows different labels. A smaller value is more
        pessimistic; with 0, no graph is used.
    n_neighbors : int, default=10
        The neighbours of each row in the graph that `fit` builds when it is given none.
    smoothing : float, default=0.1
        Pulls each row's distribution toward equal shares of its candidates, or toward the `prior`
        of `fit`. That makes the solution unique and the solver faster. 0 is GAME as Syed and
        Taskar state it.
    class_prior : array-like of shape (n_classes,) or dict, optional
        The share of each class among all training rows, in the order of ``classes_``. It must sum
        to 1. Give it only if you know it: a wrong guess does much harm.
    expectation_targets : array-like of shape (n_classes, n_expectations), optional
        Entry (k, j) is the known mean, over all training rows, of column j of
        ``expectation_features`` times the indicator of class k. NaN means unknown.
    expectation_weight : float, default=100.0
        What the adversary pays for the squared error in the two arguments above.
    kernel : {"rbf", "linear"}, default="rbf"
        "rbf" uses Nyström features of a Gaussian kernel. "linear" uses X as given, and converges
        fastest when the rows' norms are near 1.
    bandwidth : float or "auto", default="auto"
        s in the kernel exp(−distance² / s). "auto" is half the mean squared distance between rows.
    n_components : int, default=500
        The number of training rows drawn as landmarks for the kernel.
    fit_intercept : bool, default=True
        Whether to add a constant feature. It is penalised like the others.
    n_refits : int, default=0
        Further fits, each of which pulls the adversary toward the last model's probabilities.
        Like EM, this gives up the worst-case view; about 5 help on many real candidate sets.
    warm_start : bool, default=False
        Start from the last fit's solution. The numbers of rows and classes must be the same.
    tol : float, default=1e-3
        Stop when the duality gap is at most ``tol * log(n_classes)``, times the mean weight.
    max_iter : int, default=2000
        The most passes over the rows in one fit or refit.
    unlabeled : int, str or None, default=-1
        The value in `y` that means no label, as None and NaN always do.
    n_jobs : int, optional
        The number of threads. None means every usable core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the landmarks and the order of the rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    coef_ : ndarray of shape (n_classes, n_features)
        Only with the linear kernel. It has a row for each class even when there are two.
    intercept_ : ndarray of shape (n_classes,)
    bandwidth_ : float
        The kernel's s. Only with the RBF kernel.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        The adversary's distribution for each training row: the worst case, not a best guess.
    transduction_ : ndarray of shape (n_rows,)
        The best guess for each training row: the candidate that the model scores highest.
    objective_ : float
        The dual objective of the last fit or refit, a lower bound on its optimum.
    duality_gap_ : float
        The optimum is at most ``objective_ + duality_gap_``, also after an early stop.
    n_iter_ : int
        The passes over the rows, refits included.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only when X has column names.

    See Also
    --------
    GAMEClassifierCV : Chooses its own settings, and says why.
    game_bound : The worst-case loss of any classifier's scores.

    References
    ----------
    U. Syed and B. Taskar, "Semi-Supervised Learning with Adversarially Missing Label
    Information", NIPS 2010.

    Examples
    --------
    >>> from scantly import GAMEClassifier
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2], [9.8], [9.9], [10.0]]
    >>> y = ["ant", None, None, "bee", {"bee", "cat"}, None, None, None, "cat"]
    >>> GAMEClassifier(n_neighbors=2).fit(X, y).predict([[0.3], [9.5]]).tolist()
    ['ant', 'cat']
    """

    graph_weight: float = 1000.0
    n_refits: int = 0
    warm_start: bool = False

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        graph: Any = None,
        expectation_features: Any = None,
        prior: Any = None,
    ) -> Self:
        """Fit the model to labelled, ambiguous and unlabelled rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The graph and the kernel use Euclidean distances, so put the columns on like scales.
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            For each row a class, a set of candidate classes, or None, NaN or the `unlabeled`
            value. Or a boolean matrix of candidates, in which an unlabelled row is all true.
        sample_weight : array-like of shape (n_rows,), optional
            Weights on the rows' losses. A row of weight zero is left out of the graph too.
        graph : sparse matrix of shape (n_rows, n_rows) or callable, optional
            Symmetric, non-negative similarities, used as given, or a function from X to them.
            The graph that is built by default has a mean row sum of 1.
        expectation_features : array-like of shape (n_rows, n_expectations), optional
            The features whose means by class `expectation_targets` gives.
        prior : array-like of shape (n_rows, n_classes), optional
            What another model believes of each row, with columns in the order of ``classes_``.
            `smoothing` then pulls toward these chances, among the row's candidates, and not
            toward equal shares; raise it to about 10 to trust them. Refits replace the prior.

        Returns
        -------
        self
        """
        graph_weight = check_weight("graph_weight", self.graph_weight)
        n_refits = check_count("n_refits", self.n_refits, at_least=0)
        warm = check_flag("warm_start", self.warm_start)
        given = (X, y, sample_weight, graph, expectation_features)
        with running(self.n_jobs, self.verbose, "Fitting GAME") as job:
            problem = prepare(self, given, graph_weight, job.part(0.0, 0.4), prior=prior)
            features = problem.features
            regularizer = problem.regularizer
            solver = problem.solver
            start = self._last_solution(problem) if warm else None
            middle = 0.7 if n_refits else 1.0
            solution = solver.solve(features, regularizer, job.part(0.4, middle), start)
            solution = solver.refit(features, regularizer, solution, n_refits, job.part(middle, 1))
        self._store(problem, solution, problem.kept)
        self._beliefs_ = self.label_distributions_.copy()
        self._beliefs_[problem.kept] = solution.beliefs
        self._warn(problem, regularizer, solution)
        return self

    def _last_solution(self, problem: Problem) -> Start | None:
        if not hasattr(self, "_beliefs_"):
            return None
        shape = (problem.X.shape[0], len(problem.labels.classes))
        if shape != self._beliefs_.shape:
            raise ValueError(
                f"warm_start needs the last fit's numbers of rows and classes, "
                f"{self._beliefs_.shape}, but these data have {shape}. Set warm_start=False."
            )
        return Start(self._beliefs_[problem.kept], self.label_distributions_[problem.kept])
