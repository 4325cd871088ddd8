"""Checks shared by the codecs. Each raises `BadMessage`, and nothing else, for what a peer got wrong."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from telehand.errors import BadMessage
from telehand.geometry import Pose

T = TypeVar("T")
Buffer = bytes | memoryview
_NUMBERS = frozenset((float, int))  # and not bool


def parse(decode: Callable[[Any], T], data: Buffer | str, limit_bytes: int) -> T:
    if len(data) > limit_bytes:
        raise BadMessage(f"its size is over the limit of {limit_bytes} bytes")
    try:
        return decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError) as error:
        raise BadMessage(str(error)[:200]) from None


def finite_numbers(value: Any, count: int, name: str) -> list[float]:
    try:
        if type(value) is list and len(value) == count and _NUMBERS.issuperset(map(type, value)):
            numbers = list(map(float, value))
            if all(map(math.isfinite, numbers)):
                return numbers
    except OverflowError:
        pass
    raise BadMessage(f"{name} must be {count} finite numbers")


def xr_pose(position: Any, orientation_xyzw: Any, hand: str) -> Pose:
    px, py, pz = finite_numbers(position, 3, f"{hand} position")
    x, y, z, w = finite_numbers(orientation_xyzw, 4, f"{hand} orientation_xyzw")
    norm = math.hypot(x, y, z, w)
    if not 1e-8 < norm < math.inf:
        raise BadMessage(f"{hand} orientation_xyzw is not a rotation: its length is {norm:g}")
    return Pose((px, py, pz), (w / norm, x / norm, y / norm, z / norm))
