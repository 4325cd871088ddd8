"""The five hand messages, to and from bytes. Every decoder raises `BadMessage` and nothing else.

Command, state and touch travel at 100 Hz, so they are packed directly. `cdr` handles whatever else a
peer may send, and the tests hold both paths to the same bytes.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from telehand.errors import BadMessage
from telehand.protocol import cdr, dds_types
from telehand.protocol.hand_errors import HandError
from telehand.protocol.hand_models import GROUP_NAMES, PADS_SHAPE, SIDES, Floats, HandIdentity, Pads, Side

_START = struct.Struct("<4siI")  # the encoding and the stamp, which open every stamped message
_COMMAND_BYTES, _NAMES_AT, _COMMANDS_AT = 2252, 76, 204
_STATE_BYTES, _STATE_AT, _STATE_SLOTS = 1613, 76, 64
_CELLS = PADS_SHAPE[0] * PADS_SHAPE[1]
_FLOAT64, _UINT8 = np.dtype("<f8"), np.dtype(np.uint8)
_SIDES_BY_GROUP = {name.encode(): side for side, name in GROUP_NAMES.items()}
_MIXES: tuple[tuple[Side, ...], ...] = (SIDES, ("left",), ("right",), ())
_END_EFFECTOR_SOURCE = 3
_NORMALIZED = [1]  # our one addition to the metadata, in a field that Fourier's runtime leaves unused


def _start(stamp_ns: int) -> bytes:
    return _START.pack(cdr.LITTLE_ENDIAN, stamp_ns // 10**9, stamp_ns % 10**9)


def _header(stamp_ns: int) -> dict[str, Any]:
    return {"stamp": {"sec": stamp_ns // 10**9, "nanosec": stamp_ns % 10**9}, "frame_id": ""}


def _little_endian(kind: cdr.Struct, payload: bytes, size: int) -> bytes:
    if len(payload) >= size and payload[:2] == b"\x00\x01":
        return payload
    return cdr.encode(kind, cdr.decode(kind, payload))


def encode_command(stamp_ns: int, pvc_by_side: Mapping[Side, Floats]) -> bytes:
    """Each value is 3 x joints: position, velocity, effort. A side left out gets no entry."""
    values = np.zeros((2, 4, 32), _FLOAT64)
    for entry, pvc in enumerate(pvc_by_side.values()):
        values[entry, :2, : pvc.shape[1]] = pvc[:2]
        values[entry, 3, : pvc.shape[1]] = pvc[2]
    names = b"".join(GROUP_NAMES[side].encode().ljust(64, b"\0") for side in pvc_by_side)
    return _start(stamp_ns) + bytes(64) + names.ljust(128, b"\0") + values.tobytes()


def decode_command(payload: bytes) -> list[tuple[Side | bytes, Floats]]:
    """Both entries: the side (or the name that is neither's), and 4 x 32 position, velocity,
    acceleration and effort."""
    payload = _little_endian(dds_types.GROUP_CMD, payload, _COMMAND_BYTES)
    values = np.ndarray((2, 4, 32), _FLOAT64, payload, _COMMANDS_AT)
    names = [payload[at : at + 64].partition(b"\0")[0] for at in (_NAMES_AT, _NAMES_AT + 64)]
    return [(_SIDES_BY_GROUP.get(name, name), values[entry]) for entry, name in enumerate(names)]


def encode_state(stamp_ns: int, left_pvc: Floats, right_pvc: Floats) -> bytes:
    """Each hand is 3 x joints, and may have no joints."""
    middle = left_pvc.shape[1]
    end = middle + right_pvc.shape[1]
    values = np.zeros((3, _STATE_SLOTS), _FLOAT64)
    values[:, :middle] = left_pvc
    values[:, middle:end] = right_pvc
    return b"".join((_start(stamp_ns), bytes(64), values.tobytes(), end.to_bytes()))


def decode_state(payload: bytes) -> Floats:
    """3 x `state_size`, read-only."""
    payload = _little_endian(dds_types.END_EFFECTOR_STATE, payload, _STATE_BYTES)
    size = payload[_STATE_BYTES - 1]
    if size > _STATE_SLOTS:
        raise BadMessage(f"state_size is {size}, but the arrays hold {_STATE_SLOTS}")
    return np.ndarray((3, size), _FLOAT64, payload, _STATE_AT, (8 * _STATE_SLOTS, 8))


@lru_cache
def _tactile_frame(has_left: bool, has_right: bool) -> tuple[bytes, ...]:
    """What stands before, between and after the cells, once the stamp is cut off."""
    cells = b"\xff" * _CELLS
    empty = {"rows": 0, "cols": 0, "data": b""}
    full = {"rows": PADS_SHAPE[0], "cols": PADS_SHAPE[1], "data": cells}
    surfaces = [
        {
            "sensor_id": index,
            "sensor_name": GROUP_NAMES[SIDES[index]],
            "uint8_data": full if has_touch else empty,
            "double_data": empty,
            "boolean_data": empty,
            "calibration_factor": 0.0,
            "threshold_value": 0.0,
        }
        for index, has_touch in enumerate((has_left, has_right))
    ]
    message = {"header": _header(0), "tactile_sensors": surfaces, "sensor_count": 2}
    return tuple(cdr.encode(dds_types.GRIPPER_SENSOR_DATA, message)[_START.size :].split(cells))


def encode_tactile(stamp_ns: int, left: Pads | None, right: Pads | None) -> bytes:
    """Pads are `PADS_SHAPE`. None gives that hand an empty matrix."""
    frame = iter(_tactile_frame(left is not None, right is not None))
    parts = [_start(stamp_ns), next(frame)]
    for pads in (left, right):
        if pads is not None:
            parts += (pads.tobytes(), next(frame))
    return b"".join(parts)


def _cell_offsets(payload: bytes, sides: tuple[Side, ...]) -> dict[Side, int] | None:
    """Where the cells are, if the rest is byte for byte what we would send for these hands."""
    frame = _tactile_frame("left" in sides, "right" in sides)
    offsets, at = {}, _START.size
    for side, before in zip(sides, frame, strict=False):
        if not payload.startswith(before, at):
            return None
        offsets[side] = at + len(before)
        at += len(before) + _CELLS
    return offsets if payload.startswith(cdr.LITTLE_ENDIAN) and payload.startswith(frame[-1], at) else None


def decode_tactile(payload: bytes) -> dict[Side, Pads]:
    """The matrices that are not empty, read-only."""
    for sides in _MIXES:
        if (offsets := _cell_offsets(payload, sides)) is not None:
            return {side: np.ndarray(PADS_SHAPE, _UINT8, payload, at) for side, at in offsets.items()}
    pads: dict[Side, Pads] = {}
    for surface in cdr.decode(dds_types.GRIPPER_SENSOR_DATA, payload)["tactile_sensors"]:
        rows, cols, data = surface["uint8_data"].values()
        if rows * cols != len(data):
            raise BadMessage(f"a tactile matrix of {rows} x {cols} has {len(data)} cells")
        if data and (side := _SIDES_BY_GROUP.get(surface["sensor_name"].encode())):
            pads[side] = np.ndarray((rows, cols), _UINT8, data.tobytes())
    return pads


@dataclass(frozen=True)
class Metainfo:
    identities: Mapping[Side, HandIdentity]
    normalized: bool = False  # positions run from 0 (open) to 1 (closed), not in radians


def encode_metainfo(info: Metainfo) -> bytes:
    strings = [text for side in SIDES for text in astuple(info.identities[side])]
    message = {"arg_int": _NORMALIZED if info.normalized else [], "arg_double": [], "arg_string": strings}
    return cdr.encode(dds_types.BASE_DATA_TYPE, message)


def decode_metainfo(payload: bytes) -> Metainfo:
    message = cdr.decode(dds_types.BASE_DATA_TYPE, payload)
    strings = message["arg_string"]
    return Metainfo(
        {"left": HandIdentity(*strings[:4]), "right": HandIdentity(*strings[4:8])},
        list(message["arg_int"]) == _NORMALIZED,
    )


def encode_errors(stamp_ns: int, errors: Iterable[HandError]) -> bytes:
    codes = [{"high32": error.high32, "low32": 0} for error in errors]
    message = {"header": _header(stamp_ns), "source": _END_EFFECTOR_SOURCE, "error_codes": codes}
    return cdr.encode(dds_types.ERROR_CODES, message)


def decode_errors(payload: bytes) -> Sequence[HandError]:
    errors = []
    for code in cdr.decode(dds_types.ERROR_CODES, payload)["error_codes"]:
        with suppress(BadMessage):  # a code for some other device must not hide the hands' own
            errors.append(HandError.from_high32(code["high32"]))
    return errors
