"""Python values as JSON and a list of arrays, and back.

Strings, integers, finite floats, booleans, None and lists are themselves. Anything else is an
object with one key, which names its kind. No kind names a function, and a record only one of
the declared parts of a model.
"""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._modelfile.compact import narrowed, widened
from scantly._modelfile.container import can_store
from scantly._modelfile.schema import Record, record
from scantly._support.validation import as_csr

_PLAIN = {str, int, bool, type(None)}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_SPARSE = {"csr_matrix": sp.csr_matrix, "csr_array": sp.csr_array}


def encode(value: Any, arrays: list[NDArray]) -> Any:
    """JSON for `value`, whose arrays are added to `arrays`. Raises TypeError if there is none."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if kind is list:
        is_plain = set(map(type, value)) <= _PLAIN
        return value if is_plain else [encode(item, arrays) for item in value]
    if kind in _COLLECTIONS.values():
        items = list(value) if kind is tuple else sorted(value, key=repr)
        return {kind.__name__: encode(items, arrays)}
    if kind is dict:
        return {"dict": [encode(list(value), arrays), encode(list(value.values()), arrays)]}
    if isinstance(value, Record):
        fields = {name: encode(field, arrays) for name, field in value._state().items()}
        return {"record": [value.stored_as, fields]}
    if kind is bytes:
        return {"bytes": value.hex()}
    if kind in _SPARSE.values():
        matrix = as_csr(value, "a sparse matrix")
        parts = [matrix.data, matrix.indices, matrix.indptr, list(map(int, matrix.shape))]
        return {kind.__name__: encode(parts, arrays)}
    if isinstance(value, np.str_):
        return {"numpy_str": str(value)}
    if isinstance(value, np.generic) and can_store(value.dtype):
        little_endian = np.asarray(value).astype(value.dtype.newbyteorder("<"))
        return {"scalar": [value.dtype.newbyteorder("<").str, little_endian.tobytes().hex()]}
    if kind in (np.ndarray, np.memmap) and value.dtype == object:
        return {"objects": [encode(value.ravel().tolist(), arrays), list(value.shape)]}
    if kind in (np.ndarray, np.memmap) and can_store(value.dtype):
        if compact := narrowed(value):
            name, narrow = compact
            arrays.extend(narrow)
            return {"compact": [name, list(range(len(arrays) - len(narrow), len(arrays)))]}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    raise TypeError(f"a model file cannot hold {getattr(value, 'dtype', '')} {kind.__name__}")


def decode(node: Any, arrays: dict[int, NDArray]) -> Any:
    """The inverse of `encode`. Each array is taken out of `arrays`, so none is used twice."""
    if isinstance(node, list):
        is_plain = set(map(type, node)).isdisjoint((list, dict))
        return node if is_plain else [decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    match [*node, *node.values()]:
        case ["float", "nan" | "inf" | "-inf" as text]:
            return float(text)
        case [kind, list(items)] if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](decode(items, arrays))
        case ["dict", [list(keys), list(values)]]:
            return dict(zip(decode(keys, arrays), decode(values, arrays), strict=True))
        case ["record", [str(kind), dict(fields)]] if kind in Record.kinds:
            return record(kind, **{name: decode(field, arrays) for name, field in fields.items()})
        case ["bytes", str(digits)]:
            return bytes.fromhex(digits)
        case [kind, [_, _, _, [int(), int()]] as parts] if kind in _SPARSE:
            return _sparse(_SPARSE[kind], *decode(parts, arrays))
        case ["numpy_str", str(text)]:
            return np.str_(text)
        case ["scalar", [str(dtype), str(digits)]] if dtype[1:2] in set("biufSMm"):
            (value,) = np.frombuffer(bytes.fromhex(digits), dtype)
            return value
        case ["objects", [list(items), list(shape)]]:
            return np.fromiter(decode(items, arrays), object, len(items)).reshape(shape)
        case ["array", int(index)] if index in arrays:
            return arrays.pop(index)
        case ["compact", [str(name), list(places)]]:
            return widened(name, [decode({"array": place}, arrays) for place in places])
    raise ValueError(f"its header holds the unknown value {node!r:.60}")


def _sparse(kind: Any, data: NDArray, indices: NDArray, indptr: NDArray, shape: list[int]) -> Any:
    if data.dtype.kind not in "biuf" or indices.dtype.kind + indptr.dtype.kind != "ii":
        raise ValueError("a sparse matrix has arrays of the wrong type")
    return kind(as_csr(kind((data, indices, indptr), shape=tuple(shape)), "a sparse matrix"))
