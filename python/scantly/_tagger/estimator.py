"""The tagger's public face."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import Names
from scantly._features.columns import Columns, as_one_row, read_rows
from scantly._heads.head import Calibration
from scantly._heads.scoring import Member, Scorer
from scantly._heads.tree import ChunkFitter
from scantly._labels.tags import positions, read_tags, require_some
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import Array
from scantly._support.runtime import running
from scantly._support.validation import (
    check_choice,
    check_count,
    check_number,
    check_weights,
    draw_seed,
)
from scantly._tagger.explaining import Explanation, explain_row
from scantly._tagger.missing import Finder, MissingTag
from scantly._tagger.training import Options, train
from scantly._tagging import Ranker, TaggingModel


class Tagger(TaggingModel):
    """Learns tags from text, counts, embeddings or tables, and chooses its own settings.

    The model is linear, trained under marginalised noise as `MCF` is, and calibrated on held-out
    rows. Tags may be incomplete. With thousands of tags it builds a tag tree.

    Parameters
    ----------
    top_k : int, optional
        The most tags that `predict` gives a row. For exactly that many, set ``threshold=None``.
    threshold : "auto", float or None, default="auto"
        The least probability of a tag that `predict` gives. "auto" takes the one with the best
        held-out micro-F1.
    favor : {"overall", "rare_tags"}, default="overall"
        "rare_tags" ranks by probability times inverse propensity, which raises PSP@k.
    cv : int, splitter or iterable of (train, test) row numbers, optional
        How rows are held out, such as ``TimeSeriesSplit()`` or ``GroupKFold()``. By default
        leave-one-out or random folds, by `groups` if those are given. A row never trains the
        model that scores a duplicate of it.
    tree : "auto" or bool, default="auto"
        Whether to build a tag tree. "auto" does when a flat model would be large or slow.
    random_state : int, Generator, RandomState or None, default=0
    n_jobs : int, optional
        Threads. None means all usable cores, capped by OMP_NUM_THREADS.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags, sorted.
    tag_counts_ : ndarray of shape (n_tags,)
        How many training rows had each tag.
    threshold_ : float
        What ``threshold="auto"`` stands for, on the scale of `decision_function`.
    report_ : dict
        The settings "chosen", the "trials" that led to them, the "features" that each column
        became, and the "held_out" figures.
    n_samples_seen_ : int
    n_features_in_, feature_names_in_
        For a matrix or a table.
    """

    # Settings that the search leaves alone. Only the ablation benchmark sets any.
    _without: Collection[str] = ()

    threshold_: float
    report_: dict[str, Any]
    _columns_in_: Columns
    _members_: list[Member]
    _calibration_: list[Calibration]
    _featureless_: Annotated[NDArray, Array(np.float32, "tags")]
    _gains_: Annotated[NDArray, Array(np.float32, "tags")] | None
    _finder_: Finder

    def __init__(
        self,
        *,
        top_k: int | None = None,
        threshold: float | str | None = "auto",
        favor: str = "overall",
        cv: Any = None,
        tree: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.top_k = top_k
        self.threshold = threshold
        self.favor = favor
        self.cv = cv
        self.tree = tree
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_decision_rule(self) -> None:
        if self.top_k is not None:
            check_count("top_k", self.top_k)
        elif self.threshold is None:
            raise ValueError("top_k and threshold are both None. Give at least one of them.")
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ["auto"])
        elif self.threshold is not None:
            check_number("threshold", self.threshold, at_least=0, at_most=1)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose settings on held-out rows, then train on all of them.

        Parameters
        ----------
        X : list of str, matrix of shape (n_rows, n_features), DataFrame or dict of columns
            A table may mix columns of text, numbers, categories, dates and vectors, and may then
            have missing values. Its columns are matched by name at prediction.
        y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
        sample_weight : array-like of shape (n_rows,), optional
            Only their ratios matter.
        groups : array-like of shape (n_rows,), optional
            Rows of one group, such as an author, are held out together.
        """
        return self._fit(X, y, sample_weight, groups, None)

    @all_or_nothing
    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, fit_chunks: ChunkFitter | None
    ) -> Self:
        self._check_decision_rule()
        check_choice("favor", self.favor, ("overall", "rare_tags"))
        if self.tree not in ("auto", True, False):
            raise ValueError(f"tree must be 'auto', True or False, not {self.tree!r}.")
        rows = read_rows(self, X, reset=True)
        tags, weights = read_tags(y, len(rows)), check_weights(sample_weight, len(rows))
        require_some(tags.matrix.T @ weights)
        seed, rare = draw_seed(self.random_state), self.favor == "rare_tags"
        options = Options(self.cv, self.tree, rare, seed, self._without, fit_chunks)
        with running(self.n_jobs, self.verbose, "Tuning and fitting") as job:
            trained = train(rows, tags, weights, groups, options, job)
        if trained.report["held_out"] is None:
            warnings.warn(
                "There are too few distinct tagged rows to hold any out, so the settings are "
                "defaults and the probabilities are not calibrated.",
                stacklevel=4,
            )
        self._members_, self._calibration_ = trained.members, trained.calibrations
        self._featureless_, self._finder_ = trained.featureless, trained.finder
        self._gains_ = trained.gains
        self.threshold_, self.report_ = trained.threshold, trained.report
        self.tag_counts_, self.n_samples_seen_ = trained.counts, trained.report["n_rows"]
        self._remember_tags(tags)
        self.report_["features"] = self._describe_features()
        return self

    def _names(self) -> Names:
        return self._columns_in_.names(getattr(self, "feature_names_in_", None))

    def _describe_features(self) -> list[dict[str, Any]]:
        names = self._names()
        return [
            {"head": member.name} | block
            for member in self._members_
            for block in member.features.describe(names)
        ]

    def _scorer(self, X: Any) -> Scorer:
        job, rows = self._job(), read_rows(self, X, reset=False)
        heads = [member.head for member in self._members_]
        features = [member.features.transform(rows, job) for member in self._members_]
        return Scorer(heads, features, self._calibration_, self._featureless_, job)

    def _matrix(self, scorer: Scorer) -> NDArray:
        self._require_room_to_score(len(scorer))
        return scorer.matrix()

    def predict_proba(self, X: Any) -> NDArray:
        """The chance that each tag would be given, as float32 of shape (n_rows, n_tags).

        Where people give only half the tags that apply, these top out near a half.
        """
        return self._matrix(self._scorer(X))

    def decision_function(self, X: Any) -> NDArray:
        """What ranks the tags: `predict_proba`, times inverse propensity to favour rare ones."""
        return self._matrix(self._scorer(X).times(self._gains_))

    def _ranker(self, X: Any) -> Ranker:
        return self._scorer(X).times(self._gains_).top_k

    def _least_scores(self, threshold: Any) -> NDArray:
        if threshold == "auto":
            return super()._least_scores(self.threshold_)
        # A given threshold is on the probability, whatever is favoured.
        return super()._least_scores(threshold) * (1 if self._gains_ is None else self._gains_)

    def predict(self, X: Any) -> Any:
        """The tags that pass `threshold`, at most `top_k` a row, in the form that `y` had."""
        self._check_decision_rule()
        return self._in_form_of_y(self._choose(X, self.top_k, self.threshold))

    def missing_tags(
        self, X: Any, Y: Any, limit: int = 100, exclude: Iterable[Any] | None = None
    ) -> list[MissingTag]:
        """The tags that these rows most likely lack, judged by their features and their other tags.

        Parameters
        ----------
        X : rows in the form given to `fit`
            The training rows, or new ones.
        Y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
            The tags that the rows already have.
        limit : int, default=100
            The most suggestions, over all rows.
        exclude : iterable of (row, tag) pairs or of earlier records, optional
            Suggestions already rejected.

        Returns
        -------
        list of (row, tag, score) named tuples
            Most likely first. `row` counts from 0, and `score` lies between 0 and 1.
        """
        limit, scorer = check_count("limit", limit, at_least=0), self._scorer(X)
        known = self._known_tags(read_tags(Y, len(scorer)))
        try:
            pairs = [] if exclude is None else [(int(row), tag) for row, tag, *_ in exclude]
        except (TypeError, ValueError):
            raise TypeError("exclude must hold (row, tag) pairs, with rows as numbers.") from None
        places = positions([tag for _, tag in pairs], self.classes_).tolist()
        rejected = {
            (row, place) for (row, _), place in zip(pairs, places, strict=True) if place >= 0
        }
        spare = max(Counter(row for row, _ in rejected).values(), default=0)
        found = self._finder_.find(scorer, known, limit + len(rejected), spare)
        names = self.classes_.tolist()
        kept = (
            MissingTag(row, names[tag], score)
            for row, tag, score in found
            if (row, tag) not in rejected
        )
        return list(kept)[:limit]

    def explain(self, x: Any, tag: Any, k: int = 10) -> Explanation:
        """The words or features of one row that most raised and lowered a tag.

        Parameters
        ----------
        x : str, vector, or one row of a table
        tag : one of `classes_`
        k : int, default=10
            The most entries in each list.

        Returns
        -------
        (raised, lowered) named tuple
            Each is a list of (name, amount), largest first. Amounts are shares of the linear score
            before calibration. Unnamed features are "x0", "x1" and so on.
        """
        self._job()
        rows = read_rows(self, as_one_row(x), reset=False)
        place, k = positions([tag], self.classes_)[0], check_count("k", k)
        if len(rows) != 1:
            raise ValueError(f"explain takes one row, but x has {len(rows)}.")
        if place < 0:
            raise ValueError(f"The model has no tag {tag!r}. Its tags are in classes_.")
        return explain_row(self._members_, self._calibration_, rows, self._names(), place, k)

    def _check_state(self) -> None:
        super()._check_state()
        if not self._describe_features() or len(self._calibration_) != len(self._members_):
            raise ValueError("the heads do not match their calibrations")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags
