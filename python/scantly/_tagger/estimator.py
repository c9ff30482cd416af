"""The tagger's public face."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import Names, Rows
from scantly._features.columns import Columns, as_one_row, read_rows
from scantly._features.fingerprints import fingerprints
from scantly._features.sentences import EncodingModel, reads_sentences
from scantly._heads.head import Calibration
from scantly._heads.scoring import Member, Scorer
from scantly._heads.tree import ChunkFitter
from scantly._labels.tags import positions, read_tags
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import Array
from scantly._support.outliers import warn_of_wild_values
from scantly._support.runtime import Job, running, thread_count
from scantly._support.validation import (
    Matrix,
    check_choice,
    check_count,
    check_number,
    draw_seed,
)
from scantly._tagger.explaining import Explanation, explain_row
from scantly._tagger.given import read_given
from scantly._tagger.memory import Memory
from scantly._tagger.missing import Finder, MissingTag
from scantly._tagger.parts import Options
from scantly._tagger.similar import Neighbours
from scantly._tagger.training import train
from scantly._tagger.unseen import Portion, portions
from scantly._tagger.wrong import WrongLabel, find_wrong
from scantly._tagging import Ranker, TaggingModel


class Tagger(EncodingModel, TaggingModel):
    """Learns tags from text, counts, embeddings or tables, and chooses its own settings.

    At its centre is a linear model, trained under marginalised noise as `MCF` is, or a tag tree
    if there are thousands of tags. An encoder and a vocabulary add heads that read meaning and the
    tags' names. Held-out rows decide how the heads are combined. Tags may be incomplete.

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
    encoder : None, "auto", str, path, Encoder or object with ``encode(texts)``, default=None
        A sentence encoder for the text columns, by hub name or folder. "auto" downloads a small
        English one, and goes on without it if it cannot be had or hurts on held-out rows. None
        uses no network.
    vocabulary : list of tags, or mapping from tag to description, optional
        Tags that can be predicted by their names though no row has them.
    kernel : "auto" or bool, default="auto"
        Whether to add a head that compares a row with the training rows, and so keeps their
        features. "auto" does only with an encoder.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags, sorted.
    tag_counts_ : ndarray of shape (n_tags,)
        How many training rows had each tag.
    threshold_ : float
        What ``threshold="auto"`` stands for, on the scale of `decision_function`.
    report_ : dict
        The "held_out" figures with their 95% "intervals", and a "caution" if there are too few
        rows to know; the "heads" and the "encoder" in use; the "features" that each column
        became; the settings "chosen", and the "trials" that led to them.
    n_samples_seen_ : int
    n_features_in_, feature_names_in_
        For a matrix or a table.
    """

    # Settings that the search leaves alone. Only the ablation benchmark sets any.
    _without: Collection[str] = ()
    # For the pickles of a release that lacked these arguments.
    vocabulary: Any = None
    kernel: bool | str = "auto"

    threshold_: float
    report_: dict[str, Any]
    _columns_in_: Columns
    _members_: list[Member]
    _calibration_: list[Calibration]
    _featureless_: Annotated[NDArray, Array(np.float32, "tags")]
    _gains_: Annotated[NDArray, Array(np.float32, "tags")] | None
    _finder_: Finder
    _memory_: Memory | None = None
    _neighbours_: Neighbours | None = None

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
        encoder: Any = None,
        vocabulary: Any = None,
        kernel: bool | str = "auto",
    ) -> None:
        self.top_k = top_k
        self.threshold = threshold
        self.favor = favor
        self.cv = cv
        self.tree = tree
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.encoder = encoder
        self.vocabulary = vocabulary
        self.kernel = kernel

    def _check_decision_rule(self) -> None:
        if self.top_k is not None:
            check_count("top_k", self.top_k)
        elif self.threshold is None:
            raise ValueError("top_k and threshold are both None. Give at least one of them.")
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ["auto"])
        elif self.threshold is not None:
            check_number("threshold", self.threshold, at_least=0, at_most=1)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        rejected: Any = None,
    ) -> Self:
        """Choose settings on held-out rows, then train on all of them.

        Parameters
        ----------
        X : list of str, matrix of shape (n_rows, n_features), DataFrame or dict of columns
            A table may mix columns of text, numbers, categories, dates and vectors, and may then
            have missing values. Its columns are matched by name at prediction.
        y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
            With a `vocabulary`, it may be None or hold no tag.
        sample_weight : array-like of shape (n_rows,), optional
            Only their ratios matter. Give 0 to the rows that nobody has tagged yet.
        groups : array-like of shape (n_rows,), optional
            Rows of one group, such as an author, are held out together.
        rejected : in the form of `y`, optional
            For each row, the tags that are known to be wrong. They count against similar rows,
            and the model never gives them to that row again.
        """
        return self._fit(X, y, sample_weight, groups, None, rejected)

    @all_or_nothing
    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        fit_chunks: ChunkFitter | None,
        rejected: Any = None,
    ) -> Self:
        options = self._options(fit_chunks)
        rows = read_rows(self, X, reset=True)
        given = read_given(y, sample_weight, rejected, self.vocabulary, len(rows))
        for numbers, names in zip(rows.numbers, self._names().numbers, strict=True):
            warn_of_wild_values(numbers, names, stacklevel=5)
        encoder, used = self._choose_encoder(rows), np.flatnonzero(given.weights)
        examples = given.examples(rows, encoder, Job(thread_count(self.n_jobs)))
        examples = examples.split(self.cv, groups, used, len(rows), options.seed)
        with running(self.n_jobs, self.verbose, "Tuning and fitting") as job:
            trained = train(examples, options, job)
        if not trained.informed and examples.Y.nnz:
            warnings.warn(
                "There are too few distinct tagged rows to hold any out, so the settings are "
                "defaults and the probabilities are not calibrated."
                + " No tag is in more than one of the groups."
                * (groups is not None),
                stacklevel=4,
            )
        job, members = examples.job, trained.members
        self._members_, self._calibration_ = members, trained.calibrated.calibrations
        self._featureless_, self._gains_ = trained.featureless, trained.gains
        self._finder_ = trained.finder
        self._memory_ = Memory.of(
            fingerprints(rows, job), given.weights, given.tags.matrix, given.rejected, options.seed
        )
        self._neighbours_ = Neighbours.of(members, examples.rows, used, job)
        self._keep_encoder(encoder if any(map(reads_sentences, members)) else None)
        self.threshold_, self.tag_counts_ = trained.threshold, trained.counts
        self.n_samples_seen_ = len(used)
        self._remember_tags(given.tags)
        self.report_ = {"n_rows": len(used), "n_tags": len(self.classes_)} | trained.report
        self.report_["encoder"] = self._encoder_ and self._encoder_.name
        self.report_["features"] = self._describe_features()
        return self

    def _options(self, fit_chunks: ChunkFitter | None) -> Options:
        self._check_decision_rule()
        check_choice("favor", self.favor, ("overall", "rare_tags"))
        for name, value in [("tree", self.tree), ("kernel", self.kernel)]:
            if value not in ("auto", True, False):
                raise ValueError(f"{name} must be 'auto', True or False, not {value!r}.")
        return Options(
            tree=self.tree,
            kernel=self.kernel,
            favor_rare=self.favor == "rare_tags",
            encoder_is_optional=self._encoder_is_optional(),
            seed=draw_seed(self.random_state),
            without=self._without,
            fit_chunks=fit_chunks,
        )

    def _names(self) -> Names:
        return self._columns_in_.names(getattr(self, "feature_names_in_", None))

    def _describe_features(self) -> list[dict[str, Any]]:
        names = self._names()
        return [
            {"head": member.name} | block
            for member in self._members_
            for block in member.features.describe(names)
        ]

    def _rows(self, X: Any) -> Rows:
        self._job()
        return self._encoded(read_rows(self, X, reset=False))

    def _scorer(self, X: Any) -> Scorer:
        return self._scorer_of(self._rows(X))

    def _scorer_of(self, rows: Rows) -> Scorer:
        job, memory = self._job(), self._memory_
        scorer = Scorer.of(self._members_, rows, self._calibration_, self._featureless_, job)
        if memory is None or memory.rejected is None:
            return scorer
        return replace(scorer, banned=memory.banned(fingerprints(rows, job)))

    def _unseen(self, X: Any, Y: Any) -> tuple[Iterator[Portion], Matrix]:
        """Scorers for the rows that have not seen them, and the rows' tags."""
        rows = self._rows(X)
        known, scorer = self._known_tags(read_tags(Y, len(rows))), self._scorer_of(rows)
        prints, counts = fingerprints(rows, scorer.job), self.tag_counts_
        return portions(self._members_, scorer, known, counts, prints, self._memory_), known

    def _one_row(self, x: Any, method: str) -> Rows:
        rows = self._rows(as_one_row(x))
        if len(rows) != 1:
            raise ValueError(f"{method} takes one row, but x has {len(rows)}.")
        return rows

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
            The training rows, or new ones. Given most of its training rows, the model scores
            each with heads that are trained again without it, which takes about as long as `fit`.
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
        limit, (unseen, known) = check_count("limit", limit, at_least=0), self._unseen(X, Y)
        try:
            pairs = [] if exclude is None else [(int(row), tag) for row, tag, *_ in exclude]
        except (TypeError, ValueError):
            raise TypeError("exclude must hold (row, tag) pairs, with rows as numbers.") from None
        places = positions([tag for _, tag in pairs], self.classes_).tolist()
        rejected = {
            (row, place) for (row, _), place in zip(pairs, places, strict=True) if place >= 0
        }
        spare = max(Counter(row for row, _ in rejected).values(), default=0)
        predictable = self._calibration_[0].table[-1] > 0
        found = self._finder_.find(unseen, known, predictable, limit + len(rejected), spare)
        names = self.classes_.tolist()
        kept = (
            MissingTag(row, names[tag], score)
            for row, tag, score in found
            if (row, tag) not in rejected
        )
        return list(kept)[:limit]

    def wrong_labels(self, X: Any, y: Any, limit: int = 100) -> list[WrongLabel]:
        """The given tags that fit their rows least, judged by heads that have not seen the row.

        Parameters
        ----------
        X : rows in the form given to `fit`
            All the training rows, or new ones. A model cannot doubt a few of its own rows alone.
        y : 0/1 matrix of shape (n_rows, n_tags), or one collection of tags a row
        limit : int, default=100
            The most records.

        Returns
        -------
        list of (row, given, suggested, score) named tuples
            Most doubtful first. `score` is the chance that `given` is wrong, if about 3% of all
            tags are. `suggested` is a likely tag that the row lacks, or None.
        """
        limit, (unseen, known) = check_count("limit", limit, at_least=0), self._unseen(X, y)
        by_name = any(member.name == "name" for member in self._members_)
        return find_wrong(unseen, known, self.classes_, self.threshold_, by_name, limit)

    def similar_rows(self, x: Any, k: int = 5) -> list[int]:
        """The numbers of the `k` training rows nearest to the one row `x`, nearest first.

        It needs a model with an encoder or ``kernel=True``, since others keep no training rows.
        """
        row, k = self._one_row(x, "similar_rows"), check_count("k", k)
        if self._neighbours_ is None:
            raise ValueError(
                "This model keeps nothing of its training rows to compare with. Fit it on some "
                "rows with kernel=True, or with an encoder."
            )
        return self._neighbours_.nearest(row, k, self._job()).tolist()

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
            before calibration. Unnamed features are "x0", "x1" and so on. With several heads they
            are shares of the logit, and a head that reads no single words is one entry, such as
            "meaning head".
        """
        rows = self._one_row(x, "explain")
        place, k = positions([tag], self.classes_)[0], check_count("k", k)
        if place < 0:
            raise ValueError(f"The model has no tag {tag!r}. Its tags are in classes_.")
        return explain_row(self._members_, self._calibration_, rows, self._names(), place, k)

    def _check_state(self) -> None:
        super()._check_state()
        if not self._describe_features() or len(self._calibration_) != len(self._members_):
            raise ValueError("the heads do not match their calibrations")
        if any(map(reads_sentences, self._members_)) != (self._encoder_ is not None):
            raise ValueError("the heads do not match the encoder")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags
