"""Finds a model's folder: the user's own, one downloaded before, or a new download."""

import os
import re
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from scantly._encoder.files import ONNX_NAMES, deciding, deciding_in, onnx_name
from scantly._encoder.identity import EncoderUnavailable

DEFAULT_NAME = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?", re.ASCII)
_ANSWER_SECONDS = 3


class Place(NamedTuple):
    name: str
    revision: str | None
    folder: Path


def locate(model: Any) -> Place:
    """Where the files of `model` are. Only a model that is not on disk opens a connection."""
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f'model must be "auto", a hub name or a folder, not {model!r}.')
    if model == "auto":
        model = f"{DEFAULT_NAME}@{DEFAULT_REVISION}"
    elif os.path.isdir(path := os.path.expanduser(model)):
        folder = Path(os.path.abspath(path))
        check_runnable(str(folder), deciding_in(folder))
        return Place(str(folder), None, folder)
    match = _HUB_NAME.fullmatch(model) if isinstance(model, str) else None
    if match is None:
        raise EncoderUnavailable(
            f"The encoder {os.fspath(model)!r} is not a folder, and not a hub name of the form "
            f"owner/model, such as {DEFAULT_NAME!r}."
        )
    name, revision = match[1], match[2] or (DEFAULT_REVISION if match[1] == DEFAULT_NAME else None)
    folder = _snapshot(name, revision)
    check_runnable(name, deciding_in(folder))
    return Place(name, folder.name, folder)


def check_runnable(name: str, files: list[str]) -> None:
    if not files:
        raise EncoderUnavailable(
            f"The encoder {name!r} has no weights that can be used: it needs onnx/model.onnx, "
            "model.onnx or model.safetensors."
        )
    if not onnx_name(files) and find_spec("sentence_transformers") is None:
        raise EncoderUnavailable(
            f"The encoder {name!r} has no ONNX file, so it needs scantly's 'sentence-transformers' "
            'extra. In a checkout of scantly, run: pip install ".[sentence-transformers]"'
        )


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import try_to_load_from_cache

    held, files = None, []
    # A wrong name gets its message below.
    with suppress(ValueError):
        for anchor in ("config.json", "modules.json"):
            if isinstance(path := try_to_load_from_cache(name, anchor, revision=revision), str):
                held = Path(path).parent
                files = deciding_in(held)
                break
    # The ONNX file, or the note that there is none, is the last thing that a download writes.
    has_onnx = onnx_name(files) and "tokenizer.json" in files
    if held and files and (has_onnx or _no_onnx_note(held).exists()):
        return held
    try:
        listed = deciding(_listing(name, revision))
    except Exception as error:
        if held and files:
            # sentence-transformers downloaded this one, and leaves out ONNX files.
            return held
        raise _unavailable(name, error) from error
    check_runnable(name, listed)
    try:
        return _download(name, revision, listed)
    except Exception as error:
        raise _unavailable(name, error) from error


def _no_onnx_note(snapshot: Path) -> Path:
    """Where the hub's own cache records that a revision lacks the file."""
    return snapshot.parents[1] / ".no_exist" / snapshot.name / ONNX_NAMES[0]


def _listing(name: str, revision: str | None) -> list[str]:
    """The model's files. A thread asks, since no timeout of the client covers a stalled DNS."""
    from huggingface_hub import model_info

    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(model_info(name, revision=revision, timeout=2 * _ANSWER_SECONDS))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    try:
        return [file.rfilename for file in answer.result(_ANSWER_SECONDS).siblings]
    except TimeoutError:
        raise TimeoutError(f"the hub did not answer within {_ANSWER_SECONDS} seconds") from None


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    from huggingface_hub import hf_hub_download

    for file in files:
        path = Path(hf_hub_download(name, file, revision=revision))
        snapshot = path.parents[file.count("/")]
        # The rest must come from the same commit, even if the branch moves meanwhile.
        revision = snapshot.name
    if not onnx_name(files):
        with suppress(OSError):
            _no_onnx_note(snapshot).parent.mkdir(parents=True, exist_ok=True)
            _no_onnx_note(snapshot).touch()
    return snapshot


def _unavailable(name: str, error: Exception) -> EncoderUnavailable:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return EncoderUnavailable(
            f"The encoder {name!r} is not a folder, and the hub has no such model or revision, or "
            f"does not let you have it (HTTP {status}). Check the name."
        )
    reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return EncoderUnavailable(
        f"The encoder {name!r} is not on this machine and could not be downloaded ({reason}). "
        "Try again with a network, or copy the model's folder here and give its path."
    )
