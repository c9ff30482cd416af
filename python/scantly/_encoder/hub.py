"""Gets a model's files from the Hugging Face Hub, unless they were downloaded before."""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from scantly._encoder.files import Folder
from scantly._encoder.identity import EncoderUnavailable
from scantly._encoder.layouts import Layout, Unrunnable, settings_among

_ANSWER_SECONDS = 3
_TRIES, _USUAL_WAIT, _LONGEST_WAIT = 4, 2, 30
_BUSY = (429, 503)


def held(name: str, revision: str | None) -> Folder | None:
    """What is on disk of this revision, which may be only a part. It opens no connection."""
    from huggingface_hub import snapshot_download

    # A wrong name gets its message when the hub is asked.
    with suppress(OSError, ValueError):
        path = snapshot_download(name, revision=revision, allow_patterns=[], local_files_only=True)
        return Folder.whole(Path(path))
    return None


def is_offline() -> bool:
    from huggingface_hub import is_offline_mode

    return is_offline_mode()


def fetch_named(name: str, revision: str | None, names: Sequence[str]) -> Path:
    """A folder that has these files."""
    model = held(name, revision)
    if model is not None and not model.lacking(names):
        return model.folder
    folder = _download(name, revision, names)
    if lacking := Folder.whole(folder).lacking(names):
        raise _unavailable(name, FileNotFoundError(f"the hub did not give {lacking[0]}"))
    return folder


def fetch(name: str, revision: str | None, layout: Layout) -> Folder:
    """The files that `layout` picks among all that were published."""
    model = held(name, revision)
    published = None if model is None else _published(name, model.folder)
    try:
        if published is None:
            # A download also leaves the list of the revision's files on disk.
            published = _published(name, _download(name, revision, ["config.json", "modules.json"]))
        if published is None:
            raise _unavailable(name, OSError("the hub did not list its files"))
        commit = published.folder.name
        fetch_named(name, commit, settings_among(published.names))
        # A graph can name further files.
        while published.lacking(needed := layout(published)):
            fetch_named(name, commit, needed)
        return Folder(published.folder, tuple(needed))
    except EncoderUnavailable:
        if model is None or not (needed := _making_do(name, model, published, layout)):
            raise
        return Folder(model.folder, tuple(needed))


def _making_do(name: str, model: Folder, published: Folder | None, layout: Layout) -> list[str]:
    """With no hub, another program's download serves, if it can be run and has its settings."""
    if published is not None and model.lacking(settings_among(published.names)):
        return []
    try:
        needed = layout(model)
    except Unrunnable:
        return []
    if needed and published is None and "modules.json" not in needed:
        warnings.warn(
            f"The hub cannot be reached, so the encoder {name!r} is used as it is on this machine. "
            "It has no modules.json here, and the hub's copy may have settings that this lacks.",
            stacklevel=2,
        )
    return needed


def _published(name: str, snapshot: Path) -> Folder | None:
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        files = get_cached_repo_tree(name, revision=snapshot.name)
    except CachedRepoTreeNotFoundError:
        return None
    return Folder(snapshot, tuple(sorted(file.path for file in files)))


def _download(name: str, revision: str | None, names: Sequence[str]) -> Path:
    from huggingface_hub import model_info, snapshot_download

    token, tries_left = None, _TRIES
    while True:
        try:
            _promptly(model_info, name, revision=revision, token=token)
            patterns = list(names)
            return Path(
                snapshot_download(name, revision=revision, allow_patterns=patterns, token=token)
            )
        except Exception as error:
            response, tries_left = _response(error), tries_left - 1
            status = getattr(response, "status_code", None)
            if status == 401 and token is None:
                # The hub refuses a stale token even for a public model.
                token = False
            elif status in _BUSY and tries_left > 0:
                wait = response.headers.get("Retry-After", "")
                time.sleep(min(int(wait), _LONGEST_WAIT) if wait.isdecimal() else _USUAL_WAIT)
            else:
                raise _unavailable(name, error) from error


def _promptly(ask: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
    """A thread asks, since no timeout of the client covers a stalled DNS."""
    from huggingface_hub import constants

    chosen = os.environ.get("HF_HUB_ETAG_TIMEOUT")
    seconds = constants.HF_HUB_ETAG_TIMEOUT if chosen else _ANSWER_SECONDS
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            answer.set_result(ask(*arguments, timeout=seconds + 1, **keywords))
        except Exception as error:
            answer.set_exception(error)

    Thread(target=run, daemon=True).start()
    try:
        answer.result(seconds)
    except TimeoutError:
        raise TimeoutError(
            f"the hub did not answer within {seconds} seconds; HF_HUB_ETAG_TIMEOUT sets that limit"
        ) from None


def _response(error: BaseException) -> Any:
    """The client wraps some of the hub's answers in an error of its own."""
    responses = (getattr(one, "response", None) for one in (error, error.__cause__))
    return next((response for response in responses if response is not None), None)


def _unavailable(name: str, error: Exception) -> EncoderUnavailable:
    status = getattr(_response(error), "status_code", None)
    if status in (401, 403, 404):
        return EncoderUnavailable(
            f"The encoder {name!r} is not a folder, and the hub has no such model or revision, or "
            f"does not let you have it (HTTP {status}). Check the name and, if the model is "
            "private, your token."
        )
    reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return EncoderUnavailable(
        f"The encoder {name!r} is not on this machine and could not be downloaded ({reason}). "
        "Try again with a network, or copy the model's folder here and give its path."
    )
