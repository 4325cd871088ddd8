"""A set of arms as IK sees them: where a choice of joints puts them, and the QP for a step from there."""

import math
from collections.abc import Sequence
from operator import le
from typing import NamedTuple

import daqp
import mujoco
import numpy as np
from numpy.typing import NDArray

from telehand.geometry import Pose
from telehand.kinematics.model import WATCH_DISTANCE_M, Kinematics

KEEP_APART_M = 0.02
TOO_CLOSE_M = 0.018  # the slack between the two absorbs the error of linearising
ORIENTATION_WEIGHT_M_RAD = 0.2  # EVA-Client's ratio: a radian of error counts as 20 cm
POSTURE_PULL = 1e-4  # in the cost, a radian from the start counts as 1 cm
_MAX_STEP_RAD = 0.4  # of one iteration: how far the linearisation is trusted
_NO_LIMIT = 1e9

Array = NDArray[np.float64]


class Point(NamedTuple):
    joints: Array  # those being solved for
    poses: list[Pose]  # of the end effectors, in the world
    gap_m: float  # the smallest


class Slope(NamedTuple):
    """The QP around a point. Its limits are on the step, and then on each of `rows` times the step."""

    jacobian: Array
    hessian: Array
    rows: Array
    ceiling: Array
    floor: Array

    def step(self, hessian: Array, gradient: Array) -> Array:
        step: Array
        step, _, status, _ = daqp.solve(hessian, gradient, self.rows, self.ceiling, self.floor)
        if status <= 0:  # the pairs that are too close cannot all back off, so settle for none coming closer
            step, _, status, _ = daqp.solve(
                hessian, gradient, self.rows, self.ceiling, self.floor.clip(max=0)
            )
        return step if status > 0 else np.zeros(len(gradient))  # the caller sees the residual that is left


class Problem:
    """`slope` and `warned` read the state in which `visit` has left the kinematics."""

    def __init__(self, kinematics: Kinematics, arms: tuple[str, ...], avoid_self_collision: bool) -> None:
        self.arms, self._kinematics, self._avoid = arms, kinematics, avoid_self_collision
        self._spans = [kinematics.robot.joint_slots[arm] for arm in arms]
        self._slots = slots = [slot for span in self._spans for slot in range(span.start, span.stop)]
        self._columns = np.array([kinematics.joints[slot].dofadr[0] for slot in slots])
        self._low, self._high = np.array([kinematics.ranges_rad[slot] for slot in slots]).T.copy()
        self._jacobian = jacobian = np.zeros((6 * len(arms), kinematics.model.nv))
        self._blocks = [
            (jacobian[6 * i : 6 * i + 3], jacobian[6 * i + 3 : 6 * i + 6], kinematics.eef_ids[arm])
            for i, arm in enumerate(arms)
        ]
        # Arrays of full size, since broadcasting costs more than the arithmetic.
        ones = np.ones(len(slots))
        self._weights = np.outer(np.tile(np.repeat([1.0, ORIENTATION_WEIGHT_M_RAD], 3), len(arms)), ones)
        self._min_step, self._max_step = -_MAX_STEP_RAD * ones, _MAX_STEP_RAD * ones
        self._pull, self._no_rows = np.diag(POSTURE_PULL * ones), np.zeros((0, len(slots)))
        self.identities = [
            np.diag([float(at.start <= slot < at.stop) for slot in slots]) for at in self._spans
        ]
        # So that MuJoCo's table of constraints holds nothing but one dense row for each near pair.
        model, off = kinematics.model, mujoco.mjtDisableBit
        model.opt.disableflags |= off.mjDSBL_LIMIT | off.mjDSBL_EQUALITY | off.mjDSBL_FRICTIONLOSS
        model.opt.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
        model.geom_condim[:] = model.pair_dim[:] = 1

    def joints_in_range(self, qpos: Sequence[float]) -> Array:
        joints: Array = np.minimum(np.maximum([qpos[slot] for slot in self._slots], self._low), self._high)
        return joints

    def is_in_range(self, joints: Array) -> bool:
        values = joints.tolist()
        return all(map(le, self._low.tolist(), values)) and all(map(le, values, self._high.tolist()))

    def filled(self, start: Sequence[float], joints: Array) -> list[float]:
        qpos, values = list(start), joints.tolist()
        for span in self._spans:
            count = span.stop - span.start
            qpos[span], values = values[:count], values[count:]
        return qpos

    def visit(self, start: Sequence[float], joints: Array) -> Point:
        kinematics = self._kinematics
        kinematics.place(self.filled(start, joints))
        poses = [kinematics.world_from_body(body) for _, _, body in self._blocks]
        return Point(joints, poses, kinematics.smallest_gap_m() if self._avoid else math.inf)

    def slope(self, point: Point) -> Slope:
        model, data = self._kinematics.model, self._kinematics.data
        mujoco.mj_comPos(model, data)
        for linear, angular, body in self._blocks:
            mujoco.mj_jacBody(model, data, linear, angular, body)
        jacobian = self._jacobian.take(self._columns, 1) * self._weights
        floor = np.maximum(self._low - point.joints, self._min_step)
        ceiling = np.minimum(self._high - point.joints, self._max_step)
        rows = self._no_rows
        if point.gap_m < WATCH_DISTANCE_M:
            rows, gaps_m = self._near_pairs()
            needed_m = KEEP_APART_M - gaps_m
            if point.gap_m < KEEP_APART_M:  # only a pair that is too close, and that can, has to back off
                for at, gap_m in enumerate(gaps_m.tolist()):
                    if gap_m < KEEP_APART_M and (gap_m >= TOO_CLOSE_M or rows[at].dot(rows[at]) < 1e-8):
                        needed_m[at] = 0.0
            ceiling, floor = _with_rows(ceiling, floor, needed_m)
        return Slope(jacobian, jacobian.T.dot(jacobian) + self._pull, rows, ceiling, floor)

    def warned(self, slope: Slope, step: Array) -> Slope:
        """Adds the pairs that `step` ran into. A capsule held off at one end can swing its other end in."""
        mujoco.mj_comPos(self._kinematics.model, self._kinematics.data)
        rows, gaps_m = self._near_pairs()
        near = gaps_m < KEEP_APART_M
        rows, gaps_m = rows[near], gaps_m[near]
        needed_m = KEEP_APART_M - gaps_m + rows.dot(step)
        ceiling, floor = _with_rows(slope.ceiling, slope.floor, np.minimum(needed_m, 0.0))
        return Slope(slope.jacobian, slope.hessian, np.concatenate((slope.rows, rows)), ceiling, floor)

    def _near_pairs(self) -> tuple[Array, Array]:
        """For each: how its gap changes with each joint, and the gap."""
        model, data = self._kinematics.model, self._kinematics.data
        self._kinematics.near_pairs()
        mujoco.mj_makeConstraint(model, data)
        return data.efc_J.reshape(-1, model.nv).take(self._columns, 1), data.efc_pos


def _with_rows(ceiling: Array, floor: Array, needed_m: Array) -> tuple[Array, Array]:
    return np.concatenate((ceiling, [_NO_LIMIT] * len(needed_m))), np.concatenate((floor, needed_m))
