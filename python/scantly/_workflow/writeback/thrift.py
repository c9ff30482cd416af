"""Thrift's compact protocol, without a schema, so that fields of which we know nothing survive."""

from io import BytesIO
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
# Values that stay as their bytes. Outside a list, a boolean is all in its field's kind.
_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}


class Struct(dict[int, Any]):
    """Values by the number of their field."""

    def __init__(self) -> None:
        self.kinds: dict[int, int] = {}


class List(list[Any]):
    kind: int


def read(source: BytesIO, kind: int = _STRUCT) -> Any:
    if kind in _SIZES:
        return source.read(_SIZES[kind])
    if kind in (_I16, _I32, _I64):
        zigzag = _read_varint(source)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _BINARY:
        return source.read(_read_varint(source))
    if kind in (_LIST, _SET):
        items = List()
        size, items.kind = divmod(source.read(1)[0], 16)
        size = _read_varint(source) if size == 15 else size
        items.extend(read(source, items.kind) for _ in range(size))
        return items
    if kind != _STRUCT:
        raise ValueError(f"The file's footer has a value of the unknown kind {kind}.")
    fields, number = Struct(), 0
    while header := source.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else read(source, _I16)
        fields.kinds[number] = kind
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else read(source, kind)
    return fields


def encode(value: Any, kind: int = _STRUCT) -> bytes:
    if kind in _SIZES:
        return bytes(value)
    if kind in (_I16, _I32, _I64):
        return _varint((value << 1) ^ (value >> 63))
    if kind == _BINARY:
        return _varint(len(value)) + value
    if kind in (_LIST, _SET):
        parts = [bytes([16 * min(len(value), 15) + value.kind])]
        if len(value) >= 15:
            parts.append(_varint(len(value)))
        return b"".join(parts + [encode(item, value.kind) for item in value])
    parts, previous = [], 0
    for number, field in value.items():
        kind, step = value.kinds[number], number - previous
        if 0 < step < 16:
            parts.append(bytes([16 * step + kind]))
        else:
            parts.append(bytes([kind]) + encode(number, _I16))
        if kind not in (_TRUE, _FALSE):
            parts.append(encode(field, kind))
        previous = number
    return b"".join(parts) + b"\0"


def _read_varint(source: BytesIO) -> int:
    number = shift = 0
    while (byte := source.read(1)[0]) >= 128:
        number |= (byte - 128) << shift
        shift += 7
    return number | byte << shift


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)
