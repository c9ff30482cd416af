"""Pickles of formats 1 and 2 name each class by its module. This finds the classes that moved.

Later pickles name a model's parts as its file does, so moving those needs no entry here.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "_classifier.combining": {"Mixture": "_classifier.mixture"},
    "_classifier.discriminant": dict.fromkeys(
        ["BlockWeights", "Discriminant"], "_heads.discriminant"
    ),
    "_classifier.ensemble": {"Ensemble": "_modelfile.upgrade"},
    "_classifier.heads": {"Frequencies": "_modelfile.upgrade"},
    "_classifier.memory": {
        "Memory": "_classifier.held_out:HeldOutLabels",
        "WrongLabel": "_ensemble.answers",
    },
    "_classifier.explaining": {"Explanation": "_ensemble.answers"},
    "_classifier.opening": {"Opening": "_modelfile.upgrade"},
    "_classifier.ranks": {"Ranks": "_features.numbers"},
    "_classifier.spreading": {"Vote": "_heads.game"},
    "_classifier.table": {"TableClassifier": "_classifier:Classifier"},
    "_classifier.word_counts": {"WordCounts": "_heads.word_counts"},
    "_heads.literal": {"LiteralHead": "_heads.names"},
    "_heads.name": {"NameHead": "_heads.names"},
    "_heads.neighbourhood": {"KernelHead": "_heads.kernel_head"},
    "_heads.scoring": {"Member": "_heads.head"},
    "_tagger.memory": {"Memory": "_ensemble.memory"},
    "_tagger.similar": {"Neighbours": "_heads.pool:Pool"},
    "cli._classifier": {"TableClassifier": "_classifier:Classifier"},
}


def _find(homes: dict[str, str], name: str) -> Any:
    if name not in homes:
        raise AttributeError(name)
    module, _, renamed = homes[name].partition(":")
    return getattr(import_module(f"scantly.{module}"), renamed or name)


def stand_in_for_old_modules() -> None:
    for name, homes in _MOVED.items():
        module = sys.modules[f"scantly.{name}"] = ModuleType(f"scantly.{name}")
        vars(module)["__getattr__"] = partial(_find, homes)
