"""Inverse kinematics: Levenberg-Marquardt, each step a QP under joint limits and self-collision bounds.

A solve starts from the last command. From there one step usually reaches the target, and all that this step
needs except the target can be worked out before the next frame comes.
"""

import math
from collections.abc import Mapping, Sequence
from operator import le
from typing import NamedTuple

import daqp
import mujoco
import numpy as np
from numpy.typing import NDArray

from telehand.geometry import Pose, compose, rotation_vector
from telehand.kinematics.model import WATCH_DISTANCE_M, Kinematics

KEEP_APART_M = 0.02
_TOO_CLOSE_M = 0.018  # the slack between the two absorbs the error of linearising
_SAME_GAP_M = 1e-5
_ORIENTATION_WEIGHT_M_RAD = 0.2  # EVA-Client's ratio: a radian of error counts as 20 cm
_POSTURE_PULL = 1e-4  # in the cost, a radian from the start counts as 1 cm
_MAX_STEP_RAD = 0.4  # of one iteration: how far the linearisation is trusted
_MAX_ITERATIONS = 20
_CLOSE_ENOUGH_M = 2e-4
_SHORT_STEP_RAD = 0.03  # on half a metre of arm, linearising is then off by about `_CLOSE_ENOUGH_M`
_SETTLED_RAD = 1e-3
_FIRST_DAMPING = 5e-3
_NEAR_M, _FAR_DAMPING = 0.01, 12.0  # further off, damping grows with the square of the miss
_NO_LIMIT = 1e9

Array = NDArray[np.float64]


class Solution(NamedTuple):
    qpos: list[float]
    # By arm, in metres and radians: how far forward kinematics of `qpos` lies from the target.
    residuals: dict[str, tuple[float, float]]


class _Point(NamedTuple):
    joints: Array  # those being solved for
    qpos: list[float]
    poses: list[Pose]  # of the end effectors, in the world
    gap_m: float  # the smallest


class _Slope(NamedTuple):
    """The QP around a point. Its limits are on the step, and then on each of `rows` times the step."""

    jacobian: Array
    hessian: Array
    rows: Array
    ceiling: Array
    floor: Array


class _Start(NamedTuple):
    chain: tuple[float, ...]
    problem: "_Problem"
    world_from_references: list[Pose]
    point: _Point
    slope: _Slope


class _Problem:
    """Everything about solving for one set of arms that does not change from tick to tick."""

    def __init__(self, kinematics: Kinematics, arms: tuple[str, ...]) -> None:
        self.arms, self._spans = arms, [kinematics.robot.joint_slots[arm] for arm in arms]
        self.slots = [slot for span in self._spans for slot in range(span.start, span.stop)]
        self.columns = np.array([kinematics.joints[slot].dofadr[0] for slot in self.slots])
        self.low, self.high = np.array([kinematics.ranges_rad[slot] for slot in self.slots]).T.copy()
        self.jacobian = np.zeros((6 * len(arms), kinematics.model.nv))
        self.blocks = [
            (self.jacobian[6 * i : 6 * i + 3], self.jacobian[6 * i + 3 : 6 * i + 6], kinematics.eef_ids[arm])
            for i, arm in enumerate(arms)
        ]
        weights = np.tile(np.repeat([1.0, _ORIENTATION_WEIGHT_M_RAD], 3), len(arms))
        self.weights = np.outer(weights, np.ones(len(self.slots)))  # in full, since broadcasting is slow
        self.max_step = np.full(len(self.slots), _MAX_STEP_RAD)
        self.min_step = -self.max_step
        self.pull = _POSTURE_PULL * np.eye(len(self.slots))
        self._identities = [
            np.diag([float(a.start <= at < a.stop) for at in self.slots]) for a in self._spans
        ]
        self.no_rows = np.zeros((0, len(self.slots)))

    def filled(self, start: Sequence[float], joints: Array) -> list[float]:
        qpos, values = list(start), joints.tolist()
        for span in self._spans:
            count = span.stop - span.start
            qpos[span], values = values[:count], values[count:]
        return qpos

    def damped(self, slope: _Slope, errors: list[float], setbacks: float) -> Array:
        """Arm by arm, so that one that cannot reach its target does not slow the other."""
        hessian = slope.hessian
        for i, identity in enumerate(self._identities):
            far_m2 = max(math.hypot(*errors[6 * i : 6 * i + 6]) ** 2 - _NEAR_M**2, 0.0)
            hessian = hessian + (setbacks + _FAR_DAMPING * far_m2) * identity
        return hessian

    def is_in_range(self, joints: Array) -> bool:
        values = joints.tolist()
        return all(map(le, self.low.tolist(), values)) and all(map(le, values, self.high.tolist()))


