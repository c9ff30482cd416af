"""A model's files on disk: their settings and their digests."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from scantly._encoder.cache import Cache, key_of

# sentence-transformers keeps each step of a model in a folder such as 1_Pooling.
STEP = r"\d+_\w+/"
# Hashing a smaller file takes no longer than asking the cache.
_WORTH_REMEMBERING = 4 * 2**20


@dataclass(frozen=True)
class Folder:
    """Some of a model's files. No others can be read through this."""

    folder: Path
    names: tuple[str, ...]

    @classmethod
    def whole(cls, folder: Path) -> "Folder":
        paths = [*folder.glob("*"), *folder.glob("onnx/**/*"), *folder.glob("[0-9]*/*")]
        names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
        return cls(folder, tuple(sorted(names)))

    def lacking(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not (self.folder / name).is_file()]

    def path(self, name: str) -> str:
        if name not in self.names:
            raise ValueError(f"it has no {name}")
        return str(self.folder / name)

    def settings(self, name: str, *, required: bool = False) -> Any:
        """The content of a JSON file; an empty dict if it is absent and need not be there."""
        if name not in self.names and not required:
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
            prefix = "" if module["path"] in ("", ".") else module["path"] + "/"
            if prefix and not re.fullmatch(STEP, prefix):
                raise ValueError(f"modules.json names the unusual folder {module['path']!r}")
            steps.append((module["type"].rpartition(".")[2], prefix))
        return steps


@dataclass(frozen=True)
class Files(Folder):
    """The files that decide a model's vectors."""

    digests: dict[str, str]

    @classmethod
    def of(cls, folder: Path, names: Iterable[str], cache: Cache) -> "Files":
        digests = {name: _digest(folder / name, cache) for name in sorted(names)}
        return cls(folder, tuple(digests), digests)

    @property
    def sha256(self) -> str:
        lines = (f"{name.removeprefix('onnx/')} {sha}\n" for name, sha in self.digests.items())
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def _digest(path: Path, cache: Cache) -> str:
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return _sha256(path)
    # Any write changes ctime, which a program cannot set back.
    key = key_of(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if digest := cache.get(key):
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
