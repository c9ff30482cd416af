"""Turns options into a model's settings, and says what each fit does."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from scantly import io
from scantly._support.wording import counted
from scantly._workflow import training
from scantly._workflow.paths import USUAL_SEPARATOR
from scantly.cli._opening import encoder_of
from scantly.cli._options import Learning
from scantly.cli._reports import parts_of
from scantly.cli._terminal import console, say, show_notes


def model_settings(learning: Learning, encoder: str | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if learning.hint_columns:
        settings["hint_columns"] = learning.hint_columns
    if rules := learning.rules:
        settings["rules"] = io.read_rules(rules)
        say(f"Read {rules}: {counted(len(settings['rules']), 'rule')}.")
    return settings | {
        "encoder": encoder_of(encoder),
        "vocabulary": learning.vocabulary and _read_vocabulary(learning.vocabulary),
        "random_state": learning.seed,
        "n_jobs": learning.jobs,
        "verbose": console(stderr=True).is_terminal,
    }


def _read_vocabulary(path: Path) -> dict[str, str | None]:
    try:
        vocabulary = io.read_vocabulary(path, path_separator=USUAL_SEPARATOR)
    except io.ReadError as error:
        raise ValueError(f"{error} Reading options do not apply to the vocabulary.") from None
    n_described = sum(map(bool, vocabulary.values()))
    say(f"Read {path}: {counted(len(vocabulary), 'label')}, {n_described:,} with a description.")
    return vocabulary


def train(name: str, plan: training.Plan) -> Any:
    show_notes(training.check_features(plan.data, name))
    if separator := plan.estimator.path_separator:
        labels = f"The labels of {plan.column}".removesuffix(" of ")
        show_notes([f"{labels} are paths in a tree, with {separator!r} between their names."])
    say(*plan.notes, about=plan.column)
    return timed(partial(training.train, plan))


def timed(fit: Callable[[], Any]) -> Any:
    say("Training...")
    start = time.perf_counter()
    estimator = fit()
    say(f"Trained in {time.perf_counter() - start:.1f} s.")
    show_notes([f"{part.capitalize()}: {value}." for part, value in parts_of(estimator).items()])
    if choice := estimator.report_.get("encoder_choice"):
        show_notes([choice["summary"]])
    return estimator