class Solver:
    def __init__(self, kinematics: Kinematics, avoid_self_collision: bool = True) -> None:
        self._kinematics = kinematics
        self._avoid = avoid_self_collision
        self._problems: dict[tuple[str, ...], _Problem] = {}
        self._start: _Start | None = None
        self._answer: _Point | None = None  # the last that was found from `_start`
        # So that MuJoCo's table of constraints holds nothing but one dense row for each near pair.
        model, off = kinematics.model, mujoco.mjtDisableBit
        model.opt.disableflags |= off.mjDSBL_LIMIT | off.mjDSBL_EQUALITY | off.mjDSBL_FRICTIONLOSS
        model.opt.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
        model.geom_condim[:] = model.pair_dim[:] = 1

    def prepare(self, arms: tuple[str, ...], start: Sequence[float]) -> _Start:
        """Does ahead of time what `solve` would do first. It changes no result."""
        kinematics, last = self._kinematics, self._start
        chain = kinematics.chain_of(start)
        if last and last.problem.arms == arms:
            if chain == last.chain:
                return last
            problem, references, point = last.problem, last.world_from_references, self._answer
            if point and chain == kinematics.chain_of(point.qpos) and problem.is_in_range(point.joints):
                kinematics.place(start)  # the last answer went out as it was, so its poses are known
                self._start = _Start(chain, problem, references, point, self._slope(problem, point))
                return self._start
        problem = self._problems.get(arms) or self._problems.setdefault(arms, _Problem(kinematics, arms))
        joints = np.minimum(np.maximum([start[slot] for slot in problem.slots], problem.low), problem.high)
        point, self._answer = self._visit(problem, joints, start), None
        references = [kinematics.world_from_body(kinematics.reference_ids[arm]) for arm in arms]
        self._start = _Start(chain, problem, references, point, self._slope(problem, point))
        return self._start

    def solve(self, targets: Mapping[str, Pose], start: Sequence[float]) -> Solution:
        """Moves the arms in `targets`. Other joints, and any spare freedom, stay at `start`."""
        _, problem, references, first, slope = self.prepare(tuple(targets), start)
        goals = list(map(compose, references, targets.values()))
        best, errors = self._descend(problem, first, slope, goals, start)
        self._answer = best
        residuals = {}
        for arm in targets:
            x, y, z, roll, pitch, yaw, *errors = errors
            residuals[arm] = math.hypot(x, y, z), math.hypot(roll, pitch, yaw) / _ORIENTATION_WEIGHT_M_RAD
        # The first point may have been prepared while the grippers had other values.
        return Solution(problem.filled(start, best.joints) if best is first else best.qpos, residuals)

    def _descend(
        self, problem: _Problem, first: _Point, slope: _Slope, goals: list[Pose], start: Sequence[float]
    ) -> tuple[_Point, list[float]]:
        """Undamped steps reach a near target at once, but overshoot for one that is out of reach."""
        best, errors, setbacks = first, _errors(first, goals), 0.0
        best_cost = math.hypot(*errors) ** 2
        for _ in range(_MAX_ITERATIONS):
            gradient = np.array(errors).dot(slope.jacobian)
            if best is not first:
                gradient += _POSTURE_PULL * (best.joints - first.joints)
            is_easy = best_cost < _NEAR_M**2 and not setbacks
            step = _step(
                slope, slope.hessian if is_easy else problem.damped(slope, errors, setbacks), gradient
            )
            trial = self._visit(problem, best.joints + step, start)
            trial_errors, length_rad = _errors(trial, goals), math.hypot(*step.tolist())
            miss_m, is_clear = math.hypot(*trial_errors), trial.gap_m >= _TOO_CLOSE_M
            if is_clear and miss_m < _CLOSE_ENOUGH_M:
                return trial, trial_errors
            moved_rad = length_rad if best is first else math.dist(trial.joints, first.joints)
            cost = miss_m**2 + _POSTURE_PULL * moved_rad**2
            ran_into = not is_clear and trial.gap_m < best.gap_m - _SAME_GAP_M
            helps = cost < best_cost - _CLOSE_ENOUGH_M**2  # for less, an arm at full stretch would creep
            if not ran_into and (helps or best.gap_m < _TOO_CLOSE_M):
                gain_m = math.hypot(*errors) - miss_m
                little_left = gain_m < _CLOSE_ENOUGH_M if setbacks else length_rad < _SHORT_STEP_RAD
                if (is_clear and little_left) or length_rad < _SETTLED_RAD:
                    return trial, trial_errors
                best, errors, best_cost, setbacks = trial, trial_errors, cost, setbacks / 2
                slope = self._slope(problem, best)
            elif length_rad < _SETTLED_RAD:
                break
            else:
                setbacks = max(4 * setbacks, _FIRST_DAMPING)
                slope = self._warned(problem, slope, step) if ran_into else slope
        return best, errors

    def _visit(self, problem: _Problem, joints: Array, start: Sequence[float]) -> _Point:
        kinematics, qpos = self._kinematics, problem.filled(start, joints)
        kinematics.place(qpos)
        poses = [kinematics.world_from_body(body) for _, _, body in problem.blocks]
        return _Point(joints, qpos, poses, kinematics.smallest_gap_m() if self._avoid else math.inf)

    def _slope(self, problem: _Problem, point: _Point) -> _Slope:
        """Of the point that was visited last."""
        model, data = self._kinematics.model, self._kinematics.data
        mujoco.mj_comPos(model, data)
        for linear, angular, body in problem.blocks:
            mujoco.mj_jacBody(model, data, linear, angular, body)
        jacobian = problem.jacobian.take(problem.columns, 1) * problem.weights
        floor = np.maximum(problem.low - point.joints, problem.min_step)
        ceiling = np.minimum(problem.high - point.joints, problem.max_step)
        rows = problem.no_rows
        if point.gap_m < WATCH_DISTANCE_M:
            rows, gaps_m = self._gaps(problem)
            needed_m = KEEP_APART_M - gaps_m
            if point.gap_m < KEEP_APART_M:  # only a pair that is too close, and that can, has to back off
                for at, gap_m in enumerate(gaps_m.tolist()):
                    if gap_m < KEEP_APART_M and (gap_m >= _TOO_CLOSE_M or rows[at].dot(rows[at]) < 1e-8):
                        needed_m[at] = 0.0
            ceiling, floor = _with_rows(ceiling, floor, needed_m)
        return _Slope(jacobian, jacobian.T.dot(jacobian) + problem.pull, rows, ceiling, floor)

    def _warned(self, problem: _Problem, slope: _Slope, step: Array) -> _Slope:
        """Adds the pairs that `step` ran into. A capsule held off at one end can swing its other end in."""
        mujoco.mj_comPos(self._kinematics.model, self._kinematics.data)
        rows, gaps_m = self._gaps(problem)
        near = gaps_m < KEEP_APART_M
        rows, gaps_m = rows[near], gaps_m[near]
        needed_m = KEEP_APART_M - gaps_m + rows.dot(step)
        ceiling, floor = _with_rows(slope.ceiling, slope.floor, np.minimum(needed_m, 0.0))
        return _Slope(slope.jacobian, slope.hessian, np.concatenate((slope.rows, rows)), ceiling, floor)

    def _gaps(self, problem: _Problem) -> tuple[Array, Array]:
        """For each near pair at the last visit: how its gap changes with each joint, and the gap."""
        model, data = self._kinematics.model, self._kinematics.data
        self._kinematics.near_pairs()
        mujoco.mj_makeConstraint(model, data)
        return data.efc_J.reshape(-1, model.nv).take(problem.columns, 1), data.efc_pos


