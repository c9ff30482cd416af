"""The bytes of a model file: a preamble, a JSON header and raw arrays. See docs/model-files.md."""

import json
import math
import os
import re
import struct
import sys
import zlib
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from scantly._support.memory import require_memory

MAGIC = b"\x89SCANTLY"
FORMAT_VERSION = 3
# The magic, the format version, the header's checksum and the header's length.
_PREAMBLE = struct.Struct("<8sIIQ")
_ALIGNMENT = 64
_CHUNK = 2**20
_DTYPE = re.compile(r"\|(b1|[iu]1|S[1-9]\d{0,7})|<([iuf][248]|U[1-9]\d{0,7}|[Mm]8(\[\w{1,8}\])?)")


class Unreadable(ValueError):
    """The file is not a model, or not one for this release, as opposed to a damaged one."""


def can_store(dtype: np.dtype) -> bool:
    return bool(_DTYPE.fullmatch(dtype.newbyteorder("<").str))


def write(file: IO[bytes], header: dict[str, Any], arrays: Sequence[NDArray]) -> None:
    entries, contents = [], []
    for array in arrays:
        order: Any = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        stored = np.asarray(array, dtype=array.dtype.newbyteorder("<"), order=order)
        contents.append(_bytes_of(stored))
        checksum = zlib.crc32(contents[-1])
        entries.append(
            {"dtype": stored.dtype.str, "shape": stored.shape, "order": order, "crc32": checksum}
        )
    # The version is repeated where the checksum covers it.
    header = header | {"format": FORMAT_VERSION, "arrays": entries}
    text = json.dumps(header, allow_nan=False, separators=(",", ":")).encode()
    file.write(_PREAMBLE.pack(MAGIC, FORMAT_VERSION, zlib.crc32(text), len(text)) + text)
    position = _PREAMBLE.size + len(text)
    for content in contents:
        padding = -position % _ALIGNMENT
        file.write(bytes(padding))
        file.write(content)
        position += padding + len(content)


def read_header(file: IO[bytes]) -> dict[str, Any]:
    preamble = file.read(_PREAMBLE.size)
    if not preamble or not MAGIC.startswith(preamble[: len(MAGIC)]):
        raise Unreadable("is not a scantly model" + ("" if preamble else ": it is empty"))
    if len(preamble) < _PREAMBLE.size:
        raise ValueError("it is cut off")
    _, version, checksum, length = _PREAMBLE.unpack(preamble)
    if version > FORMAT_VERSION:
        raise Unreadable(
            f"has format version {version}, but this scantly reads up to version "
            f"{FORMAT_VERSION}. Upgrade to a newer scantly"
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    if length > _bytes_left(file):
        raise ValueError("it is cut off within its header")
    require_memory(10 * length, "The model's header", "Load it on a larger machine.")
    text = file.read(length)
    if zlib.crc32(text) != checksum:
        raise ValueError("its header does not match its checksum")
    header = {"format": min(version, 2)} | json.loads(text)
    if header["format"] != version:
        raise ValueError("its format version is altered")
    return header


def read_arrays(file: IO[bytes], entries: list[dict[str, Any]]) -> list[NDArray]:
    """The arrays that follow the header. Their claims must add up to the file's size."""
    start = end = file.tell()
    for entry in entries:
        end += -end % _ALIGNMENT + _size_of(entry)
    if (surplus := start + _bytes_left(file) - end) != 0:
        cause = "it is cut off" if surplus < 0 else "it has bytes after its end"
        raise ValueError(f"{cause}: it should have {end:,} bytes, not {end + surplus:,}")
    require_memory(end - start, "The model", "Load it on a larger machine.")
    return [_read_array(file, entry) for entry in entries]


def _size_of(entry: dict[str, Any]) -> int:
    if not _DTYPE.fullmatch(entry["dtype"]) or entry["order"] not in ("C", "F"):
        raise ValueError(f"arrays of type {entry['dtype']!r:.40} are not allowed")
    shape = entry["shape"]
    sound = len(shape) <= 8 and all(type(size) is int and size >= 0 for size in shape)
    # An empty array takes no bytes, so the file's size does not bound its other sides.
    if not sound or (0 in shape and max(shape) >= 2**31):
        raise ValueError(f"an array cannot have the shape {shape!r:.60}")
    return int(np.dtype(entry["dtype"]).itemsize * math.prod(shape))


def _read_array(file: IO[bytes], entry: dict[str, Any]) -> NDArray:
    if any(file.read(-file.tell() % _ALIGNMENT)):
        raise ValueError("the space between its arrays is altered")
    array = np.empty(entry["shape"], entry["dtype"], order=entry["order"])
    content, checksum = _bytes_of(array), 0
    # In pieces, so that each is still in the cache for its checksum.
    for start in range(0, len(content), _CHUNK):
        piece = content[start : start + _CHUNK]
        if file.readinto(piece) != len(piece):  # type: ignore[attr-defined]
            raise ValueError("it is cut off")
        checksum = zlib.crc32(piece, checksum)
    if checksum != entry["crc32"]:
        raise ValueError("an array does not match its checksum")
    unit, largest = {"b": ("u1", 1), "U": ("<u4", sys.maxunicode)}.get(array.dtype.kind, (None, 0))
    if unit and np.frombuffer(content, unit).max(initial=0) > largest:
        raise ValueError(f"an array holds values that are not of type {array.dtype}")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _bytes_of(array: NDArray) -> memoryview:
    return array.reshape(-1, order="A").view(np.uint8).data


def _bytes_left(file: IO[bytes]) -> int:
    position = file.tell()
    end = file.seek(0, os.SEEK_END)
    return end - file.seek(position)
