"""The dataset's columns for a robot: their names, and their values for a take."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from telehand.config.schema import Columns, Config
from telehand.dataset.layout import Layout, Sensor
from telehand.geometry import IDENTITY, aligned
from telehand.kinematics.model import Kinematics
from telehand.protocol.hand_models import PADS_SHAPE, Side
from telehand.protocol.robot import Qpos
from telehand.robots.description import Robot

# LeRobot feeds a policy every column that starts with `observation` or `action`, so the EEF's do not.
_STANDARD = Columns(qpos="observation.state", eef="eef.state", action_qpos="action", action_eef="eef.action")
_TOUCH, _TOUCH_VALID = "observation.tactile.{}", "tactile_valid.{}"
_POSE_NAMES = ("x", "y", "z", "qw", "qx", "qy", "qz")
_CELLS = math.prod(PADS_SHAPE)


def recorded_cameras(config: Config) -> dict[str, str]:
    """The video key for each camera's name on the wire."""
    cameras, disabled = config.collection.schema.cameras, config.transport.disabled_cameras
    return {camera: key for camera, key in cameras.items() if camera not in disabled}


def touch_sides(robot: Robot) -> list[Side]:
    return [arm.side for arm in robot.arms if arm.hand and arm.hand_model.has_touch]


def layout_of(config: Config, robot: Robot) -> Layout:
    schema, storage = config.collection.schema, config.collection.storage
    joints, eef = [], []
    for group in robot.groups:
        prefix = schema.arms.get(group.name, group.name)
        joints += [f"{prefix}.j{index}" for index in range(len(group.joints))]
        if group in robot.arms:
            gripper = () if group.hand else ("gripper",)
            fingers = group.hand_model.joint_names if group.hand else ()
            joints += [f"{prefix}.{name}" for name in (*gripper, *fingers)]
            eef += [f"{prefix}.{name}" for name in (*_POSE_NAMES, *gripper)]
    # Floats, although the cells are bytes: LeRobot casts a feature's statistics to the type of its values.
    sensors = {_TOUCH.format(side): Sensor("float32", _CELLS) for side in touch_sides(robot)}
    sensors |= {_TOUCH_VALID.format(side): Sensor("bool", 1) for side in touch_sides(robot)}
    names = _STANDARD if storage.format == "v3.0" else schema.columns
    return Layout(
        storage.format,
        schema.robot_type or robot.name,
        storage.fps,
        {names.qpos: joints, names.eef: eef, names.action_qpos: joints, names.action_eef: eef},
        sensors,
        list(recorded_cameras(config).values()),
        (storage.image_height, storage.image_width) if storage.image_height and storage.image_width else None,
    )


def vectors_of(
    layout: Layout, kinematics: Kinematics, states: Sequence[Qpos], actions: Sequence[Qpos]
) -> dict[str, NDArray[np.float32]]:
    values = (states, _eef_rows(kinematics, states), actions, _eef_rows(kinematics, actions))
    return {name: np.array(rows, np.float32) for name, rows in zip(layout.vectors, values, strict=True)}


def touch_columns(touch: Mapping[Side, Sequence[bytes | None]]) -> dict[str, NDArray[Any]]:
    cells, valid = {}, {}
    for side, rows in touch.items():
        joined = np.frombuffer(b"".join(pads or bytes(_CELLS) for pads in rows), np.uint8)
        cells[_TOUCH.format(side)] = joined.reshape(len(rows), _CELLS).astype(np.float32)
        valid[_TOUCH_VALID.format(side)] = np.array([pads is not None for pads in rows])
    return {**cells, **valid}


def _eef_rows(kinematics: Kinematics, rows: Sequence[Qpos]) -> list[list[float]]:
    """A quaternion keeps the sign that it has at home, and then stays continuous.

    Forcing w >= 0 instead would flip all four numbers back and forth whenever a gripper points down.
    """
    robot = kinematics.robot
    last = {
        arm.name: aligned(kinematics.eef(robot.initial_qpos, arm).quat_wxyz, IDENTITY) for arm in robot.arms
    }
    result = []
    for qpos in rows:
        row: list[float] = []
        for arm in robot.arms:
            position_m, quat = kinematics.eef(qpos, arm)
            last[arm.name] = aligned(quat, last[arm.name])
            row += (*position_m, *last[arm.name])
            if not arm.hand:
                row.append(qpos[robot.gripper_slots[arm.name]])
        result.append(row)
    return result