def _with_rows(ceiling: Array, floor: Array, needed_m: Array) -> tuple[Array, Array]:
    return np.concatenate((ceiling, [_NO_LIMIT] * len(needed_m))), np.concatenate((floor, needed_m))


def _errors(point: _Point, goals: list[Pose]) -> list[float]:
    """Six weighted numbers for each arm, from the goal, in the world frame."""
    errors: list[float] = []
    weight = _ORIENTATION_WEIGHT_M_RAD
    for (now_m, now), (goal_m, goal) in zip(point.poses, goals, strict=True):
        x, y, z = rotation_vector(goal, now)
        errors += (now_m[0] - goal_m[0], now_m[1] - goal_m[1], now_m[2] - goal_m[2])
        errors += (weight * x, weight * y, weight * z)
    return errors


def _step(slope: _Slope, hessian: Array, gradient: Array) -> Array:
    step: Array
    step, _, status, _ = daqp.solve(hessian, gradient, slope.rows, slope.ceiling, slope.floor)
    if status <= 0:  # the pairs that are too close cannot all back off, so settle for none coming closer
        step, _, status, _ = daqp.solve(
            hessian, gradient, slope.rows, slope.ceiling, np.minimum(slope.floor, 0)
        )
    return step if status > 0 else np.zeros(len(gradient))  # the caller sees the residual that is left
