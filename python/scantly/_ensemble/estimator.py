"""What `Tagger` and `Classifier` share: the fit, the fitted state, and what is asked of it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.answers import Assessment, Shortlist
from scantly._ensemble.appraising import Appraising, remember_repeats
from scantly._ensemble.fitting import Given, Known, Training
from scantly._ensemble.memory import Memory
from scantly._ensemble.relevance import idle_texts
from scantly._evidence.aside import has_aside, split
from scantly._evidence.evidence import Evidence
from scantly._evidence.told import Told, hint_names
from scantly._evidence.tree import Tree
from scantly._features.block import Names, Rows
from scantly._features.columns import Columns, as_one_row, read_rows
from scantly._features.once import encoding_once
from scantly._features.sentences import EncodingModel, StoredEncoder, stored, with_sentences
from scantly._features.vectoriser import Vectoriser
from scantly._heads.head import Member
from scantly._heads.pool import Pool
from scantly._modelfile.model import all_or_nothing
from scantly._modelfile.schema import Array
from scantly._support.arguments import CommonArguments, with_arguments
from scantly._support.outliers import warn_of_wild_values
from scantly._support.runtime import Job, running, thread_count
from scantly._support.validation import Matrix, check_count
from scantly._trust.appraisal import Appraisal
from scantly._trust.guesses import Guesses
from scantly._trust.repeats import Repeats, text_hashes

_OF_THE_PROCESS = ("_out_of_fold", "_last_fit", "_known")
# Of a row's best labels, so many are summed for the chances of their ancestors.
_MOST_LEVELS = 1000
# So many rows are enough to tell a sheet's language, and that it is large.
_MOST_WAITING = 50_000


@with_arguments
class FrontDoorArguments(CommonArguments):
    vocabulary: Any = None
    cv: Any = None
    path_separator: str | None = None
    rules: Any = None
    hint_columns: Any = None


def _to_be_read(training: Training) -> Rows:
    """The texts that are learnt from, and then enough of those that are only to be filled."""
    others = np.setdiff1d(np.flatnonzero(training.known.waiting), training.used)
    others = others[:: 1 + len(others) // _MOST_WAITING]
    texts = training.rows.texts
    return Rows.of(texts).take(np.append(training.used, others))


class FrontDoor(FrontDoorArguments, EncodingModel):
    _training: ClassVar[type[Training]]
    _takes_gaps: ClassVar[bool] = False
    """Whether a plain matrix may hold NaN, as a table always may."""

    report_: dict[str, Any]
    tree_: Tree | None = None
    _evidence_: Evidence | None = None
    _columns_in_: Columns
    _members_: list[Member]
    _pool_: Pool | None = None
    _memory_: Memory | None = None
    _novelty_: Annotated[NDArray, Array(np.float64, "signs")]
    _repeats_: Repeats | None = None
    _idle_: list[int] | None = None
    # What only the process that made the fit has.
    _out_of_fold: Shortlist | None = None
    _last_fit: Any = None
    _known: Known | None = None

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
        X : list of str, matrix, dict of columns, or frame of pandas, polars or Arrow
            A table may mix columns of text, numbers, categories, dates and vectors, and may have
            missing values. Its columns are matched by name at prediction.
        y : optional with a `vocabulary`, `rules` or `hint_columns`
            For a `Tagger`, a 0/1 matrix of rows by tags, or one collection of tags a row. For a
            `Classifier`, each row's class, set of candidate classes, or None, NaN or the
            `unlabeled` value; or a boolean matrix of candidates.
        sample_weight : array-like of shape (n_rows,), optional
            Only their ratios matter, and a row of weight zero is left out. Give a `Tagger` zero
            for the rows that nobody has tagged yet.
        groups : array-like of shape (n_rows,), optional
            Rows of one group, such as an author's, are held out together.
        rejected : 0/1 matrix, or one collection of labels a row, optional
            The labels that are known to be wrong. They count against similar rows, and the model
            never gives them to that row again.
        """
        return self._fit(X, Given(y, sample_weight, groups, rejected))

    @all_or_nothing
    def _fit(self, X: Any, given: Given) -> Self:
        X, cells = split(X, hint_names(self.hint_columns))
        rows = read_rows(self, X, reset=True, gaps=self._takes_gaps, narrow=True)
        self._idle_ = None
        told = Told(self, rows, cells, given.rejected)
        training = self._training(self, rows, given, told)
        numbers, names = rows.columns.get("numbers", []), self._names().get("numbers", [])
        for matrix, own_names in zip(numbers, names, strict=True):
            warn_of_wild_values(matrix, own_names)
        if not np.array_equal(training.used, np.arange(len(rows))):
            rows = rows.take(training.used)
        rows = replace(rows, unlabelled=training.labels.getnnz(axis=1) == 0)
        job = Job(thread_count(self.n_jobs))
        self._idle_ = idle_texts(rows, training.labels, training.seed, job)
        rows = replace(rows, idle=self._idle_)
        training.rows = replace(training.rows, idle=self._idle_)
        choice = self._choose_encoders(_to_be_read(training), training.labels)
        shared = stored(list(map(given.workers.encoder, choice.encoders)))
        self._repeats_ = None
        with encoding_once() if training.known.waiting.any() else nullcontext():
            rows = with_sentences(rows, shared)
            with running(self.n_jobs, self.verbose, "Tuning and fitting") as job:
                training.run(rows, shared, job)
            self.report_ |= self._keep_encoders(choice)
            self.tree_, self._evidence_ = told.tree, told.evidence
            self.report_ |= told.report()
            votes = told.testimony and told.testimony.votes
            self._known, every = training.known, replace(training.rows, votes=votes)
            self._repeats_ = remember_repeats(self, every, self._known)
            self.report_ |= Appraising(self, every, self._known).appraise().report()
        texts = self._columns_in_.names()["text"] if self._idle_ else []
        self.report_["idle_columns"] = [texts[at][0] for at in self._idle_]
        self.report_["features"] = self._describe_features()
        return self

    @property
    def column_kinds_(self) -> dict[str, str]:
        """What each column of a table was taken for, such as "text" or "dates"."""
        return dict(self._columns_in_.kind_of)

    def assess(self, X: Any, k: int = 5) -> Assessment:
        """All that is needed to finish these rows, in one pass.

        The result is (labels, chances, counts, novelty). The first two are rows × k, best first,
        with the labels as positions in ``classes_``. `predict` gives a row the first `counts` of
        them, and `k` grows to hold those. A row for which every class was rejected has none.
        """
        return self._assessed(self._read(X), check_count("k", k))

    def appraise(self, X: Any, chosen: Any = (), checked: Any = ()) -> Appraisal:
        """Measure again how good the filled rows are, knowing how some labels came about.

        X is that of the last fit. `chosen` numbers the rows that were labelled for being hard or
        wrong, which never count as a sample. `checked` numbers rows that were drawn at random from
        the unlabelled ones and then all labelled: they alone then give the figure. The result's
        ``report()`` has the entries ``quality`` and ``confidence`` of ``report_``.
        """
        self.out_of_fold()
        if self._known is None or len(rows := self._read(X)) != len(self._known.waiting):
            raise ValueError("appraise takes the X of the last fit.")
        appraising = Appraising(self, rows, self._known)
        appraisal = appraising.appraise(chosen, checked)
        if appraisal.confidence is None and appraisal.cause not in ("no labels", "too few"):
            return appraisal._replace(uncovered=appraising.uncovered())
        return appraisal

    def novelty(self, X: Any) -> NDArray:
        """A number for each row, higher where no known label fits it.

        A usual labelled row has 0, and the unit is their standard deviation. Few of them pass
        ``report_["novelty_threshold"]``.
        """
        return self._novelty_of(self._read(X))

    def predict_levels(self, X: Any) -> list[list[tuple[str, float]]]:
        """For each row, the paths from the top of the tree down to its best label, with chances.

        A parent's chance is at least its child's. It needs a `path_separator`.
        """
        rows = self._read(X)
        if self.tree_ is None:
            raise ValueError("This model's labels form no tree. Fit it with a path_separator.")
        return self.tree_.levels(*self._assessed(rows, _MOST_LEVELS)[:2])

    def by_rule(self, X: Any) -> list[list[Any]]:
        """For each row, the labels that its matching rules name, but for the ignored rules."""
        rows = self._read(X)
        if self._evidence_ is None:
            return [[] for _ in range(len(rows))]
        labels = self.classes_.tolist()  # type: ignore[attr-defined]
        named = self._evidence_.by_rule(rows.votes).tolil().rows
        return [[labels[at] for at in row] for row in named]

    def out_of_fold(self) -> Shortlist:
        """The labelled rows of the last fit, as heads that did not know their labels saw them.

        The result is (rows, labels, chances): the rows' numbers in X, and then what `assess`
        gives. It lacks the rows that could not be held out, and some rows of a large fit. A saved
        or pickled model does not keep it.
        """
        if self._out_of_fold is None:
            raise ValueError("Only a model that was fitted in this process has held-out chances.")
        return self._out_of_fold

    def similar_rows(self, x: Any, k: int = 5) -> list[int]:
        """The numbers of the `k` training rows nearest to the one row `x`, nearest first.

        A `Tagger` keeps its training rows only if it has an encoder or ``kernel=True``.
        """
        row, k = self._one_row(x, "similar_rows"), check_count("k", k)
        return self._pool().nearest(self._encoded(row), k, self._job()).tolist()

    def _assess(self, rows: Rows, k: int) -> Assessment:
        raise NotImplementedError

    def _assessed(self, rows: Rows, k: int) -> Assessment:
        """With what the labelled rows of equal text say."""
        found = self._assess(rows, k)
        if self._repeats_ is None:
            return found
        hashes, banned = text_hashes(rows, self._job()), self._banned(rows)
        if banned is not None:
            hashes[banned.getnnz(axis=1) > 0] = 0
        guesses = self._repeats_.applied(Guesses(*found[:3]), hashes, self._least_chance())
        return Assessment(*guesses, np.where(np.isin(hashes, self._repeats_.hashes), 0, found[3]))

    def _least_chance(self) -> float | None:
        """From which a label is given, or None if only the best one is."""
        return None

    def _novelty_of(self, rows: Rows) -> NDArray:
        return self._assess(rows, 1).novelty

    def _pool(self) -> Pool:
        if self._pool_ is None:
            raise ValueError(
                "This model keeps nothing of its training rows to compare with. Train it again, "
                "and give a Tagger some rows with kernel=True or an encoder."
            )
        return self._pool_

    def _names(self) -> Names:
        """Those of the columns that the features read."""
        names = self._columns_in_.names(getattr(self, "feature_names_in_", None))
        for at in reversed(self._idle_ or []):
            del names["text"][at]
        return names

    def _read(self, X: Any) -> Rows:
        job, aside = self._job(), self._evidence_.aside if self._evidence_ else []
        X, cells = split(X, aside) if self._evidence_ or has_aside(X) else (X, {})
        rows = read_rows(self, X, reset=False, gaps=self._takes_gaps)
        votes = self._evidence_ and self._evidence_.voters.votes(rows, cells, job)
        return replace(rows, votes=votes, idle=self._idle_ or ())

    def _reasons(self, row: Rows, label: int) -> list[tuple[str, float]]:
        return self._evidence_.reasons(row.votes, label) if self._evidence_ else []

    def _stored_parameters(self) -> dict[str, Any]:
        # A file may move, and a frame cannot be stored.
        stored, evidence = super()._stored_parameters(), self._evidence_
        return stored | {"rules": (evidence and evidence.voters.rules.rules) or None}

    def _one_row(self, x: Any, method: str) -> Rows:
        row = self._read(as_one_row(x))
        if len(row) != 1:
            raise ValueError(f"{method} takes one row, but x has {len(row):,}.")
        return row

    def _banned(self, rows: Rows) -> Matrix | None:
        """Rows × labels: what was rejected for these rows, if anything."""
        return self._memory_ and self._memory_.banned(rows, self._job())

    def _features_of(self, member: Member) -> Vectoriser:
        return member.features or self._pool().features

    def _needed_encoders(self) -> list[StoredEncoder]:
        features = map(self._features_of, self._members_)
        return list(dict.fromkeys(encoder for own in features for encoder in own.encoders))

    def _describe_features(self) -> list[dict[str, Any]]:
        names = self._names()
        shared = not all(member.features for member in self._members_)
        return (self._pool().features.describe(names) if shared else []) + [
            {"head": member.name} | block
            for member in self._members_
            for block in (member.features.describe(names) if member.features else [])
        ]

    def _check_state(self) -> None:
        super()._check_state()
        if self._columns_in_.width not in (0, getattr(self, "n_features_in_", 0)):
            raise ValueError("the width of X does not match n_features_in_")
        for member in self._members_:
            own, pool = member.features, self._pool_
            widths = [own.width] if own else self._pool().kernel.widths
            if not member.head.takes(widths, None if own else pool):
                raise ValueError(f"the head {member.name!r:.40} does not match its features")
        if not self._describe_features():
            raise ValueError("it has no heads")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_members_")

    def __copy__(self) -> Self:
        """Unlike a pickle, it keeps what only this process has."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {key: state[key] for key in state if key not in _OF_THE_PROCESS}
