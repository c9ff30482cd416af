"""From a model's name to its files: in the user's own folder, downloaded before, or new."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from scantly._encoder import hub, layouts
from scantly._encoder.cache import Cache
from scantly._encoder.defaults import MINILM, MINILM_ONNX, PINNED
from scantly._encoder.files import Files, Folder
from scantly._encoder.identity import EncoderUnavailable, Identity, Options

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?", re.ASCII)


class Source(NamedTuple):
    name: str
    revision: str | None = None
    folder: Path | None = None
    """The user's own. Otherwise the model is the hub's."""

    @classmethod
    def of(cls, model: Any, options: Options) -> "Source":
        if not isinstance(model, str | os.PathLike):
            raise TypeError(f'model must be "auto", a hub name or a folder, not {model!r}.')
        if model == "auto":
            needs_rust = options.precision == "int8" or options.n_layers
            pinned = MINILM if needs_rust else MINILM_ONNX
            return cls(pinned.name, pinned.revision)
        if os.path.isdir(path := os.path.expanduser(model)):
            return cls(os.path.abspath(path), None, Path(os.path.abspath(path)))
        match = _HUB_NAME.fullmatch(model) if isinstance(model, str) else None
        if match is None:
            raise EncoderUnavailable(
                f"The encoder {os.fspath(model)!r} is not a folder, and not a hub name of the form "
                f"owner/model, such as {MINILM.name!r}."
            )
        usual = MINILM_ONNX.revision if match[1] == MINILM_ONNX.name else None
        return cls(match[1], match[2] or usual)

    def files(self, cache: Cache) -> Files:
        """Those of the best way to run the model. Only what is not on disk opens a connection."""
        pinned = PINNED.get((self.name, self.revision))
        with self.reading():
            if pinned is None:
                model = self._picked(layouts.preferred)
                return Files.of(model.folder, model.names, cache)
            folder = hub.fetch_named(self.name, self.revision, pinned.files)
            files = Files.of(folder, pinned.files, cache)
            if files.sha256 != pinned.sha256:
                raise ValueError("its files are not those that were published")
            return files

    def files_of(self, expected: Identity, cache: Cache) -> Files:
        """Those that a stored model was trained with. Any others are an error."""
        found = "unknown"
        with self.reading():
            for model in self._candidates(expected):
                if model.names and not model.lacking(model.names):
                    files = Files.of(model.folder, model.names, cache)
                    if files.sha256 == expected.sha256:
                        return files
                    found = files.sha256
        other = "that name now has" if self.name == expected.name else f"{self.name!r} has"
        raise ValueError(
            f"The model was trained with the encoder {expected.name!r}, but {other} other weights "
            f"or settings (SHA-256 {found[:12]}, not {expected.sha256[:12]}). Give the original "
            "with load(path, encoder=...), or train again."
        )

    def _candidates(self, expected: Identity) -> Iterator[Folder]:
        """The sets of files that `expected` may stand for, with those on disk first."""
        here = Folder.whole(self.folder) if self.folder else hub.held(self.name, self.revision)
        if here is not None:
            # The names come from a model file, so they may only select among the model's own.
            yield Folder(here.folder, tuple(set(expected.files) & set(here.names)))
            # A graph may have moved out of onnx/, and older model files name no files at all.
            for layout in (layouts.for_onnx, layouts.for_plain_onnx, layouts.for_torch):
                yield Folder(here.folder, tuple(layout(here)))
        if self.folder is not None:
            return
        if expected.files:
            yield self._picked(lambda model: sorted(set(expected.files) & set(model.names)))
            return
        whole = self._picked(layouts.for_onnx)
        yield Folder(whole.folder, tuple(layouts.for_plain_onnx(whole)))
        yield self._picked(layouts.for_torch)

    def _picked(self, layout: layouts.Layout) -> Folder:
        if self.folder is None:
            return hub.fetch(self.name, self.revision, layout)
        return Folder(self.folder, tuple(layout(Folder.whole(self.folder))))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns any failure into an error that names the model and a remedy."""
        try:
            yield
        except (MemoryError, EncoderUnavailable):
            raise
        except layouts.Unrunnable as error:
            raise EncoderUnavailable(f"The encoder {self.name!r} {error}") from None
        # Each library has its own exceptions for a bad file, with no closer common base.
        except Exception as error:
            reason = f"a setting lacks {error}" if isinstance(error, KeyError) else str(error)
            remedy = "If the folder is damaged or incomplete, copy it again."
            if self.folder is None and (here := hub.held(self.name, self.revision)):
                remedy = (
                    f"If the download is damaged, delete {here.folder.parents[1]} to get it again."
                )
            raise EncoderUnavailable(
                f"The encoder {self.name!r} cannot be loaded: {reason.strip().rstrip('.')}. "
                f"{remedy}"
            ) from error
