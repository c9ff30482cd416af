"""The public Classifier."""

import warnings
from itertools import compress
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from scantly._classifier.held_out import HeldOutLabels
from scantly._classifier.mixture import Mixture
from scantly._classifier.removal import losses, variants
from scantly._classifier.training import ClassTraining
from scantly._core import classes
from scantly._ensemble.answers import Assessment, Explanation, WrongLabel
from scantly._ensemble.estimator import FrontDoor, FrontDoorArguments
from scantly._ensemble.memory import recall
from scantly._ensemble.novelty import novelty_of, remoteness
from scantly._features.block import Rows
from scantly._features.fingerprints import row_hashes
from scantly._heads.pool import Inputs, Neighbours
from scantly._labels.classes import candidates_among, read_labels, share_right
from scantly._modelfile.schema import Array
from scantly._support.arguments import with_arguments
from scantly._support.runtime import batches
from scantly._support.validation import Matrix, check_count, check_number
from scantly._support.wording import counted
from scantly._trust.repeats import text_hashes

_BATCH_ROWS = 8192
_LEAST_LOGIT = -1e4


@with_arguments
class ClassifierArguments(FrontDoorArguments):
    encoder: Any = "auto"
    use_names: bool = True
    class_prior: Any = None
    unlabeled: Any = -1


