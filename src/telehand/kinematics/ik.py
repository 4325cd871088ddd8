"""Inverse kinematics: Levenberg-Marquardt, each step a QP under joint limits and self-collision bounds."""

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
_POSTURE_PULL = 1e-4  # in the cost, a radian from the posture counts as 1 cm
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
    away: Array  # from the posture
    errors: list[float]
    cost: float
    too_close: bool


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
        self.no_rows = np.zeros((0, len(self.slots)))


class Solver:
    def __init__(self, kinematics: Kinematics, avoid_self_collision: bool = True) -> None:
        self._kinematics = kinematics
        self._avoid = avoid_self_collision
        self._problems: dict[tuple[str, ...], _Problem] = {}

    def solve(self, targets: Mapping[str, Pose], seed: Sequence[float], posture: Sequence[float]) -> Solution:
        """Moves the arms in `targets`, starting from `seed`. Other joints stay at `posture`.

        A spare degree of freedom also stays near `posture`. Left to the seed, an elbow that sags under
        gravity would be told to stay where it sagged to, and sink further on every tick.
        """
        kinematics, arms = self._kinematics, tuple(targets)
        problem = self._problems.get(arms) or self._problems.setdefault(arms, _Problem(kinematics, arms))
        rest = np.array([posture[slot] for slot in problem.slots])
        joints = np.minimum(np.maximum([seed[slot] for slot in problem.slots], problem.low), problem.high)
        self._place(problem, joints, posture)
        goals = [
            compose(kinematics.world_from_body(kinematics.reference_ids[arm]), target)
            for arm, target in targets.items()
        ]

        def evaluate(joints: Array) -> _Point:
            qpos, away = self._place(problem, joints, posture), joints - rest
            errors = self._errors(problem, goals)
            cost = math.hypot(*errors) ** 2 + _POSTURE_PULL * away.dot(away)
            return _Point(joints, qpos, away, errors, cost, self._too_close())

        # Undamped steps reach a near target at once. Damping is for the edge of reach, where they overshoot.
        best, damping = evaluate(joints), 0.0
        for _ in range(_MAX_ITERATIONS):
            step = self._step(problem, best, damping)
            trial = evaluate(best.joints + step)
            reached = math.hypot(*trial.errors) < _CLOSE_ENOUGH_M and not trial.too_close
            if reached or trial.cost < best.cost or best.too_close:
                best, damping = trial, damping / 2
            else:
                damping = max(4 * damping, _FIRST_DAMPING)
            if reached or step.dot(step) < _SETTLED_RAD**2:
                break
        lengths = [math.hypot(*best.errors[i : i + 3]) for i in range(0, len(best.errors), 3)]
        residuals = {
            arm: (lengths[2 * i], lengths[2 * i + 1] / _ORIENTATION_WEIGHT_M_RAD)
            for i, arm in enumerate(arms)
        }
        return Solution(best.qpos, residuals)

    def _place(self, problem: _Problem, joints: Array, posture: Sequence[float]) -> list[float]:
        qpos = list(posture)
        for slot, value in zip(problem.slots, joints.tolist(), strict=True):
            qpos[slot] = value
        self._kinematics.place(qpos)
        return qpos

    def _errors(self, problem: _Problem, goals: list[Pose]) -> list[float]:
        """Six weighted numbers for each arm, in the world frame."""
        errors: list[float] = []
        weight = _ORIENTATION_WEIGHT_M_RAD
        for (_, _, body), goal in zip(problem.blocks, goals, strict=True):
            now = self._kinematics.world_from_body(body)
            x, y, z = rotation_vector(now.quat_wxyz, goal.quat_wxyz)
            errors += (*subtract(goal.position_m, now.position_m), weight * x, weight * y, weight * z)
        return errors

    def _too_close(self) -> bool:
        kinematics = self._kinematics
        near = self._avoid and kinematics.near_pairs()
        return bool(near and kinematics.data.contact.dist.min() < _TOO_CLOSE_M)

    def _step(self, problem: _Problem, point: _Point, damping: float) -> Array:
        model, data = self._kinematics.model, self._kinematics.data
        self._kinematics.place(point.qpos)
        mujoco.mj_comPos(model, data)
        for linear, angular, body in problem.blocks:
            mujoco.mj_jacBody(model, data, linear, angular, body)
        jacobian = problem.jacobian.take(problem.columns, axis=1) * problem.weights
        hessian = jacobian.T.dot(jacobian) + (_POSTURE_PULL + damping) * problem.identity
        gradient = _POSTURE_PULL * point.away - np.dot(point.errors, jacobian)

        lower = np.maximum(problem.low - point.joints, -_MAX_STEP_RAD).tolist()
        upper = np.minimum(problem.high - point.joints, _MAX_STEP_RAD).tolist()
        rows, needed_m = self._collision_rows(problem)
        ceiling = np.array(upper + [1e9] * len(needed_m))
        # If the pairs that are already too close cannot all back off, settle for none coming closer.
        for floor_m in (needed_m, [min(distance, 0.0) for distance in needed_m]):
            step: Array
            step, _, status, _ = daqp.solve(hessian, gradient, rows, ceiling, np.array(lower + floor_m))
            if status > 0:
                return step
        return np.zeros(len(lower))  # the caller sees the residual that is left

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
