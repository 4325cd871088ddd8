"""The physics: the robot on position servos, a table and a cube. Only contact holds the cube."""

import itertools
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from telehand.config.schema import Config
from telehand.kinematics.model import load_spec
from telehand.protocol.robot import Qpos
from telehand.robots.description import Robot, Scene

TIMESTEP_S = 0.002
CUBE_HALF_M = 0.02
CUBE_SPREAD_M = 0.04
_ROOM_HALF_M = 3.0
_BOX = mujoco.mjtGeom.mjGEOM_BOX
_TOUCHES_ALL = {"contype": 1, "conaffinity": 3}
_SEEN_ONLY = {"contype": 0, "conaffinity": 0}


class World:
    def __init__(self, config: Config, robot: Robot) -> None:
        self._robot, self._random = robot, np.random.default_rng(config.sim.seed)
        spec = load_spec(robot, config.robot.base_positions_m)
        _add_servos(spec, robot)
        _add_scene(spec, robot.scene)
        _set_options(spec, config)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

        # Each servo follows one slot of the joint vector; a finger's does so through its travel.
        slots: list[int] = []
        scales, offsets = [], []
        for group in robot.groups:
            slots += range(*robot.joint_slots[group.name].indices(len(robot.initial_qpos)))
            scales += [1.0] * len(group.joints)
            offsets += [0.0] * len(group.joints)
            for finger in group.finger_joints:
                slots.append(robot.gripper_slots[group.name])
                scales.append(self.model.joint(finger).range[1] / (robot.gripper_open - robot.gripper_close))
                offsets.append(robot.gripper_close)
        self._slots, self._scales, self._offsets = np.array(slots), np.array(scales), np.array(offsets)
        self._addresses = self.model.jnt_qposadr[self.model.actuator_trnid[:, 0]]
        self._cube = self.data.joint("cube")

        self.command(robot.initial_qpos)
        self.data.qpos[self._addresses] = self.data.ctrl
        self._place_cube()
        mujoco.mj_forward(self.model, self.data)

    def command(self, qpos: Sequence[float]) -> None:
        self.data.ctrl = (np.asarray(qpos)[self._slots] - self._offsets) * self._scales

    def step(self, count: int) -> None:
        mujoco.mj_step(self.model, self.data, count)
        if self._cube.qpos[2] < self._robot.scene.table_centre_m[2] - 0.3:
            self._place_cube()  # it fell off, and nobody is there to pick it up

    def qpos(self) -> Qpos:
        values = self.data.qpos[self._addresses] / self._scales + self._offsets
        return tuple((np.bincount(self._slots, values) / np.bincount(self._slots)).tolist())

    def cube_pose(self) -> list[float]:
        return list(self._cube.qpos.tolist())

    def _place_cube(self) -> None:
        scene = self._robot.scene
        xy_m = scene.cube_xy_m + self._random.uniform(-CUBE_SPREAD_M, CUBE_SPREAD_M, 2)
        self._cube.qpos = [*xy_m, scene.table_centre_m[2] + CUBE_HALF_M, 1, 0, 0, 0]
        self._cube.qvel = 0


def _add_servos(spec: Any, robot: Robot) -> None:
    for body in spec.bodies[1:]:
        body.gravcomp = 1  # as a real arm's controller does
    for group in robot.groups:
        for joint in (*group.joints, *group.finger_joints):
            # Stiffness in N m / rad and the limit in N m; for a finger, N / m and N.
            stiffness, limit = (1000, 20) if joint in group.finger_joints else (2000, 80)
            servo = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=stiffness, dampratio=1, inheritrange=True)
            servo.forcerange = [-limit, limit]
        for finger in group.finger_joints[1:]:
            coupling = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_JOINT, name1=finger, name2=group.finger_joints[0]
            )
            coupling.data[:5] = [0, 1, 0, 0, 0]


def _add_scene(spec: Any, scene: Scene) -> None:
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
    cube = world.add_body(name="cube")
    cube.add_freejoint(name="cube")
    cube.add_geom(type=_BOX, size=[CUBE_HALF_M] * 3, mass=0.05, rgba=[0.88, 0.16, 0.14, 1], **_TOUCHES_ALL)
    world.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=[-0.3, 0.2, -1], diffuse=[0.45] * 3)


def _set_options(spec: Any, config: Config) -> None:
    spec.option.timestep = TIMESTEP_S
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the default cone, a grasped cube creeps out of the fingers.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    visual = spec.visual
    visual.global_.offwidth, visual.global_.offheight = config.sim.image_width, config.sim.image_height
    # Without a GPU, the count of triangles and samples decides the frame rate.
    visual.quality.offsamples, visual.quality.shadowsize = 0, 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 10, 4, 1
    visual.headlight.ambient, visual.headlight.diffuse, visual.headlight.specular = (
        [0.35] * 3,
        [0.3] * 3,
        [0] * 3,
    )
    spec.stat.extent, visual.map.znear = 1.0, 0.01
