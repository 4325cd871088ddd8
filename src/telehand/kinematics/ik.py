"""Inverse kinematics: Levenberg-Marquardt, each step a QP under joint limits and self-collision bounds.

A solve starts from the last command. From there one step usually reaches the target, and all that this step
needs except the target can be worked out before the next frame comes.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import daqp
import mujoco
import numpy as np
from numpy.typing import NDArray

from telehand.geometry import Pose, compose, rotation_vector, subtract
from telehand.kinematics.model import Kinematics

KEEP_APART_M = 0.02
_TOO_CLOSE_M = 0.018  # the slack between the two absorbs the error of linearising
_ORIENTATION_WEIGHT_M_RAD = 0.2  # EVA-Client's ratio: a radian of error counts as 20 cm
_POSTURE_PULL = 1e-4  # in the cost, a radian from the start counts as 1 cm
_MAX_STEP_RAD = 0.4  # of one iteration: how far the linearisation is trusted
_MAX_ITERATIONS = 20
_CLOSE_ENOUGH_M = 2e-4
_SETTLED_RAD = 1e-3
_FIRST_DAMPING = 5e-3

Array = NDArray[np.float64]


class Solution(NamedTuple):
    qpos: list[float]
    # By arm, in metres and radians: how far forward kinematics of `qpos` lies from the target.
    residuals: dict[str, tuple[float, float]]


class _Point(NamedTuple):
    joints: Array  # those being solved for
    qpos: list[float]
    poses: list[Pose]  # of the end effectors, in the world
    too_close: bool


class _Slope(NamedTuple):
    """The QP around a point. Its limits are on the step, and then on each of `rows` times the step."""

    jacobian: Array
    hessian: Array
    rows: Array
    ceiling: Array
    floor: Array


class _Start(NamedTuple):
    key: object
    problem: "_Problem"
    world_from_references: list[Pose]
    point: _Point
    slope: _Slope


class _Problem:
    """Everything about solving for one set of arms that does not change from tick to tick."""

    def __init__(self, kinematics: Kinematics, arms: tuple[str, ...]) -> None:
        spans = [kinematics.robot.joint_slots[arm] for arm in arms]
        self.slots = [slot for span in spans for slot in range(span.start, span.stop)]
        self.columns = np.array([kinematics.joints[slot].dofadr[0] for slot in self.slots])
        self.low, self.high = np.array([kinematics.ranges_rad[slot] for slot in self.slots]).T
        self.jacobian = np.zeros((6 * len(arms), kinematics.model.nv))
        self.blocks = [
            (self.jacobian[6 * i : 6 * i + 3], self.jacobian[6 * i + 3 : 6 * i + 6], kinematics.eef_ids[arm])
            for i, arm in enumerate(arms)
        ]
        self.weights = np.tile(np.repeat([1.0, _ORIENTATION_WEIGHT_M_RAD], 3), len(arms))[:, None]
        self.identity = np.eye(len(self.slots))
        self.pull = _POSTURE_PULL * self.identity
        self.no_rows = np.zeros((0, len(self.slots)))

    def filled(self, start: Sequence[float], joints: Array) -> list[float]:
        qpos = list(start)
        for slot, value in zip(self.slots, joints.tolist(), strict=True):
            qpos[slot] = value
        return qpos


class Solver:
    def __init__(self, kinematics: Kinematics, avoid_self_collision: bool = True) -> None:
        self._kinematics = kinematics
        self._avoid = avoid_self_collision
        self._problems: dict[tuple[str, ...], _Problem] = {}
        self._start: _Start | None = None

    def prepare(self, arms: tuple[str, ...], start: Sequence[float]) -> _Start:
        """Does ahead of time what `solve` would do first. It changes no result."""
        kinematics, key = self._kinematics, (arms, self._kinematics.chain_of(start))
        if self._start is None or self._start.key != key:
            problem = self._problems.get(arms) or self._problems.setdefault(arms, _Problem(kinematics, arms))
            joints = np.minimum(
                np.maximum([start[slot] for slot in problem.slots], problem.low), problem.high
            )
            point = self._visit(problem, joints, start)
            references = [kinematics.world_from_body(kinematics.reference_ids[arm]) for arm in arms]
            self._start = _Start(key, problem, references, point, self._slope(problem, point))
        return self._start

    def solve(self, targets: Mapping[str, Pose], start: Sequence[float]) -> Solution:
        """Moves the arms in `targets`. Other joints, and any spare freedom, stay at `start`."""
        _, problem, references, first, slope = self.prepare(tuple(targets), start)
        goals = list(map(compose, references, targets.values()))
        best, errors, damping = first, _errors(first, goals), 0.0

        def cost(point: _Point, errors: list[float]) -> float:
            return math.hypot(*errors) ** 2 + _POSTURE_PULL * math.dist(point.joints, first.joints) ** 2

        # Undamped steps reach a near target at once. Damping is for the edge of reach, where they overshoot.
        for _ in range(_MAX_ITERATIONS):
            gradient = -np.dot(errors, slope.jacobian)
            if best is not first:
                gradient += _POSTURE_PULL * (best.joints - first.joints)
            step = _step(
                slope, slope.hessian + damping * problem.identity if damping else slope.hessian, gradient
            )
            trial = self._visit(problem, best.joints + step, start)
            trial_errors = _errors(trial, goals)
            reached = math.hypot(*trial_errors) < _CLOSE_ENOUGH_M and not trial.too_close
            if reached or best.too_close or cost(trial, trial_errors) < cost(best, errors):
                best, errors, damping = trial, trial_errors, damping / 2
            else:
                damping = max(4 * damping, _FIRST_DAMPING)
            if reached or step.dot(step) < _SETTLED_RAD**2:
                break
            if best is trial:
                slope = self._slope(problem, best)
        residuals = {
            arm: (
                math.hypot(*errors[at : at + 3]),
                math.hypot(*errors[at + 3 : at + 6]) / _ORIENTATION_WEIGHT_M_RAD,
            )
            for arm, at in zip(targets, range(0, len(errors), 6), strict=True)
        }
        # The first point may have been prepared while the grippers had other values.
        return Solution(problem.filled(start, best.joints) if best is first else best.qpos, residuals)

    def _visit(self, problem: _Problem, joints: Array, start: Sequence[float]) -> _Point:
        kinematics, qpos = self._kinematics, problem.filled(start, joints)
        kinematics.place(qpos)
        poses = [kinematics.world_from_body(body) for _, _, body in problem.blocks]
        return _Point(joints, qpos, poses, self._avoid and kinematics.smallest_gap_m() < _TOO_CLOSE_M)

    def _slope(self, problem: _Problem, point: _Point) -> _Slope:
        """Of the point that was visited last."""
        model, data = self._kinematics.model, self._kinematics.data
        mujoco.mj_comPos(model, data)
        for linear, angular, body in problem.blocks:
            mujoco.mj_jacBody(model, data, linear, angular, body)
        jacobian = problem.jacobian.take(problem.columns, axis=1) * problem.weights
        floor = np.maximum(problem.low - point.joints, -_MAX_STEP_RAD)
        ceiling = np.minimum(problem.high - point.joints, _MAX_STEP_RAD)
        rows, needed_m = self._collision_rows(problem)
        if needed_m:
            ceiling, floor = np.append(ceiling, [1e9] * len(needed_m)), np.append(floor, needed_m)
        return _Slope(jacobian, jacobian.T.dot(jacobian) + problem.pull, rows, ceiling, floor)

    def _collision_rows(self, problem: _Problem) -> tuple[Array, list[float]]:
        """For each near pair: how its gap changes with each joint, and the least change that is allowed."""
        if not (self._avoid and self._kinematics.near_pairs()):
            return problem.no_rows, []
        model, data = self._kinematics.model, self._kinematics.data
        first, second = np.empty((2, 3, model.nv))
        rows, needed_m = [], []
        for contact in data.contact:
            body1, body2 = model.geom_bodyid[contact.geom]
            mujoco.mj_jac(model, data, first, None, contact.pos, body1)
            mujoco.mj_jac(model, data, second, None, contact.pos, body2)
            row = contact.frame[:3].dot(second - first).take(problem.columns)
            if row.dot(row) > 1e-8:  # else no joint that is being solved for moves this pair
                rows.append(row)
                short_m = KEEP_APART_M - contact.dist
                needed_m.append(short_m if contact.dist < _TOO_CLOSE_M else min(short_m, 0.0))
        return np.array(rows) if rows else problem.no_rows, needed_m


def _errors(point: _Point, goals: list[Pose]) -> list[float]:
    """Six weighted numbers for each arm, in the world frame."""
    errors: list[float] = []
    weight = _ORIENTATION_WEIGHT_M_RAD
    for now, goal in zip(point.poses, goals, strict=True):
        x, y, z = rotation_vector(now.quat_wxyz, goal.quat_wxyz)
        errors += (*subtract(goal.position_m, now.position_m), weight * x, weight * y, weight * z)
    return errors


def _step(slope: _Slope, hessian: Array, gradient: Array) -> Array:
    step: Array
    step, _, status, _ = daqp.solve(hessian, gradient, slope.rows, slope.ceiling, slope.floor)
    if status <= 0:  # the pairs that are too close cannot all back off, so settle for none coming closer
        step, _, status, _ = daqp.solve(
            hessian, gradient, slope.rows, slope.ceiling, np.minimum(slope.floor, 0)
        )
    return step if status > 0 else np.zeros(len(gradient))  # the caller sees the residual that is left
