"""Checks the arguments of `Classifier.fit`, trains, and keeps the result on the model."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from scantly._classifier.examples import Examples, hash_rows, read_classes
from scantly._classifier.features import Features
from scantly._classifier.report import count_rows
from scantly._classifier.spreading import GAP
from scantly._classifier.training import Task, train
from scantly._features.block import Names, Rows
from scantly._features.sentences import Sentences, with_sentences
from scantly._game.regularizer import read_class_prior
from scantly._support.outliers import warn_of_wild_values
from scantly._support.runtime import running
from scantly._support.validation import check_flag, check_weights, draw_seed
from scantly._support.wording import counted, listing

# From a helper of `fit_classifier`, through `fit` and `all_or_nothing`, to the caller.
_CALLER = 5


def fit_classifier(
    model: Any, rows: Rows, names: Names, y: Any, sample_weight: Any, groups: Any
) -> NDArray:
    """The result is every row's logits."""
    if not len(rows):
        raise ValueError("X has no rows.")
    use_names, seed = check_flag("use_names", model.use_names), draw_seed(model.random_state)
    weights = check_weights(sample_weight, len(rows))
    labels, vocabulary = read_classes(y, weights, model.unlabeled, model.vocabulary)
    classes, candidates = labels.classes, labels.candidates
    proportions = (
        None if model.class_prior is None else read_class_prior(model.class_prior, classes)
    )
    for numbers, own_names in zip(rows.numbers, names.numbers, strict=True):
        warn_of_wild_values(numbers, own_names, stacklevel=_CALLER)
    sentences = vocabulary.sentences() if use_names and rows.texts else [""] * len(classes)
    named, sentences = np.flatnonzero(list(map(bool, sentences))), list(filter(None, sentences))

    with running(model.n_jobs, False, "") as job:
        examples = Examples.of(hash_rows(rows, job), candidates, weights, seed)
    _check_taught(classes, examples.labels, named)
    units, folds = examples.units(groups), examples.folds(model.cv, groups, seed)
    encoder = model._choose_encoder(rows)
    rows = with_sentences(rows, encoder)
    name_vectors = None if encoder is None else encoder.transform(sentences)
    with running(model.n_jobs, model.verbose, "Fitting the classifier") as job:
        features = Features(rows.take(examples.rows), sentences, name_vectors, job)
        optional = model._encoder_is_optional()
        task = Task(examples, features, named, units, folds, proportions, optional, seed)
        ensemble, memory, logits, report = train(task, job)
        logits = logits[examples.of_row]
        if len(rest := np.flatnonzero(examples.of_row < 0)):
            logits[rest] = ensemble.logits(rows.take(rest), job)

    best = np.where(candidates, logits, -np.inf).argmax(axis=1)
    used = any(isinstance(block, Sentences) for block in ensemble.blocks)
    model._keep_encoder(encoder if used else None)
    model.classes_, model.transduction_ = classes, classes[best]
    model._ensemble_, model._memory_ = ensemble, memory
    described = ((*block.describe(names), block.width) for block in ensemble.blocks)
    model.report_ = report | {
        "encoder": encoder.identity.name if encoder and used else None,
        "features": [{"form": f, "columns": c, "width": w} for f, c, w in described],
        "rows": count_rows(candidates[weights > 0]),
    }
    _warn(model.report_)
    return logits


def _check_taught(classes: NDArray, labels: NDArray, named: NDArray) -> None:
    """Refuse, or warn of, classes that have neither a labelled row nor a name to go by."""
    taught = labels.any(axis=0) | np.isin(np.arange(len(classes)), named)
    remedy = "Label some rows or, if X has text, describe the classes in vocabulary=."
    if taught.sum() < 2:
        raise ValueError(
            "A classifier needs at least two classes with a labelled row or a name that says what "
            f"they mean, but there is {'one class' if taught.any() else 'none'}. {remedy}"
        )
    if unknown := list(map(str, classes[~taught].tolist())):
        warnings.warn(
            f"Nothing is known of {counted(len(unknown), 'class')}, such as "
            f"{listing(unknown[:3])}, so the model cannot recognise them. {remedy}",
            stacklevel=_CALLER,
        )


def _warn(report: dict[str, Any]) -> None:
    if report["labels_look_random"] is False:
        warnings.warn(
            "The labelled rows do not look randomly chosen (clustering score "
            f"{report['clustering_score']:.1f}), so held-out accuracy may not hold for the other "
            "rows. Labelling some rows at random would help most.",
            stacklevel=_CALLER,
        )
    for name, found in report["spreading"].items():
        if found["duality_gap"] > GAP and report["heads"][name]["weight"]:
            warnings.warn(
                f"The spreading of the labels stopped with a duality gap of "
                f"{found['duality_gap']:.3g}, above {GAP}. Check class_prior, if you gave it.",
                ConvergenceWarning,
                stacklevel=_CALLER,
            )
