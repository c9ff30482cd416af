"""The tagger's public face."""

from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.answers import Assessment, Explanation, WrongLabel
from scantly._ensemble.estimator import FrontDoor, FrontDoorArguments
from scantly._ensemble.novelty import novelty_of, remoteness
from scantly._features.block import Rows
from scantly._heads.head import Calibration
from scantly._labels.tags import positions, read_tags
from scantly._modelfile.schema import Array
from scantly._support.arguments import with_arguments
from scantly._support.validation import Matrix, check_choice, check_count, check_number
from scantly._tagger.explaining import explain_row
from scantly._tagger.guesses import misfit
from scantly._tagger.missing import Finder, MissingTag
from scantly._tagger.scoring import Scorer
from scantly._tagger.training import TagTraining
from scantly._tagger.unseen import Portion, portions
from scantly._tagger.wrong import find_wrong
from scantly._tagging import Ranker, TaggingModel


@with_arguments
class TaggerArguments(FrontDoorArguments):
    top_k: int | None = None
    threshold: float | str | None = "auto"
    favor: str = "overall"
    tree: bool | str = "auto"
    encoder: Any = None
    kernel: bool | str = "auto"


class Tagger(TaggerArguments, FrontDoor, TaggingModel):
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
        A sentence encoder for the text columns, by hub name or folder. "auto" downloads those
        that suit the language and the tags, and goes on without them if they cannot be had or hurt
        on held-out rows. None uses no network.
    vocabulary : list of tags, or mapping from tag to description, optional
        Tags that can be predicted by their names though no row has them.
    kernel : "auto" or bool, default="auto"
        Whether to add a head that compares a row with the training rows, and so keeps their
        features. "auto" does only with an encoder.
    path_separator : str, optional
        With " > ", labels are paths in a tree, such as "Food > Bakery". A tag implies its
        ancestors.
    rules : path, frame or list of dict, optional
        Each has a ``label``, then ``contains`` or ``pattern``, and optionally a ``column``. They
        teach the model, and decide the rows that they match unless the labels speak against them.
    hint_columns : str or list of str, optional
        Columns of X that hold guesses from elsewhere. The labels measure how far to trust them.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags, sorted.
    tag_counts_ : ndarray of shape (n_tags,)
        How many training rows had each tag.
    cooccurrence_ : sparse matrix of shape (n_tags, n_tags)
        How many had both tags.
    threshold_ : float
        What ``threshold="auto"`` stands for, on the scale of `decision_function`.
    tree_ : Tree or None
        With a `path_separator`. Its ``node_chances(predict_proba(X))`` has a column for each of its
        ``nodes``.
    report_ : dict
        The "held_out" figures with their 95% "intervals", and a "caution" if there are too few
        rows to know; the "heads" and the "encoder" in use; the "features" that each column
        became; the settings "chosen", and the "trials" that led to them; and the
        "novelty_threshold" that about 95% of familiar rows stay under, or None. "rules" and
        "hints" say how each fared beside the tags.
    n_samples_seen_ : int
    n_features_in_, feature_names_in_
        For a matrix or a table.
    """

    # Settings that the search leaves alone. Only the ablation benchmark sets any.
    _without: Collection[str] = ()
    _training = TagTraining

    threshold_: float
    _calibration_: list[Calibration]
    _featureless_: Annotated[NDArray, Array(np.float32, "labels")]
    _gains_: Annotated[NDArray, Array(np.float32, "labels")] | None
    _finder_: Finder

    @property
    def cooccurrence_(self) -> Matrix:
        return self._finder_.together

    def _check_decision_rule(self) -> None:
        if self.top_k is not None:
            check_count("top_k", self.top_k)
        elif self.threshold is None:
            raise ValueError("top_k and threshold are both None. Give at least one of them.")
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ["auto"])
        elif self.threshold is not None:
            check_number("threshold", self.threshold, at_least=0, at_most=1)

    def _scorer(self, rows: Rows) -> Scorer:
        job, heads = self._job(), [member.head for member in self._members_]
        features = [self._features_of(member).transform(rows, job) for member in self._members_]
        outside = self._banned(rows), self._evidence_, rows.votes, self.tree_
        return Scorer(heads, features, self._calibration_, self._featureless_, job, *outside)

    def _unseen(self, X: Any, Y: Any) -> tuple[Iterator[Portion], Matrix]:
        """Scorers for the rows that have not seen them, and the rows' tags."""
        rows = self._encoded(self._read(X))
        known, scorer = self._known_tags(read_tags(Y, len(rows))), self._scorer(rows)
        if self.tree_:
            known = (known @ self.tree_.ancestry()).sign().sorted_indices()
        return portions(self._members_, scorer, known, self.tag_counts_, rows, self._memory_), known

    def _assess(self, rows: Rows, k: int) -> Assessment:
        self._check_decision_rule()
        ranker = self._scorer(rows := self._encoded(rows)).times(self._gains_).top_k
        counts = np.diff(self._choose(ranker, self.top_k, self.threshold).offsets)
        tags, keys = ranker(max(k, counts.max(initial=0)))
        chances = keys if self._gains_ is None else keys / self._gains_[tags]
        to_pool = np.zeros(len(rows))
        if self._novelty_[1]:
            to_pool = remoteness(self._pool().inputs(rows, self._job()).neighbours)
        novelty = novelty_of([misfit(chances.max(axis=1)), to_pool], self._novelty_)
        return Assessment(tags.astype(np.intp), chances, counts, novelty)

    def _least_chance(self) -> float:
        return self.threshold if isinstance(self.threshold, float) else self.threshold_

    def _matrix(self, X: Any, with_gains: bool) -> NDArray:
        rows = self._encoded(self._read(X))
        self._require_room_to_score(len(rows))
        return self._scorer(rows).times(self._gains_ if with_gains else None).matrix()

    def predict_proba(self, X: Any) -> NDArray:
        """The chance that each tag would be given, as float32 of shape (n_rows, n_tags).

        Where people give only half the tags that apply, these top out near a half.
        """
        return self._matrix(X, with_gains=False)

    def decision_function(self, X: Any) -> NDArray:
        """What ranks the tags: `predict_proba`, times inverse propensity to favour rare ones."""
        return self._matrix(X, with_gains=True)

    def _ranker(self, X: Any) -> Ranker:
        return self._scorer(self._encoded(self._read(X))).times(self._gains_).top_k

    def _least_scores(self, threshold: Any) -> NDArray:
        if threshold == "auto":
            return super()._least_scores(self.threshold_)
        # A given threshold is on the probability, whatever is favoured.
        return super()._least_scores(threshold) * (1 if self._gains_ is None else self._gains_)

    def predict(self, X: Any) -> Any:
        """The tags that pass `threshold`, at most `top_k` a row, in the form that `y` had."""
        self._check_decision_rule()
        return self._in_form_of_y(self._choose(self._ranker(X), self.top_k, self.threshold))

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
        excluded = {(row, at) for (row, _), at in zip(pairs, places, strict=True) if at >= 0}
        predictable, names = self._calibration_[0].table[-1] > 0, self.classes_.tolist()
        found = self._finder_.find(unseen, known, predictable, limit, excluded)
        return [MissingTag(row, names[tag], score) for row, tag, score in found]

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
        rows = self._encoded(self._one_row(x, "explain"))
        place, k = positions([tag], self.classes_)[0], check_count("k", k)
        if place < 0:
            raise ValueError(f"The model has no tag {tag!r}. Its tags are in classes_.")
        found = explain_row(self._members_, self._calibration_, rows, self._names(), place, k)
        return Explanation.of([*found.raised, *found.lowered, *self._reasons(rows, place)], k)

    def _check_state(self) -> None:
        super()._check_state()
        if len(self._calibration_) != len(self._members_) or len(self._novelty_) != 3:
            raise ValueError("the heads do not match their calibrations")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags
