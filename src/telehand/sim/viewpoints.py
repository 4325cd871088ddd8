"""Cameras for a robot whose model lacks those that its config records. A URDF has none at all."""

import re
from typing import Any

import mujoco
import numpy as np

from telehand import geometry as g
from telehand.robots.description import Group, Robot

_DISTANCE_M, _HEIGHT_M, _TURN_RAD = 0.7, 0.55, 1.1
_BEHIND_M, _BESIDE_M = 0.11, 0.08


def add_missing_cameras(spec: Any, robot: Robot) -> None:
    """One with `wrist` or `hand` in its name rides on that arm. The others stand around the cube."""
    missing = [name for name in robot.cameras if spec.camera(name) is None]
    on_wrist = [name for name in missing if re.search("wrist|hand", name, re.IGNORECASE)]
    scene = robot.scene
    for name in on_wrist:
        arm = _arm_of(name, robot)
        down = np.array(g.rotate(g.conjugate(scene.grasp_quat_wxyz), (0, 0, -1)))  # in the EEF's frame
        forward = np.array(g.rotate(g.conjugate(scene.grasp_quat_wxyz), (1, 0, 0)))
        eye_m = scene.grasp_point_m - _BEHIND_M * down + _BESIDE_M * forward
        _add_camera(spec.body(arm.eef_body), name, eye_m, np.array(scene.grasp_point_m), forward, 75)
    cube_m = np.array([*scene.cube_xy_m, scene.table_centre_m[2] + 0.1])
    for index, name in enumerate(name for name in missing if name not in on_wrist):
        angle_rad = 0.5 - index * _TURN_RAD
        eye_m = cube_m + np.array(
            [_DISTANCE_M * np.cos(angle_rad), _DISTANCE_M * np.sin(angle_rad), _HEIGHT_M]
        )
        _add_camera(spec.worldbody, name, eye_m, cube_m, np.array([0, 0, 1.0]), 55)


def _arm_of(camera: str, robot: Robot) -> Group:
    named = (arm for arm in robot.arms if arm.name.removesuffix("_arm") in camera)
    return next(named, robot.arms[0 if "left" in camera else -1])


def _add_camera(body: Any, name: str, eye_m: Any, target_m: Any, up: Any, fovy_deg: float) -> None:
    back = (eye_m - target_m) / np.linalg.norm(eye_m - target_m)
    right = np.cross(up, back) / np.linalg.norm(np.cross(up, back))
    quat = np.empty(4)
    mujoco.mju_mat2Quat(quat, np.column_stack([right, np.cross(back, right), back]).ravel())
    body.add_camera(name=name, pos=eye_m, quat=quat, fovy=fovy_deg)
