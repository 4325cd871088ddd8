"""The last check, fed directly with commands that nothing upstream would make."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from telehand.teleop.gate import MIN_GAP_M
from telehand.teleop.permission import Mode
from telehand.teleop.results import Hold
from tests.support.desk import LEFT, RIGHT, B, Desk, safety


def admit(desk, wanted):
    desk.advance()
    result = desk.teleop.gate.admit(wanted, desk.now_s)
    desk.measured = desk.measured if isinstance(result, Hold) else result
    return result


def test_nothing_passes_with_arm_off():
    desk = Desk()
    assert admit(desk, desk.measured).code == "disarmed"
    desk.press(B)
    assert admit(desk, desk.measured) == desk.robot.initial_qpos


@pytest.mark.parametrize("wanted", [[0.0] * 15, [0.0] * 17, [math.nan] * 16, [0.0] * 15 + [math.inf]])
def test_a_malformed_command_is_refused(wanted):
    assert admit(Desk().engage(), wanted).code == "bad_command"


@pytest.mark.parametrize("rate_hz", [10, 30, 90, 900])
def test_a_faster_loop_is_no_faster_robot(rate_hz):
    desk = Desk().engage()
    desk.period_s, start = 1 / rate_hz, desk.measured
    for _ in range(rate_hz // 2):
        admit(desk, (start[0] + 3, *start[1:]))
    assert desk.measured[0] - start[0] == pytest.approx(0.08 * min(rate_hz, 30) / 2)


def test_an_arms_step_is_scaled_whole_and_apart_from_the_other_arms():
    desk = Desk().engage()
    desk.period_s, start = 1 / 30, np.array(desk.measured)
    change = np.array([0.4, 0.2, -0.1, 0, 0, 0, 0, -1, 0.05, 0, 0, 0, 0, 0, 0, 0])
    expected = [0.08, 0.04, -0.02, 0, 0, 0, 0, -1, 0.05, 0, 0, 0, 0, 0, 0, 0]
    assert admit(desk, start + change) - start == pytest.approx(expected)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.floats(-1e6, 1e6), min_size=24, max_size=24), min_size=1, max_size=3))
def test_whatever_is_asked_the_limits_hold(wishes):
    desk = Desk("agibot_g2")
    desk.press(B)
    desk.grip("left")
    desk.period_s, home = 1 / 30, desk.measured
    for wanted in wishes:
        for _ in range(60):
            before = desk.measured
            admit(desk, wanted)
            now = desk.measured
            assert np.abs(np.subtract(desk.joints(LEFT), desk.joints(LEFT, before))).max() <= 0.08 + 1e-9
            assert all(low <= now[slot] <= high for slot, (low, high) in desk.kinematics.ranges_rad.items())
            assert all(-0.785 <= now[slot] <= 0 for slot in (7, 15))
            assert all(desk.joints(group) == desk.joints(group, home) for group in (RIGHT, "head", "body"))
            assert not desk.kinematics.pairs_within(now, MIN_GAP_M)


def test_a_joint_found_outside_its_range_may_only_come_in():
    desk = Desk()
    desk.measured = (-2.95, *desk.measured[1:])
    desk.run(0.05)
    desk.teleop.set_mode(Mode.HOMING, desk.now_s)
    assert admit(desk, (-3.5, *desk.measured[1:]))[0] == -2.95
    assert admit(desk, (-2.94, *desk.measured[1:]))[0] == -2.94


@pytest.mark.parametrize("avoid", [True, False])
def test_a_step_into_contact_is_refused(avoid):
    desk = Desk("arx_x5", safety(avoid_self_collision=avoid)).engage()
    wanted = list(desk.measured)
    wanted[0], wanted[7] = -1.2, 1.2
    results = [admit(desk, wanted) for _ in range(60)]
    assert isinstance(results[-1], Hold) == avoid
    assert bool(desk.kinematics.pairs_within(desk.measured, MIN_GAP_M)) != avoid


def test_a_robot_found_in_contact_may_hold_or_back_out():
    desk = Desk("arx_x5")
    start = list(desk.measured)
    start[0], start[7] = -0.75, 0.75
    desk.measured = tuple(start)
    assert desk.kinematics.pairs_within(start, 0.0)
    desk.run(0.05)
    desk.teleop.set_mode(Mode.HOMING, desk.now_s)
    assert admit(desk, start) == tuple(start)
    assert admit(desk, [-0.8, *start[1:]]).code == "self_collision"
    assert admit(desk, [-0.74, *start[1:]])[0] == -0.74
