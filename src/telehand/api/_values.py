"""What the API returns. None is a tuple, so that a later release can add fields."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Joints = dict[str, Vector]  # by group; an arm ends in its gripper or fingers


class Press(StrEnum):
    ARM_TOGGLE = "arm_toggle"
    RECORD_TOGGLE = "record_toggle"
    RECORD_CANCEL = "record_cancel"
    HOME = "home"
    INTERVENTION_TOGGLE = "intervention_toggle"


class Driver(StrEnum):
    NOBODY = "nobody"
    OPERATOR = "operator"
    POLICY = "policy"
    HOMING = "homing"


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """Where a command puts an arm's end effector, in the arm's reference frame."""

    position_m: Vector
    quat_wxyz: Vector
    grasp: Vector  # the gripper's one value, or a hand's joints
    active: bool  # the arm follows the operator's hand


@dataclass(frozen=True, kw_only=True, eq=False)
class Tick:
    driver: Driver
    command: Joints | None
    targets: dict[str, Target]  # empty without a command
    hold: str  # why there is no command
    presses: tuple[Press, ...]
    connected: bool  # the headset's input is fresh


@dataclass(frozen=True, kw_only=True)
class Episode:
    dataset: Path
    index: int
    frames: int
    quality: str


@dataclass(frozen=True, kw_only=True)
class Status:
    ready: bool
    robot_problem: str
    headset_connected: bool
    armed: bool
    active_arms: tuple[str, ...]
    homing: bool
    task: str
    tasks: tuple[str, ...]
    recording: bool
    frames: int
    saving: int
    dataset: Path | None
    episodes: int
    warnings: tuple[str, ...]
