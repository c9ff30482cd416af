"""Train classifiers from incomplete tags and from missing or ambiguous classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scantly._core import __version__
from scantly._modelfile.moved import stand_in_for_old_modules

if TYPE_CHECKING:
    from scantly import datasets, distributed, io, labelers, metrics, plot
    from scantly._classifier import Classifier
    from scantly._encoder import Encoder
    from scantly._ensemble.several import ColumnModels
    from scantly._game import GAMEClassifier, GAMEClassifierCV, game_bound
    from scantly._modelfile.files import load
    from scantly._rmcv import MCF, RMCV, FastTag, Moments
    from scantly._tagger import Tagger
    from scantly._themes import Theme, themes
    from scantly._workflow.frames import fill
    from scantly.review import Review

__all__ = [
    "MCF",
    "RMCV",
    "Classifier",
    "ColumnModels",
    "Encoder",
    "FastTag",
    "GAMEClassifier",
    "GAMEClassifierCV",
    "Moments",
    "Review",
    "Tagger",
    "Theme",
    "__version__",
    "datasets",
    "distributed",
    "fill",
    "game_bound",
    "io",
    "labelers",
    "load",
    "metrics",
    "plot",
    "themes",
]

# Names load on first use, so that `scantly --help` does not wait for scikit-learn.
_HOMES = {
    "Classifier": "_classifier",
    "ColumnModels": "_ensemble.several",
    "Encoder": "_encoder",
    "FastTag": "_rmcv",
    "GAMEClassifier": "_game",
    "GAMEClassifierCV": "_game",
    "MCF": "_rmcv",
    "Moments": "_rmcv",
    "RMCV": "_rmcv",
    "Review": "review",
    "Tagger": "_tagger",
    "fill": "_workflow.frames",
    "Theme": "_themes",
    "game_bound": "_game",
    "load": "_modelfile.files",
    "themes": "_themes",
}

stand_in_for_old_modules()


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"scantly.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"scantly.{name}")
    raise AttributeError(f"module 'scantly' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
