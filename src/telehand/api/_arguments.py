"""Checks on what a caller passes in. A mistake raises `ValueError` before anything is sent."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from telehand.api._values import Joints


def check_seconds(name: str, value: float, may_be_zero: bool = False) -> float:
    if not (0 < value < math.inf or (may_be_zero and value == 0)):
        least = "zero or more" if may_be_zero else "above zero"
        raise ValueError(f"{name} is {value!r}, but must be a finite number of seconds, {least}.")
    return value


def check_past(name: str, time_s: float, now_s: float) -> float:
    if not -math.inf < time_s <= now_s:
        raise ValueError(f"{name} is {time_s!r}, but must be a past time on the clock of time.monotonic().")
    return float(time_s)


def checked_joints(
    name: str, given: Mapping[str, ArrayLike], sizes: Mapping[str, int]
) -> dict[str, list[float]]:
    """In the order of `sizes`, whatever the caller's."""
    if not isinstance(given, Mapping) or given.keys() != sizes.keys():
        found = f"has {list(given)}" if isinstance(given, Mapping) else "is not a dict"
        raise ValueError(f"{name} {found}, but must be a dict with exactly the groups {list(sizes)}.")
    joints = {}
    for group, size in sizes.items():
        try:
            values = np.asarray(given[group], np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"{name}[{group!r}] must be {size} numbers.") from None
        if values.shape != (size,):
            raise ValueError(
                f"{name}[{group!r}] has shape {list(values.shape)}, but needs [{size}]. "
                "An arm ends in its gripper or hand."
            )
        if not (np.abs(values) <= 1e6).all():  # the transport's limit; NaN fails it too
            raise ValueError(f"{name}[{group!r}] holds a value that no joint can have: {values.tolist()}.")
        joints[group] = values.tolist()
    return joints


def split(qpos: Sequence[float], sizes: Mapping[str, int]) -> Joints:
    ends = accumulate(sizes.values())
    return {name: np.array(qpos[end - sizes[name] : end]) for name, end in zip(sizes, ends, strict=True)}
