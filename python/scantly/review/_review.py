"""The public Review."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple, Self

import scipy.sparse as sp
from sklearn.base import BaseEstimator

from scantly._evidence.aside import split
from scantly._evidence.told import hint_names
from scantly._features.block import Rows
from scantly._features.columns import read_rows
from scantly._features.sentences import choose_for
from scantly._labels.tags import name_array
from scantly._labels.vocabulary import Vocabulary
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import check_choice, check_count, draw_seed
from scantly._support.wording import excerpt
from scantly._tasks import TASKS
from scantly._workflow.labelling.finding import RowFinder, TiedJournal, row_keys
from scantly._workflow.labelling.journal import Journal
from scantly.review import _given
from scantly.review._answers import Answers
from scantly.review._changes import Label, Move, Rename, Step
from scantly.review._choosing import choose
from scantly.review._log import Log
from scantly.review._models import Model, Models, label_matrix
from scantly.review._quality import FEWEST_ROWS, Estimate, RandomSample
from scantly.review._space import Space
from scantly.review._told import Told


class Question(NamedTuple):
    row: int
    reason: str
    """Why it is asked: "typical", "unsure", "random", "doubtful" or "split"."""
    suggestions: dict[Label, float]
    """The likeliest labels and their probabilities, best first."""


class Review:
    """Asks about the rows that teach most, and learns from each answer.

    Parameters
    ----------
    X : list of str, matrix, DataFrame or dict of columns
        All the rows, labelled or not. They must not change while the review is open.
    y : optional
        The labels so far, in any form that `Tagger` or `Classifier` takes.
    task : {"tag", "classify"}
    vocabulary : list of labels, or mapping from label to description, optional
        Labels that can be suggested before any row has them.
    encoder : "auto", None, hub name, folder, Encoder or object with ``encode``, default="auto"
    journal : path, optional
        A file that keeps every answer. If it exists, the review goes on from where it stopped.
    random_state : int, Generator, RandomState or None, default=0
        A journal keeps the seed that it was begun with.
    data_changed : bool, default=False
        Accept a journal that was begun on other rows. Each answer follows its row's content, and
        those for rows that were edited or removed are left out, with a warning.
    rejected : in the form of `y`, optional
        The labels that are already known to be wrong for each row.
    unlabeled : number, str or None, default=-1
        With "classify", the value in y that means no label, as None does.
    rules, hint_columns, path_separator : optional
        As for `Classifier` and `Tagger`.
    n_jobs : int, optional
    verbose : bool, default=False
        Show a progress bar while the rows are encoded.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        task: str,
        vocabulary: Any = None,
        encoder: Any = "auto",
        journal: str | os.PathLike[str] | None = None,
        random_state: Any = 0,
        data_changed: bool = False,
        rejected: Any = None,
        unlabeled: Any = -1,
        rules: Any = None,
        hint_columns: Any = None,
        path_separator: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        check_choice("task", task, ("tag", "classify"))
        self.task, self._job = task, Job(thread_count(n_jobs))
        hint_columns = hint_names(hint_columns)
        X, cells = split(_indexable(X), hint_columns)
        self._rows = read_rows(BaseEstimator(), X, reset=True, gaps=task == "classify")
        self._vocabulary = Vocabulary.of(vocabulary, name_array([]))
        if not len(self._rows):
            raise ValueError("X has no rows to review.")
        if task == "classify":
            given, declared = _given.given_classes(y, len(self._rows), unlabeled)
        else:
            given, self._tags = _given.given_tags(y, len(self._rows))
            declared = [] if self._tags.form == "lists" else self._tags.names.tolist()
        described, refused = self._vocabulary.descriptions, _given.given_rejections(rejected, given)
        declared = [*described, *declared]
        known = list(dict.fromkeys(chain(declared, *given)))
        told = Told.of(rules, hint_columns, path_separator, cells, known, task == "classify")
        answers = Answers(given, refused, [*declared, *told.labels()], TASKS[task], described)
        # Refuses a mixture of strings and numbers.
        name_array(answers.known())
        has_text = bool(self._rows.texts)
        if not (has_text or encoder in (None, "auto")):
            raise ValueError("An encoder reads text, but X has no column of text.")
        answers.skipped.update(_blank(self._rows))
        if isinstance(journal, TiedJournal):
            kept_in, finder = journal
        else:
            kept_in = None if journal is None else Journal(journal)
            finder = RowFinder(row_keys(self._rows, self._job))
        self._log = Log(answers, finder, draw_seed(random_state))
        if kept_in:
            self._log.resume(kept_in, task, data_changed)
        seed = self._log.seed
        choice = choose_for(encoder, self._rows, label_matrix(answers), n_jobs, verbose)
        self._encoders = choice.encoders
        # What "auto" has chosen holds for every later fit.
        settled = choice if choice.report else encoder
        self._told = told
        self._models = Models(TASKS[task], X, has_text, settled, seed, n_jobs, told.after(answers))
        self._sample = RandomSample(answers, finder.keys, seed)
        self._asked_at_random: set[int] = set()
        # By the rows whose labels were hidden from them.
        self._fits: dict[tuple[int, ...], Model | None] = {}

    def ask(self, n: int = 10, k: int = 5) -> list[Question]:
        """The next `n` rows to answer, or fewer if fewer are left, with `k` suggestions each.

        Asking changes nothing, so the same rows come back until something is answered or skipped.
        Suggestions need `model` to be fitted, and ``k=0`` saves that time.
        """
        n, k = check_count("n", n, at_least=0), check_count("k", k, at_least=0)
        answers, models = self._answers, self._models
        model = self._fitted() if n and (answers.again or any(answers.given)) else None
        doubts = models.doubts(model, answers) if model and any(answers.given) else []
        again = models.likeliest_to_move(model, answers)
        reasons = choose(n, answers, self._space, self._sample, doubts, again, self._log.seed)
        self._asked_at_random = {row for row, reason in reasons.items() if reason == "random"}
        best = self._suggestions([*reasons], k)
        # The model has learned a doubtful row's labels, and would only repeat them.
        doubtful = [row for row, reason in reasons.items() if reason == "doubtful"]
        best |= self._suggestions(doubtful, k, hidden=doubtful)
        return [Question(row, reason, best[row]) for row, reason in reasons.items()]

    def answer(self, row: int, accept: Any = (), reject: Any = ()) -> None:
        """Say which labels a row has, and which it has not. Any row can be answered, and again.

        With "tag", the row keeps its other tags, and an empty answer says that it lacks none.
        With "classify", `accept` replaces the row's class, and several classes are a candidate
        set. An accepted label may be new. With a journal, the answer is on disk on return.
        """
        step = self._checked(row, accept, reject)
        self._take(Move((step,), random=step.row in self._asked_at_random))

    def skip(self, row: int) -> None:
        """Do not ask about this row again. Its labels stay as they are."""
        step = Step(self._check_row(row), skipped=True)
        self._take(Move((step,), random=step.row in self._asked_at_random))

    def rename(self, old: Any, new: Any) -> None:
        """Give a label another name on every row. Naming an existing label merges the two."""
        self._take(Move((self._renaming(old, new),)))

    def undo(self) -> Any:
        """Take back the last answer, skip or rename, even one from before a restart.

        It returns that `Step` or `Rename`. What the page did in one go is taken back whole, and
        its first change is returned.
        """
        if not self._answers.moves:
            raise ValueError("There is nothing to undo.")
        move = self._log.undo()
        self._forget_fits(move)
        return move.changes[0]

    @property
    def model(self) -> Model:
        """A `Tagger` or `Classifier` that knows every answer so far. It is fitted when needed."""
        if (model := self._fitted()) is None:
            needed = "rows of two classes" if self.task == "classify" else "a row with a tag"
            names = ", or give `vocabulary=`" if self._models.has_text else ""
            raise ValueError(f"There is too little to learn from yet. Answer {needed}{names}.")
        return model

    @property
    def labels(self) -> Any:
        """y as it now stands.

        Classes come as a list of classes, sets of candidates and None. Tags come in the form that
        y had, or as lists.
        """
        rows = self._answers.labels()
        if self.task == "classify":
            return _given.as_classes(rows)
        return _given.as_tags(rows, self._answers.known(), self._tags)

    @property
    def steps(self) -> list[Step]:
        """The answers and skips that have not been undone, oldest first."""
        return self._answers.steps

    def estimate(self) -> Estimate | None:
        """The model's quality, or None until five random rows are answered.

        This fits a model without the random rows, and tests it on them. The figure is accuracy for
        classes. For tags it is the mean of each row's F1, which counts wrong and missed tags alike.
        """
        answers, rows = self._answers, self._sample.answered(self._answers)
        model = self._models.fit(answers.without(rows)) if len(rows) >= FEWEST_ROWS else None
        if model is None:
            return None
        marks = self._models.marks(model, rows, answers)
        self._log.estimate(estimate := Estimate.of(answers.n_answers, marks))
        return estimate

    @property
    def estimates(self) -> list[Estimate]:
        """What `estimate` has found so far, by rising number of answers."""
        return list(self._log.estimates)

    def similar_rows(self, row: int, k: int = 5) -> list[int]:
        """The labelled rows that are most like this one, nearest first."""
        row, k, answers = self._check_row(row), check_count("k", k), self._answers
        labelled = [at for at in range(len(answers.given)) if at != row and answers.has_label(at)]
        return self._space.nearest(row, labelled, k)

    def copy(self) -> Self:
        """The review as it stands, with no journal, for work that must not hold this one up."""
        self._space  # noqa: B018 (made once, and shared)
        twin = copy(self)
        twin._log, twin._fits = self._log.copy(), dict(self._fits)
        return twin

    @property
    def _answers(self) -> Answers:
        return self._log.answers

    @cached_property
    def _space(self) -> Space:
        return Space(self._rows, self._vocabulary, self._encoders, self._job)

    def _fitted(self, hidden: Sequence[int] = ()) -> Model | None:
        if (key := tuple(hidden)) not in self._fits:
            self._fits[key] = self._models.fit(self._answers.without(hidden))
        return self._fits[key]

    def _suggestions(
        self, rows: Sequence[int], k: int, hidden: Sequence[int] = ()
    ) -> dict[int, dict[Label, float]]:
        model = self._fitted(hidden) if rows and k else None
        best = self._models.suggest(model, rows, k) if model else [{} for _ in rows]
        return dict(zip(rows, best, strict=True))

    def _take(self, move: Move) -> None:
        self._log.take(move)
        self._forget_fits(move)

    def _forget_fits(self, move: Move) -> None:
        if not move.steps:
            self._models = replace(self._models, told=self._told.after(self._answers))
        if not all(isinstance(change, Step) and change.skipped for change in move.changes):
            self._fits = {}

    def _checked(self, row: Any, accept: Any, reject: Any) -> Step:
        row, known = self._check_row(row), self._answers.known()
        accept = _given.answered_labels("accept", accept)
        reject = _given.answered_labels("reject", reject)
        if both := [label for label in reject if label in accept]:
            raise ValueError(f"{excerpt(both[0])} is both accepted and rejected.")
        if unknown := set(reject).difference(known):
            raise ValueError(f"reject holds {excerpt(min(unknown, key=str))}, an unknown label.")
        if self.task == "classify" and not (accept or reject):
            raise ValueError("Accept or reject at least one class, or else skip the row.")
        if new := set(accept).difference(known):
            self._check_new(new, known)
        return Step(row, accept, reject)

    def _renaming(self, old: Any, new: Any) -> Rename:
        known = self._answers.known()
        [old], [new] = _given.answered_labels("old", [old]), _given.answered_labels("new", [new])
        if old not in known:
            raise ValueError(f"There is no label {excerpt(old)}.")
        if new == old:
            raise ValueError(f"The label is called {excerpt(new)} already. Give another name.")
        if new not in known:
            self._check_new({new}, known)
        return Rename(old, new, merges=new in known)

    def _check_row(self, row: Any) -> int:
        if isinstance(row, bool) or not isinstance(row, Integral):
            raise TypeError(f"row must be a row's number, not {excerpt(row)}.")
        if not 0 <= int(row) < len(self._rows):
            raise ValueError(f"row must be from 0 to {len(self._rows) - 1}, not {row}.")
        return int(row)

    def _check_new(self, new: set[Label], known: list[Label]) -> None:
        name_array([*known[:1], *new])
        if self.task == "tag" and self._tags.unnamed:
            raise ValueError(
                f"y is a matrix, so a tag is a column's number, and {excerpt(min(new))} is none. "
                "To add tags, give y as lists."
            )
        if fractions := [one for one in new if isinstance(one, float) and not one.is_integer()]:
            raise ValueError(f"A new label is a string or a whole number, not {fractions[0]}.")


def _blank(rows: Rows) -> list[int]:
    """Rows with nothing to read, which nobody could label."""
    if rows.matrices:
        return []
    cells = zip(*rows.strings, strict=True)
    return [row for row, own in enumerate(cells) if not any(map(str.strip, own))]


def _indexable(X: Any) -> Any:
    if sp.issparse(X):
        return X.tocsr()
    if isinstance(X, Mapping):
        return dict(X)
    lazy = isinstance(X, Iterable) and not (hasattr(X, "__len__") or hasattr(X, "columns"))
    return list(X) if lazy or isinstance(X, list | tuple) else X
