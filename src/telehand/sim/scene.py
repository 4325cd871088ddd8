"""What stands around the robot: a room, a table, a cube, and for some robots a tray."""

import itertools
from collections.abc import Sequence
from typing import Any

import mujoco

from telehand.robots.description import Scene

CUBE_SPREAD_M = 0.04
TRAY_HALF_M, TRAY_FLOOR_M = 0.09, 0.006
_RIM_HEIGHT_M, _RIM_HALF_M = 0.016, 0.004
_ROOM_HALF_M = 3.0
_BOX = mujoco.mjtGeom.mjGEOM_BOX
_TOUCHES_ALL = {"contype": 1, "conaffinity": 3}
_SEEN_ONLY = {"contype": 0, "conaffinity": 0}


def add_scene(spec: Any, scene: Scene) -> None:
    world, (x, y, top), (depth, width) = spec.worldbody, scene.table_centre_m, scene.table_size_m
    wood, grey = [0.78, 0.64, 0.47, 1], [0.35, 0.37, 0.4, 1]
    world.add_geom(
        type=_BOX, pos=[x, y, top - 0.02], size=[depth / 2, width / 2, 0.02], rgba=wood, **_TOUCHES_ALL
    )
    leg = (top - 0.04 - scene.floor_z_m) / 2
    for side_x, side_y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        at = [x + side_x * (depth / 2 - 0.05), y + side_y * (width / 2 - 0.05), scene.floor_z_m + leg]
        world.add_geom(type=_BOX, pos=at, size=[0.02, 0.02, leg], rgba=grey, **_SEEN_ONLY)
    for axis, side in itertools.product(range(3), (-1, 1)):  # a closed room, so that no camera sees a void
        at, size = [0.0, 0.0, scene.floor_z_m + _ROOM_HALF_M], [_ROOM_HALF_M] * 3
        at[axis], size[axis] = at[axis] + side * (_ROOM_HALF_M + 0.01), 0.01
        colour = [0.5, 0.54, 0.6, 1] if axis == 2 else [0.85, 0.9, 0.98, 1]
        world.add_geom(type=_BOX, pos=at, size=size, rgba=colour, **_SEEN_ONLY)
    if scene.tray_xy_m:
        _add_tray(world, *scene.tray_xy_m, top)
    cube = world.add_body(name="" if spec.body("cube") else "cube")  # a user's link may have that name
    cube.add_freejoint(name="cube")
    half_m = [side / 2 for side in scene.cube_size_m]
    cube.add_geom(name="cube", type=_BOX, size=half_m, mass=0.05, rgba=[0.88, 0.16, 0.14, 1], **_TOUCHES_ALL)
    world.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=[-0.3, 0.2, -1], diffuse=[0.45] * 3)


def _add_tray(world: Any, x: float, y: float, top: float) -> None:
    size = [TRAY_HALF_M, TRAY_HALF_M, TRAY_FLOOR_M / 2]
    world.add_geom(type=_BOX, pos=[x, y, top + size[2]], size=size, rgba=[0.2, 0.5, 0.8, 1], **_TOUCHES_ALL)
    for axis, side in itertools.product(range(2), (-1, 1)):
        at, size = [x, y, top + _RIM_HEIGHT_M / 2], [*[TRAY_HALF_M + 2 * _RIM_HALF_M] * 2, _RIM_HEIGHT_M / 2]
        at[axis], size[axis] = at[axis] + side * (TRAY_HALF_M + _RIM_HALF_M), _RIM_HALF_M
        world.add_geom(type=_BOX, pos=at, size=size, rgba=[0.13, 0.38, 0.68, 1], **_TOUCHES_ALL)


def is_in_tray(scene: Scene, cube_m: Sequence[float]) -> bool:
    """Whether the cube's centre is inside the rim, and no higher than when it stands on the tray's floor."""
    if scene.tray_xy_m is None:
        return False
    off_centre_m = max(abs(cube_m[axis] - scene.tray_xy_m[axis]) for axis in range(2))
    height_m = cube_m[2] - scene.table_centre_m[2] - TRAY_FLOOR_M
    return off_centre_m < TRAY_HALF_M and 0 < height_m < max(scene.cube_size_m) / 2 + 0.002
