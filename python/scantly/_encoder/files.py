"""The files of a model: which of them decide its vectors, and their digests."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from scantly._encoder.cache import Cache, key_of

ONNX_NAMES = ("onnx/model.onnx", "model.onnx")

# sentence-transformers keeps each step of a model in a folder such as 1_Pooling.
_STEP = r"\d+_\w+/"
_SETTINGS = (
    r"(modules|config|config_sentence_transformers|sentence_bert_config|tokenizer|tokenizer_config)"
    r"\.json"
)
_FOR_ONNX = re.compile(rf"{_SETTINGS}|{_STEP}(config\.json|model\.safetensors)")
# Neither code nor pickles are among these.
_FOR_TORCH = re.compile(
    rf"({_STEP})?({_SETTINGS}|(special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
    r"|[\w.]+\.model|model[-\w]*\.safetensors(\.index\.json)?)"
)
# Hashing a smaller file takes no longer than asking the cache.
_WORTH_REMEMBERING = 4 * 2**20


def onnx_name(names: Iterable[str]) -> str | None:
    return next(filter(set(names).__contains__, ONNX_NAMES), None)


def deciding(names: Iterable[str]) -> list[str]:
    """Those of a model's files that decide its vectors, or none if it has no weights.

    The weights come last, so that a download which has them is complete.
    """
    names = sorted(names, key=lambda name: (name.endswith(".safetensors"), name))
    if graph := onnx_name(names):
        weights = [name for name in names if name in (f"{graph}_data", f"{graph}.data")]
        return [*filter(_FOR_ONNX.fullmatch, names), *weights, graph]
    chosen = [*filter(_FOR_TORCH.fullmatch, names)]
    return chosen if any(name.endswith(".safetensors") for name in chosen) else []


def deciding_in(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("onnx/*"), *folder.glob("[0-9]*/*")]
    return deciding(path.relative_to(folder).as_posix() for path in paths if path.is_file())


@dataclass(frozen=True)
class Files:
    """A model on disk. Only the files that count towards its digest can be read through this."""

    folder: Path
    digests: dict[str, str]

    @classmethod
    def of(cls, folder: Path, cache: Cache) -> "Files":
        return cls(folder, {name: _digest(folder / name, cache) for name in deciding_in(folder)})

    @property
    def sha256(self) -> str:
        lines = (f"{name.removeprefix('onnx/')} {sha}\n" for name, sha in self.digests.items())
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()

    def path(self, name: str) -> str:
        if name not in self.digests:
            raise ValueError(f"it has no {name}")
        return str(self.folder / name)

    def settings(self, name: str, *, required: bool = False) -> Any:
        """The content of a JSON file; an empty dict if it is absent and need not be there."""
        if name not in self.digests and not required:
            return {}
        content = Path(self.path(name)).read_bytes()
        try:
            return json.loads(content)
        except ValueError as error:
            raise ValueError(f"{name} is not valid JSON: {error}") from None

    def steps(self) -> list[tuple[str, str]]:
        """The kind of each step, such as "Pooling", and what its files' names begin with."""
        steps = []
        for module in self.settings("modules.json"):
            if not module["type"].startswith("sentence_transformers."):
                raise ValueError(f"it needs code of its own ({module['type']}), which is never run")
            prefix = module["path"] and module["path"] + "/"
            if prefix and not re.fullmatch(_STEP, prefix):
                raise ValueError(f"modules.json names the unusual folder {module['path']!r}")
            steps.append((module["type"].rpartition(".")[2], prefix))
        return steps


def _digest(path: Path, cache: Cache) -> str:
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return _sha256(path)
    # Any write changes ctime, which a program cannot set back.
    key = key_of(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    for _, digest in cache.get([key]):
        return digest.decode()
    fresh = _sha256_once(path, key)
    cache.put([(key, fresh.encode())])
    return fresh


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache
def _sha256_once(path: Path, state: bytes) -> str:
    return _sha256(path)
