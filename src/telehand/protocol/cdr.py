"""XCDR1, the encoding of Fourier's DDS messages, for types that are described as data.

A struct's value is a dict, a string's is a `str`, and numbers in bulk are an `array.array`.
Cyclone's own serialiser is not used: it raises on a `char` above 0x7F, and a peer may send one.
"""

import struct
from array import array
from dataclasses import dataclass
from typing import Any

from telehand.errors import BadMessage

LITTLE_ENDIAN = b"\x00\x01\x00\x00"
BIG_ENDIAN = b"\x00\x00\x00\x00"

# A primitive is named by its `struct` code.
BOOL, CHAR, UINT8, INT32, UINT32, FLOAT32, FLOAT64, STRING = "?", "c", "B", "i", "I", "f", "d", "s"


@dataclass(frozen=True, eq=False)
class Struct:
    name: str  # as DDS spells it: `package::msg::Name`
    fields: "dict[str, Kind]"  # in wire order


@dataclass(frozen=True)
class Many:
    """A fixed array, or without `length` a sequence."""

    item: "Kind"
    length: int | None = None

    @property
    def typecode(self) -> str | None:
        """How `array.array` stores the items, if they are numbers."""
        if not isinstance(self.item, str) or self.item == STRING:
            return None
        return UINT8 if self.item in (BOOL, CHAR) else self.item


Kind = str | Struct | Many


def encode(kind: Struct, value: dict[str, Any]) -> bytes:
    body = bytearray()
    _write(body, kind, value)
    return LITTLE_ENDIAN + body


def _write(body: bytearray, kind: Kind, value: Any) -> None:
    if isinstance(kind, Struct):
        for name, field in kind.fields.items():
            _write(body, field, value[name])
    elif isinstance(kind, Many):
        if kind.length is None:
            _write(body, UINT32, len(value))
        elif len(value) != kind.length:
            raise ValueError(f"an array of {kind.length} values was given {len(value)}")
        if kind.typecode is None:
            for item in value:
                _write(body, kind.item, item)
        elif len(value):
            numbers = array(kind.typecode, value)
            body += bytes(-len(body) % numbers.itemsize) + numbers.tobytes()
    elif kind == STRING:
        text = value.encode() + b"\0"
        _write(body, UINT32, len(text))
        body += text
    else:
        body += bytes(-len(body) % struct.calcsize(kind)) + struct.pack("<" + kind, value)


def decode(kind: Struct, payload: bytes) -> dict[str, Any]:
    """Raises `BadMessage`. Bytes after the last field are padding or a newer version's, and are ignored."""
    if payload[:2] not in (LITTLE_ENDIAN[:2], BIG_ENDIAN[:2]):
        raise BadMessage(f"{kind.name} is not in XCDR1: it starts with {payload[:2].hex(' ') or 'nothing'}")
    try:
        value: dict[str, Any] = _Reader(payload).read(kind)
    except EOFError:
        raise BadMessage(f"{kind.name} is cut short at {len(payload)} bytes") from None
    return value


class _Reader:
    def __init__(self, payload: bytes) -> None:
        self._order = "<" if payload[1] else ">"
        self._body = payload[4:]
        self._at = 0

    def read(self, kind: Kind) -> Any:
        if isinstance(kind, Struct):
            return {name: self.read(field) for name, field in kind.fields.items()}
        if isinstance(kind, Many):
            count = self.read(UINT32) if kind.length is None else kind.length
            if kind.typecode is None:
                return [self.read(kind.item) for _ in range(count)]
            numbers = array(kind.typecode)
            if count:
                numbers.frombytes(self._take(count, numbers.itemsize))
            if self._order == ">":
                numbers.byteswap()
            return numbers
        if kind == STRING:
            return self._take(self.read(UINT32), 1).removesuffix(b"\0").decode(errors="replace")
        return struct.unpack(self._order + kind, self._take(1, struct.calcsize(kind)))[0]

    def _take(self, count: int, size: int) -> bytes:
        start = self._at + -self._at % size
        self._at = start + count * size
        if self._at > len(self._body):
            raise EOFError
        return self._body[start : self._at]
