"""The public Classifier."""

from typing import Any, Self

from sklearn.base import ClassifierMixin

from scantly._classifier.fitting import fit_classifier
from scantly._classifier.predicting import Predictor
from scantly._features.columns import read_rows
from scantly._modelfile.model import all_or_nothing
from scantly._support.arguments import with_arguments


@with_arguments
class ClassifierArguments:
    encoder: Any = "auto"
    vocabulary: Any = None
    use_names: bool = True
    class_prior: Any = None
    unlabeled: Any = -1
    cv: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = 0


class Classifier(ClassifierArguments, ClassifierMixin, Predictor):
    """Give each row one class, from a few labels, many unlabelled rows and the classes' names.

    A kernel model learns from the labels. GAME spreads its beliefs over a graph of all the rows,
    and further heads learn from the result. Held-out labels choose the features, weigh the heads
    and calibrate the probabilities, so there is nothing to tune.

    Parameters
    ----------
    encoder : None, "auto", str, path, Encoder or object with ``encode``, default="auto"
        What turns text into sentence vectors. "auto" downloads a small English model once, and
        keeps it unless words alone do clearly better. If it cannot be had, the fit warns and goes
        on with words. None downloads nothing.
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

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes of `y` and the vocabulary.
    transduction_ : ndarray of shape (n_rows,)
        For each training row, the likeliest of its candidates.
    report_ : dict
        Plain values, ready for JSON.

        - ``held_out``: the ``accuracy`` to expect, if any label could be held out;
          ``intervals``: its 95% interval; ``held_out_rows``: the rows that it rests on; and
          ``caution``: a sentence if it needs one, or None.
        - ``heads``: each head's ``weight`` and its ``accuracy`` alone, and ``reason``: the same
          in a sentence. ``spreading`` has GAME's ``objective`` and ``duality_gap``.
        - ``encoder``: the name of the one in use, or None. ``chosen`` and ``features`` say how
          rows are compared.
        - ``labels_look_random`` and ``clustering_score``: as for `GAMEClassifierCV`.
        - ``novelty_threshold``: the novelty that about 95% of familiar rows stay under, or None.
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

    # The mixin's own would take neither sets nor missing labels.
    score = Predictor.score

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from labelled, ambiguous and unlabelled rows.

        Parameters
        ----------
        X : list of texts, table, array-like or sparse matrix
            A table may mix text, categories, numbers and dates. NaN is a missing number.
        y : array-like of shape (n_rows,) or (n_rows, n_classes), optional
            For each row a class, a set of candidate classes, or None, NaN or the `unlabeled`
            value. Or a boolean matrix of candidates. With a vocabulary, it may be None.
        sample_weight : array-like of shape (n_rows,), optional
            How much each label counts. A row of weight zero is left out.
        groups : array-like of shape (n_rows,), optional
            Rows of one group, such as a customer's, are held out together.

        Returns
        -------
        self
        """
        rows = read_rows(self, X, reset=True, gaps=True)
        fit_classifier(self, rows, self._names(), y, sample_weight, groups)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_ensemble_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