class Classifier(ClassifierArguments, ClassifierMixin, FrontDoor):
    """Give each row one class, from a few labels, many unlabelled rows and the classes' names.

    A kernel model learns from the labels. GAME spreads its beliefs over a graph of all the rows,
    and further heads learn from the result. Held-out labels choose the features, weigh the heads
    and calibrate the probabilities, so there is nothing to tune.

    Parameters
    ----------
    encoder : None, "auto", str, path, Encoder or object with ``encode``, default="auto"
        What turns text into sentence vectors. "auto" downloads the models that suit the language
        and the classes, once, and keeps them unless words alone do clearly better. If they cannot
        be had, the fit warns and goes on with another on disk, or words. None downloads nothing.
    vocabulary : list or mapping, optional
        The classes, or a description for each. They can be predicted though no row has them.
    use_names : bool, default=True
        Whether each class's name and description may serve as an example of it.
    class_prior : array-like of shape (n_classes,) or dict, optional
        The share of each class among all training rows. Give it only if you know it.
    unlabeled : int, str or None, default=-1
        The value in `y` that means no label, as None and NaN always do.
    cv : int, splitter or iterable of (train, test), optional
        How labels are held out. By default, in five folds that share each class evenly.
    n_jobs : int, optional
        The number of threads. None means every usable core. Results do not depend on it.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the folds and any sample of the rows.
    path_separator : str, optional
        With " > ", labels are paths in a tree, such as "Food > Bakery". The classes are its leaves,
        and a row that is labelled with a parent has those under it as candidates.
    rules : path, frame or list of dict, optional
        Each has a ``label``, then ``contains`` or ``pattern``, and optionally a ``column``. They
        teach the model, and decide the rows that they match unless the labels speak against them.
    hint_columns : str or list of str, optional
        Columns of X that hold guesses from elsewhere. The labels measure how far to trust them.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of `y` and the vocabulary.
    transduction_ : ndarray of shape (n_rows,)
        For each training row, the likeliest of its candidates.
    tree_ : Tree or None
        With a `path_separator`. Its ``node_chances(predict_proba(X))`` has a column for each of its
        ``nodes``.
    report_ : dict
        Plain values, ready for JSON.

        - ``held_out``: the ``accuracy`` to expect, if any label could be held out;
          ``intervals``: its 95% interval; ``held_out_rows``: the rows that it rests on; and
          ``caution``: a sentence if it needs one, or None.
        - ``heads``: each head's ``weight`` and its ``accuracy`` alone, and ``reason``: the same
          in a sentence. ``spreading`` has GAME's ``objective`` and ``duality_gap``.
        - ``encoder``: the names of those in use, or None, with more in ``encoders`` and
          ``encoder_choice``. ``chosen`` and ``features`` say how rows are compared.
        - ``labels_look_random`` and ``clustering_score``: as for `GAMEClassifierCV`.
        - ``novelty_threshold``: the novelty that about 95% of familiar rows stay under, or None.
        - ``rules`` and ``hints``: for each, how it fared beside the labels, and its ``use``.
        - ``rows``: the numbers of ``labeled``, ``ambiguous`` and ``unlabeled`` rows.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only for a matrix or a table, and one with column names.

    Examples
    --------
    >>> from scantly import Classifier
    >>> texts = ["my card is lost", "what is the fee", "lost it today", "is there a fee"]
    >>> model = Classifier(encoder=None).fit(texts, ["card", "fees", None, None])
    >>> model.transduction_.tolist()
    ['card', 'fees', 'card', 'fees']
    """

    _training = ClassTraining
    _takes_gaps = True

    classes_: Annotated[NDArray, Array("biufUO", "labels")]
    transduction_: Annotated[NDArray, Array("biufUO", "rows")]
    _mixture_: Mixture
    _held_out_: HeldOutLabels
    _gives_log_chances_: bool = False
    """Whether `decision_function` does, as in the models that the command wrote in format 2."""

    def predict(self, X: Any) -> NDArray:
        """Each row's most probable class."""
        best = self._logits(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray:
        """Calibrated probabilities, with a column for each of ``classes_``."""
        logits = self._logits(X)
        return self._mixture_.chances(logits)

    def decision_function(self, X: Any) -> NDArray:
        """A score for each class, in the order of their probabilities.

        For two classes it is one number a row, which is positive for ``classes_[1]``.
        """
        logits = self._logits(X).clip(min=_LEAST_LOGIT)
        if self._gives_log_chances_:
            logits = np.log(self._mixture_.chances(logits))
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def predict_top_k(self, X: Any, k: int = 5) -> tuple[NDArray, NDArray]:
        """Each row's `k` likeliest classes and their probabilities, both rows × k, best first."""
        best, chances = self._top_k(self._logits(X), check_count("k", k))
        return self.classes_[best], chances

    def predict_set(self, X: Any, coverage: float = 0.9) -> list[list[Any]]:
        """For each row, a list of classes, best first, that holds the true one that often.

        This is conformal prediction. It holds on average over rows that are like the labelled
        ones, and not for each class. A list always has the likeliest class. If too few labels
        were held out to promise `coverage`, it warns, and every list has every class.
        """
        coverage = check_number("coverage", coverage, above=0, below=1)
        chances = softmax(logits := self._logits(X), axis=1)
        least = self._held_out_.least_chance(coverage)
        if least is None:
            held = counted(len(self._held_out_.true_chances), "held-out label")
            warnings.warn(
                f"With {held}, only the set of all classes is sure to cover {coverage:.1%}. "
                "Label more rows, or ask for less.",
                stacklevel=2,
            )
        sizes = ((chances >= (least or 0)) & np.isfinite(logits)).sum(axis=1).clip(min=1)
        order = np.argsort(-chances, axis=1, kind="stable")
        return [self.classes_[row[:size]].tolist() for row, size in zip(order, sizes, strict=True)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled rows whose prediction is one of their candidates."""
        best = self._logits(X).argmax(axis=1)
        return share_right(best, self._with_leaves(y), self.classes_, self.unlabeled, sample_weight)

    def wrong_labels(self, X: Any, y: Any, limit: int = 100) -> list[WrongLabel]:
        """The labels that are likeliest to be wrong, as records (row, given, suggested, score).

        The score is the chance that the label is wrong, and `given` is a set where `y` has
        several candidates. A training row is judged by heads that did not know its label. Rows
        with no label, or with one that the model does not know, are passed over.
        """
        limit, rows = check_count("limit", limit, at_least=0), self._read(X)
        y = self._with_leaves(y)
        candidates = candidates_among(y, len(rows), self.classes_, self.unlabeled)
        judged = np.flatnonzero(candidates.any(axis=1) & ~candidates.all(axis=1))
        rows, candidates = rows.take(judged), candidates[judged]
        logits = np.empty(candidates.shape)
        known, places = recall(self._held_out_.hashes, row_hashes(rows, self._job()))
        logits[known] = self._held_out_.logits[places]
        if not known.all():
            logits[~known] = self._outputs(self._encoded(rows.take(np.flatnonzero(~known))))[0]
        logits = self._allowing(self._informed(logits, rows), self._banned(rows))
        names, suspected, found = self.classes_.tolist(), self._held_out_.suspected, []
        for at, better, chance in classes.wrong_labels(logits, candidates, suspected, limit):
            given = self.classes_[candidates[at]].tolist()
            label = given[0] if len(given) == 1 else set(given)
            found.append(WrongLabel(int(judged[at]), label, names[better], chance))
        return found

    def explain(self, x: Any, label: Any, k: int = 10) -> Explanation:
        """What most raised and lowered a class for the one row `x`.

        The result is (raised, lowered), each a list of at most `k` pairs (name, amount). An amount
        is what the class's log-odds would lose without that word, column or head.
        """
        row, k = self._one_row(x, "explain"), check_count("k", k)
        if label not in self.classes_.tolist():
            raise ValueError(f"{label!r} is not among the model's classes; see classes_.")
        place = self.classes_.tolist().index(label)
        names, rows = variants(row, self._names())
        names += [f"{member.name} head" for member in self._members_]
        scores = self._head_scores(self._encoded(rows))[0]
        amounts = losses(scores, self._mixture_, place)
        reasons = self._reasons(row, place)
        return Explanation.of([*zip(names, amounts, strict=True), *reasons], k, least=1e-6)

    def _assess(self, rows: Rows, k: int) -> Assessment:
        logits, novelty = np.empty((len(rows), len(self.classes_))), np.empty(len(rows))
        known = np.zeros(len(rows), bool)
        if last := self._last_fit:
            known, places = recall(last.hashes, row_hashes(rows, self._job()))
            logits[known], novelty[known] = last.logits[places], last.novelty[places]
        if len(new := np.flatnonzero(~known)):
            logits[new], novelty[new] = self._outputs(self._encoded(rows.take(new)), True)
        counts = np.ones(len(rows), int)
        if (banned := self._banned(rows)) is not None:
            counts[banned.getnnz(axis=1) == len(self.classes_)] = 0
        best, chances = self._top_k(self._allowing(self._informed(logits, rows), banned), k)
        return Assessment(best, chances * counts[:, None], counts, novelty)

    def _novelty_of(self, rows: Rows) -> NDArray:
        return self._outputs(self._encoded(rows), True)[1]

    def _top_k(self, logits: NDArray, k: int) -> tuple[NDArray, NDArray]:
        best = np.argsort(-logits, axis=1, kind="stable")[:, :k]
        return best, np.take_along_axis(self._mixture_.chances(logits), best, axis=1)

    def _logits(self, X: Any) -> NDArray:
        rows = self._read(X)
        logits = self._informed(self._outputs(self._encoded(rows))[0], rows)
        if self._repeats_:
            logits = self._repeats_.on_logits(logits, text_hashes(rows, self._job()))
        return self._allowing(logits, self._banned(rows))

    def _informed(self, logits: NDArray, rows: Rows) -> NDArray:
        return self._evidence_.informed(logits, rows.votes) if self._evidence_ else logits

    def _with_leaves(self, y: Any) -> Any:
        """y, with the classes under a parent in its place."""
        if self.tree_ is None:
            return y
        labels = read_labels(y, len(y), self.unlabeled)
        leaves = [self.tree_.leaves_under(name) or {name} for name in labels.classes.tolist()]
        rows = zip(labels.candidates, labels.labelled, strict=True)
        return [set().union(*compress(leaves, row)) if known else None for row, known in rows]

    @staticmethod
    def _allowing(logits: NDArray, banned: Matrix | None) -> NDArray:
        """A row must get some class, even if every one was rejected for it."""
        if banned is None:
            return logits
        rejected = banned.toarray() > 0
        return np.where(rejected & ~rejected.all(axis=1, keepdims=True), -np.inf, logits)

    def _head_scores(self, rows: Rows) -> tuple[NDArray, Inputs | None]:
        """Heads × rows × classes, and the rows as the pool reads them."""
        job, scores = self._job(), []
        pooled: Any = self._pool_ and self._pool_.inputs(rows, job)
        for member in self._members_:
            own = member.features and Inputs([member.features.transform(rows, job)])
            scores.append(member.head.scores(own or pooled, job))
        return np.array(scores, np.float64), pooled

    def _outputs(self, rows: Rows, with_novelty: bool = False) -> tuple[NDArray, NDArray]:
        """The logits, and the novelty or else NaN, of rows that have their sentence vectors."""
        logits, novelty = np.empty((len(rows), len(self.classes_))), np.full(len(rows), np.nan)
        for batch in batches(len(rows), _BATCH_ROWS):
            scores, inputs = self._head_scores(rows.take(np.arange(*batch.indices(len(rows)))))
            logits[batch] = self._mixture_.logits(scores)
            if with_novelty:
                novelty[batch] = self._novelty_from(scores[0], inputs)
        return logits, novelty

    def _novelty_from(self, first: NDArray, inputs: Any) -> NDArray:
        """By how poorly the best class fits, and how far the labelled rows and all rows are."""
        pool, to_labelled = self._pool(), np.zeros(len(first))
        if self._novelty_[1]:
            kernel = self._members_[0].head.ridge.kernel  # type: ignore[attr-defined]
            nearest = Neighbours.of(inputs.blocks, kernel, inputs.job, pool.short_rows)
            to_labelled = remoteness(nearest)
        signs = [-first.max(axis=1), to_labelled, remoteness(inputs.neighbours)]
        return novelty_of(signs, self._novelty_)

    def _check_state(self) -> None:
        super()._check_state()
        if len(self._mixture_.weights) != len(self._members_) or len(self._novelty_) != 4:
            raise ValueError("the heads do not match their weights")
        if len(self.classes_) < 2 or not {"held_out", "intervals", "caution"} <= set(self.report_):
            raise ValueError("classes_ or report_ is incomplete")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
