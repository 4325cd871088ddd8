"""Inverse kinematics: damped Gauss-Newton, each step a QP under joint limits and self-collision bounds."""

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
_ORIENTATION_WEIGHT_M_RAD = 0.2  # EVA-Client's ratio: a radian of error counts as 20 cm
_POSTURE_WEIGHT = 1e-2
_MAX_STEP_RAD = 0.4  # of one iteration: how far the linearisation is trusted
_MAX_ITERATIONS = 20
_CLOSE_ENOUGH_M = 2e-4
_SETTLED_RAD = 1e-3

Array = NDArray[np.float64]


class Solution(NamedTuple):
    qpos: list[float]
    # By arm, in metres and radians: how far forward kinematics of `qpos` lies from the target.
    residuals: dict[str, tuple[float, float]]


class _Problem:
    """Everything about solving for one set of arms that does not change from tick to tick."""

    def __init__(self, kinematics: Kinematics, arms: tuple[str, ...]) -> None:
        spans = [kinematics.robot.joint_slots[arm] for arm in arms]
        self.slots = [slot for span in spans for slot in range(span.start, span.stop)]
        self.columns = np.array([kinematics.joints[slot].dofadr[0] for slot in self.slots])
        self.ranges = [kinematics.ranges_rad[slot] for slot in self.slots]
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
        qpos = list(posture)
        for slot in problem.slots:
            qpos[slot] = seed[slot]
        kinematics.place(qpos)
        goals = [
            compose(kinematics.world_from_body(kinematics.reference_ids[arm]), target)
            for arm, target in targets.items()
        ]
        errors = self._errors(problem, goals)
        for _ in range(_MAX_ITERATIONS):
            step = self._step(problem, errors, qpos, posture)
            for slot, change in zip(problem.slots, step, strict=True):
                qpos[slot] += change
            kinematics.place(qpos)
            errors = self._errors(problem, goals)
            reached = math.hypot(*errors) < _CLOSE_ENOUGH_M and not self._too_close()
            if reached or max(map(abs, step)) < _SETTLED_RAD:
                break
        residuals = {
            arm: (
                math.hypot(*errors[i : i + 3]),
                math.hypot(*errors[i + 3 : i + 6]) / _ORIENTATION_WEIGHT_M_RAD,
            )
            for i, arm in zip(range(0, len(errors), 6), arms, strict=True)
        }
        return Solution(qpos, residuals)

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
        return bool(near and kinematics.data.contact.dist.min() < 0.9 * KEEP_APART_M)

    def _step(
        self, problem: _Problem, errors: list[float], qpos: list[float], posture: Sequence[float]
    ) -> list[float]:
        model, data = self._kinematics.model, self._kinematics.data
        mujoco.mj_comPos(model, data)
        for linear, angular, body in problem.blocks:
            mujoco.mj_jacBody(model, data, linear, angular, body)
        jacobian = problem.jacobian.take(problem.columns, axis=1) * problem.weights

        # Damping by the squared error keeps steps sane toward a target out of reach, and vanishes near one.
        pull = _POSTURE_WEIGHT**2
        hessian = jacobian.T.dot(jacobian) + (pull + 0.5 * math.hypot(*errors) ** 2) * problem.identity
        gradient = [pull * (qpos[slot] - posture[slot]) for slot in problem.slots] - np.dot(errors, jacobian)

        lower, upper = [], []
        for slot, (low, high) in zip(problem.slots, problem.ranges, strict=True):
            down, up = low - qpos[slot], high - qpos[slot]
            lower.append(down if down > -_MAX_STEP_RAD else min(-_MAX_STEP_RAD, up))
            upper.append(up if up < _MAX_STEP_RAD else max(_MAX_STEP_RAD, down))

        rows, needed_m = self._collision_rows(problem)
        upper += [1e9] * len(needed_m)
        # If the pairs that are already too close cannot all back off, settle for none coming closer.
        for floor_m in (needed_m, [min(distance, 0.0) for distance in needed_m]):
            step, _, status, _ = daqp.solve(
                hessian, gradient, rows, np.array(upper), np.array(lower + floor_m)
            )
            if status > 0:
                return list(step.tolist())
        return [0.0] * len(problem.slots)  # the caller sees the residual that is left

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
                needed_m.append(KEEP_APART_M - contact.dist)
        return np.array(rows) if rows else problem.no_rows, needed_m
