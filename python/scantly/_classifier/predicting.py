"""Everything that a fitted classifier can be asked."""

import warnings
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from scantly._classifier.ensemble import Ensemble
from scantly._classifier.examples import hash_rows
from scantly._classifier.explaining import Explanation, explain_row
from scantly._classifier.memory import Memory, WrongLabel, find_wrong
from scantly._features.block import Names, Rows
from scantly._features.columns import Columns, as_one_row, read_rows
from scantly._features.sentences import EncodingModel, Sentences
from scantly._labels.classes import candidates_among, share_right
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import check_count, check_number
from scantly._support.wording import counted


class Predictor(EncodingModel):
    """The fitted state that `fit_classifier` leaves, and the methods that read it."""

    unlabeled: Any

    classes_: Annotated[NDArray, Array("biufU", "classes")]
    transduction_: Annotated[NDArray, Array("biufU", "rows")]
    report_: dict[str, Any]
    _columns_in_: Columns
    _ensemble_: Ensemble
    _memory_: Memory

    def predict(self, X: Any) -> NDArray:
        """Each row's most probable class."""
        best = self._logits(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray:
        """Calibrated probabilities, with a column for each of ``classes_``."""
        logits = self._logits(X)
        return self._ensemble_.mixture.chances(logits)

    def decision_function(self, X: Any) -> NDArray:
        """A score for each class, in the order of their probabilities.

        For two classes it is one number a row, which is positive for ``classes_[1]``.
        """
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def predict_top_k(self, X: Any, k: int = 5) -> tuple[NDArray, NDArray]:
        """Each row's `k` likeliest classes and their probabilities, both rows × k, best first."""
        k, logits = check_count("k", k), self._logits(X)
        best = np.argsort(-logits, axis=1, kind="stable")[:, :k]
        chances = self._ensemble_.mixture.chances(logits)
        return self.classes_[best], np.take_along_axis(chances, best, axis=1)

    def predict_set(self, X: Any, coverage: float = 0.9) -> list[list[Any]]:
        """For each row, a list of classes, best first, that holds the true one that often.

        This is conformal prediction. It holds on average over rows that are like the labelled
        ones, and not for each class. A list always has the likeliest class. If too few labels
        were held out to promise `coverage`, it warns, and every list has every class.
        """
        coverage = check_number("coverage", coverage, above=0, below=1)
        chances = softmax(self._logits(X), axis=1)
        least = self._memory_.least_chance(coverage)
        if least is None:
            held = counted(len(self._memory_.true_chances), "held-out label")
            warnings.warn(
                f"With {held}, only the set of all classes is sure to cover {coverage:.1%}. "
                "Label more rows, or ask for less.",
                stacklevel=2,
            )
        sizes = np.maximum((chances >= (least or 0)).sum(axis=1), 1).tolist()
        order = np.argsort(-chances, axis=1, kind="stable")
        return [self.classes_[row[:size]].tolist() for row, size in zip(order, sizes, strict=True)]

    def novelty(self, X: Any) -> NDArray:
        """A number for each row, higher where it fits no known class.

        A usual labelled row has 0, and the unit is their standard deviation. Few of them pass
        ``report_["novelty_threshold"]``.
        """
        rows = self._read(X)
        return self._ensemble_.novelty(self._encoded(rows), self._job())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled rows whose prediction is one of their candidates."""
        best = self._logits(X).argmax(axis=1)
        return share_right(best, y, self.classes_, self.unlabeled, sample_weight)

    def wrong_labels(self, X: Any, y: Any, limit: int = 100) -> list[WrongLabel]:
        """The labels that are likeliest to be wrong, as records (row, given, suggested, score).

        The score is the chance that the label is wrong, and `given` is a set where `y` has
        several candidates. A training row is judged by heads that did not know its label. Rows
        with no label, or with one that the model does not know, are passed over.
        """
        limit, rows = check_count("limit", limit, at_least=0), self._read(X)
        candidates = candidates_among(y, len(rows), self.classes_, self.unlabeled)
        judged = np.flatnonzero(candidates.any(axis=1) & ~candidates.all(axis=1))
        rows, candidates = rows.take(judged), candidates[judged]
        logits = np.empty(candidates.shape)
        known, logits_known = self._memory_.recall(hash_rows(rows, self._job()))
        logits[known] = logits_known
        if not known.all():
            fresh = self._encoded(rows.take(np.flatnonzero(~known)))
            logits[~known] = self._ensemble_.logits(fresh, self._job())
        found = []
        for at, better, chance in find_wrong(logits, candidates, self._memory_.suspected, limit):
            given = self.classes_[candidates[at]].tolist()
            label = given[0] if len(given) == 1 else set(given)
            found.append(WrongLabel(int(judged[at]), label, self.classes_[better].item(), chance))
        return found

    def explain(self, x: Any, label: Any, k: int = 10) -> Explanation:
        """What most raised and lowered a class for the one row `x`.

        The result is (raised, lowered), each a list of at most `k` pairs (name, amount). An amount
        is what the class's log-odds would lose without that word, column or head.
        """
        row, k = self._one_row(x, "explain"), check_count("k", k)
        classes = self.classes_.tolist()
        if label not in classes:
            raise ValueError(f"{label!r} is not among the model's classes; see classes_.")
        at = classes.index(label)
        return explain_row(self._ensemble_, row, self._names(), self._encoded, at, k, self._job())

    def similar_rows(self, x: Any, k: int = 5) -> list[int]:
        """The numbers of the `k` training rows nearest to the one row `x`, nearest first."""
        row, k = self._one_row(x, "similar_rows"), check_count("k", k)
        return self._ensemble_.similar_rows(self._encoded(row), k, self._job()).tolist()

    def _job(self) -> Job:
        return Job(thread_count(self.n_jobs))

    def _names(self) -> Names:
        return self._columns_in_.names(getattr(self, "feature_names_in_", None))

    def _read(self, X: Any) -> Rows:
        check_is_fitted(self)
        return read_rows(self, X, reset=False, gaps=True)

    def _one_row(self, x: Any, method: str) -> Rows:
        row = self._read(as_one_row(x))
        if len(row) != 1:
            raise ValueError(f"{method} takes one row, but x has {len(row):,}.")
        return row

    def _logits(self, X: Any) -> NDArray:
        rows = self._read(X)
        return self._ensemble_.logits(self._encoded(rows), self._job())

    def _check_state(self) -> None:
        blocks = self._ensemble_.blocks
        for block in blocks:
            block.describe(self._names())
        widths = [block.width for block in blocks if isinstance(block, Sentences)]
        if widths != ([] if self._encoder_ is None else [self._encoder_.width]):
            raise ValueError("the encoder does not match the features")
        if len(self.classes_) < 2 or not {"held_out", "intervals", "caution"} <= set(self.report_):
            raise ValueError("classes_ or report_ is incomplete")
