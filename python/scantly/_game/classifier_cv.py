"""GAME that chooses its own settings."""

from typing import Any, Self

import numpy as np

from scantly._game.estimator import GAMEModel
from scantly._game.fits import FITS, GRAPH_WEIGHTS, held_out_folds, held_out_scores, run_fits
from scantly._game.problem import GAMEArguments, prepare
from scantly._game.randomness import clustering_score, warn_if_biased
from scantly._game.regularizer import best_candidates
from scantly._game.report import report_on
from scantly._labels.classes import informative
from scantly._modelfile.model import all_or_nothing
from scantly._support.arguments import with_arguments
from scantly._support.runtime import running


@with_arguments
class GAMECVArguments(GAMEArguments):
    cv: Any = 3


class GAMEClassifierCV(GAMECVArguments, GAMEModel):
    """GAME that finds out how far to trust the graph and the labeller, and says what it found.

    It compares four fits on the same features, by hiding the labels of each fold in turn:

    - **graph**: `GAMEClassifier` with ``graph_weight=1000``, for data whose classes follow the
      similarity graph;
    - **refined**: the same with ``n_refits=5``, which lets the model overrule the graph;
    - **pessimistic**: ``graph_weight=10``, for labels that were unhelpfully chosen;
    - **supervised**: logistic regression on the labelled rows alone, with EM for candidate sets.

    The best held-out accuracy wins, but the pessimistic fit needs a clear lead, and so does any
    rival to the graph fit when there are candidate sets.

    It also tests whether the labelled rows look randomly chosen. If they cluster, held-out accuracy
    is too hopeful. It then warns, and takes the pessimistic fit for two classes or the graph fit
    for more, unless another is clearly ahead. With one label a class it takes the graph fit.

    Last, it divides the scores by the temperature that suits the held-out rows, so that
    `predict_proba` is calibrated. That changes no predicted class.

    Parameters
    ----------
    cv : int, splitter or iterable of (train, test), default=3
        The number of folds of the labelled rows, or splits of all rows. The labels of the test
        rows are hidden, and their features stay in the fit.
    C, n_neighbors, smoothing, class_prior, expectation_targets, expectation_weight, kernel, \
bandwidth, n_components, fit_intercept, tol, max_iter, unlabeled, n_jobs, verbose, random_state
        As in `GAMEClassifier`, with the same defaults. The supervised fit ignores `class_prior`,
        and `random_state` also seeds the folds and the test.

    Attributes
    ----------
    report_ : dict
        Plain values, ready for JSON.

        - ``chosen``: the name of the fit, and ``reason``: why, in a sentence.
        - ``held_out_accuracy``: the share of labelled rows for which a candidate was predicted,
          each by a fit that was trained and chosen without it. A class's only row counts as a
          miss. It is None if no row could be hidden.
        - ``intervals``: a 95% interval for that figure, under its name.
        - ``caution``: why the figure may mislead, in words, or None.
        - ``tried``: each fit's share of the hidden rows, and ``held_out_rows``: their number.
          All these count rows, whatever their weights.
        - ``temperature``: what the chosen fit's scores are divided by.
        - ``labels_look_random``: the test's verdict, and ``clustering_score``: its statistic, in
          standard deviations. Both are None if no row is unlabelled.
        - ``rows``: the numbers of ``labeled``, ``ambiguous`` and ``unlabeled`` rows.
    classes_, coef_, intercept_, bandwidth_, label_distributions_, transduction_, objective_, \
duality_gap_, n_iter_, n_features_in_, feature_names_in_
        As in `GAMEClassifier`, for the chosen fit. For rows that the supervised fit left out,
        `label_distributions_` holds the model's own.

    See Also
    --------
    GAMEClassifier : One fit, with the settings that you give.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from scantly import GAMEClassifierCV, labelers
    >>> X, truth = make_moons(300, noise=0.05, random_state=0)
    >>> y = labelers.random(X, truth, 12, random_state=0)
    >>> model = GAMEClassifierCV().fit(X, y)
    >>> model.report_["chosen"], model.score(X, truth) > 0.95
    ('graph', True)
    """

    report_: dict[str, Any]

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        graph: Any = None,
        expectation_features: Any = None,
    ) -> Self:
        """Compare the fits, and keep the chosen one, trained on every label.

        The arguments are those of `GAMEClassifier.fit`, less `prior`.
        """
        given = (X, y, sample_weight, graph, expectation_features)
        with running(self.n_jobs, self.verbose, "Choosing a GAME fit") as job:
            problem = prepare(
                self, given, GRAPH_WEIGHTS["graph"], job.part(0.0, 0.15), idle_graph=False
            )
            candidates = problem.labels.candidates
            random = np.random.default_rng(problem.solver.seed)
            folds = held_out_folds(self.cv, problem, random)
            fit = None
            clustering = None
            names = ["supervised"]
            if candidates.sum() > len(candidates):
                (fit,) = run_fits(problem, candidates, ["graph"], job.part(0.15, 0.25))
                strata, seed = best_candidates(candidates, fit.solution.scores), problem.solver.seed
                clustering = clustering_score(
                    fit.regularizer.graph, informative(candidates), strata, seed
                )
                names = list(FITS)
            scores = held_out_scores(problem, folds, names, job.part(0.25, 0.9))
            self.report_ = report_on(problem, folds, scores, clustering)
            chosen = self.report_["chosen"]
            if fit is None or fit.name != chosen:
                (fit,) = run_fits(problem, candidates, [chosen], job.part(0.9, 1.0))
        calibrated = fit.solution.divided_by(self.report_["temperature"])
        self._store(problem, calibrated, problem.kept[fit.rows])
        warn_if_biased(self.report_, f"The {chosen} fit was taken; see report_. ")
        self._warn(problem, fit.regularizer, fit.solution)
        return self

    def _check_state(self) -> None:
        super()._check_state()
        whole = {"reason", "held_out_accuracy"} <= set(self.report_)
        if not whole or self.report_.get("chosen") not in FITS:
            raise ValueError("report_ is incomplete, or does not name a known fit")
