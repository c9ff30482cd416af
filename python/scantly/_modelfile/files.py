"""Saves and loads estimators as arrays and plain values. Nothing in a file is ever executed."""

import os
import re
import warnings
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._core import __version__
from scantly._modelfile import container
from scantly._modelfile.schema import check_declared
from scantly._modelfile.upgrade import upgrade, upgrade_header
from scantly._modelfile.values import decode, encode
from scantly._support.runtime import caller_level

# The only classes that a file can name.
_ESTIMATORS = {
    "Classifier",
    "ColumnModels",
    "FastTag",
    "GAMEClassifier",
    "GAMEClassifierCV",
    "MCF",
    "RMCV",
    "Tagger",
}
_STATE_NAME = re.compile(r"_?[A-Za-z]\w*_")
# What a header of the wrong structure can provoke.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def write(model: Any, file: IO[bytes]) -> None:
    name = type(model).__name__
    if name not in _ESTIMATORS or getattr(import_module("scantly"), name) is not type(model):
        raise TypeError(f"Only scantly's own estimators can be saved, and {name} is not one.")
    check_is_fitted(model)
    arrays: list[NDArray] = []
    parameters, left_out = {}, []
    for key, value in model._stored_parameters().items():
        n_arrays = len(arrays)
        try:
            parameters[key] = encode(value, arrays)
        except TypeError:
            del arrays[n_arrays:]
            left_out.append(key)
    state = {}
    # Beside what the class declares, a user may have added fitted attributes of their own.
    added = [key for key in filter(_STATE_NAME.fullmatch, vars(model)) if key[0] != "_"]
    for key in dict.fromkeys([*model._state(), *added]):
        try:
            state[key] = encode(vars(model)[key], arrays)
        except TypeError as error:
            raise TypeError(f"{name}.{key} cannot be saved: {error}. Use pickle.") from None
    header = {"estimator": name, "written_by": __version__, "left_out": left_out}
    container.write(file, header | {"parameters": parameters, "state": state}, arrays)
    if left_out:
        warnings.warn(
            f"The model is saved and will predict as it does now, but a model file cannot hold "
            f"the value of {' or '.join(left_out)}. The loaded model has the default instead, "
            "which matters only if you fit it again.",
            stacklevel=caller_level(),
        )


def load(path: str | os.PathLike[str], encoder: Any = None) -> Any:
    """Open a model that an estimator's `save` method or ``scantly train`` wrote.

    The file holds only arrays and plain values, and nothing in it is executed. Its checksums,
    shapes and indices are checked before the model is returned.

    Parameters
    ----------
    path : str or path
        The model file, written by this release of scantly or an earlier one.
    encoder : path, Encoder or object with ``encode``, optional
        For a model that was trained with an encoder: where that same encoder is now, such as a
        folder. By default it is found by the name and revision that the file records.

    Returns
    -------
    Tagger, Classifier, RMCV, MCF, FastTag, GAMEClassifier or GAMEClassifierCV
        The fitted estimator, or `ColumnModels` for a file of several label columns.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged or cut off, or needs a newer scantly; or if
        `encoder` has other weights than the model was trained with.
    OSError
        If the file cannot be opened.
    """
    with Path(path).expanduser().open("rb") as file:
        model = read(file, os.fspath(path))
    if encoder is not None:
        model._use_encoder(encoder)
    return model


def read(file: IO[bytes], name: str) -> Any:
    try:
        header = upgrade_header(container.read_header(file))
        model = _blank_model(header)
        arrays = dict(enumerate(container.read_arrays(file, header["arrays"])))
        for key, node in header["parameters"].items():
            setattr(model, key, decode(node, arrays))
        for key in header["state"]:
            taken = hasattr(type(model), key) and key not in model._declared()
            if taken or not _STATE_NAME.fullmatch(key):
                raise ValueError(f"{key!r:.60} is not the name of fitted state")
        state = {key: decode(node, arrays) for key, node in header["state"].items()}
        vars(model).update(upgrade(state, header["format"]))
        check_declared(model, {})
    except container.Unreadable as error:
        raise ValueError(f"{name} {error}.") from None
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"{name} is damaged: {cause}. Copy it again, or train the model again."
        ) from None
    return model


def _blank_model(header: dict[str, Any]) -> Any:
    name = header["estimator"]
    newer = f"which this scantly lacks. It was written by version {header['written_by']!r:.40}"
    if name not in _ESTIMATORS:
        raise container.Unreadable(f"holds the estimator {name!r:.60}, {newer}")
    model = getattr(import_module("scantly"), name)()
    if unknown := sorted(header["parameters"].keys() - model.get_params(deep=False).keys()):
        raise container.Unreadable(f"sets the parameter {unknown[0]!r:.60}, {newer}")
    return model
