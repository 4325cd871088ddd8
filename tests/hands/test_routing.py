import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telehand.hands import FDH6, FDH12
from telehand.hands.lateness import LateCommands
from telehand.hands.pacing import Throttle, next_tick_s
from telehand.hands.routing import fit, route
from tests.hands.rig import command_bytes

LEFT, RIGHT = b"left_end_effector", b"right_end_effector"


def first_positions(*payloads):
    return {side: entry[0, 0] for side, entry in route(payloads).entries.items()}


def test_entries_go_by_name_and_not_by_place():
    assert first_positions(command_bytes((RIGHT, [1]), (LEFT, [2]))) == {"right": 1, "left": 2}


def test_a_command_for_one_hand_is_no_refusal():
    routed = route([command_bytes((b"", [9]), (LEFT, [1]))])
    assert (list(routed.entries), routed.refusals) == (["left"], {})


def test_what_follows_the_terminator_does_not_count():
    assert first_positions(command_bytes((LEFT + b"\0\xffr", [1]))) == {"left": 1}


@pytest.mark.parametrize(
    "name",
    [b"left", LEFT.upper(), LEFT + b" ", b" " + LEFT, LEFT.ljust(64, b"x"), LEFT + b"\xff", b"\x1b[2J\xc3"],
)
def test_any_other_name_is_ignored(name):
    routed = route([command_bytes((name, [1]), (RIGHT, [2]))])
    assert list(routed.entries) == ["right"]
    assert "left_end_effector and right_end_effector" in routed.refusals["group"]
    assert routed.refusals["group"].isprintable()


@pytest.mark.parametrize("row", ["position", "velocity", "acceleration", "effort"])
@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e39, 1e38])
def test_an_entry_that_would_not_be_finite_in_the_sdk_is_dropped_alone(row, value):
    routed = route([command_bytes((LEFT, [1], {row: [0, value]}), (RIGHT, [2]))])
    assert set(routed.entries) == ({"left", "right"} if value == 1e38 else {"right"})


def test_the_newest_good_entry_wins_for_each_hand():
    payloads = [command_bytes((RIGHT, [1])), command_bytes((LEFT, [2]), (LEFT, [3]))]
    payloads += [command_bytes((LEFT, [math.nan])), command_bytes((LEFT, [4]))[:-4]]
    assert first_positions(*payloads) == {"right": 1, "left": 3}


@pytest.mark.parametrize("model", [FDH6, FDH12], ids=lambda model: model.label)
@given(
    positions=st.lists(st.floats(-3e38, 3e38) | st.floats(-1, 2), min_size=32, max_size=32),
    unit=st.booleans(),
)
def test_positions_end_up_in_range(model, positions, unit):
    pvc, _ = fit(np.array([positions] * 4), model, normalized=unit)
    assert pvc.shape == (3, model.joints)
    assert np.all((model.open_rad <= pvc[0]) & (pvc[0] <= model.closed_rad))


@pytest.mark.parametrize(
    ("wanted", "sent"), [(-5, -0.04), (-0.04, -0.04), (0.1, 0.1), (0.26, 0.26), (0.5, 0.26)]
)
def test_only_a_position_out_of_range_is_changed_and_reported(wanted, sent):
    entry = np.array([[0.5] * 32, [2] * 32, [3] * 32, [4] * 32])
    entry[0, 2] = wanted
    pvc, warning = fit(entry, FDH12, normalized=False)
    assert pvc.tolist() == [[0.5, 0.5, sent, *[0.5] * 9], [2] * 12, [4] * 12]
    expected = f"clamped index_metacarpal from {wanted} to its range of -0.04 to 0.26 rad"
    assert warning == (None if wanted == sent else expected)


@pytest.mark.parametrize(("closure", "sent"), [(-1, 0.17), (0, 0.17), (0.5, 0.975), (1, 1.78), (1.5, 1.78)])
def test_normalized_positions_run_from_open_to_closed(closure, sent):
    pvc, warning = fit(np.full((4, 32), float(closure)), FDH6, normalized=True)
    assert pvc[0, 0] == pytest.approx(sent)
    assert (warning is None) == (0 <= closure <= 1)


@given(st.lists(st.floats(0.0001, 0.0099), min_size=100, max_size=100))
def test_the_cycle_does_not_drift_whatever_the_work_takes(work_s):
    tick_s = 5000.0
    for spent_s in work_s:
        tick_s = next_tick_s(tick_s + spent_s)
    assert tick_s == pytest.approx(5001.0, abs=1e-6)


def test_missed_ticks_are_not_made_up():
    assert next_tick_s(7.5031, phase_s=0.005) == pytest.approx(7.505)


def test_the_throttle_counts_what_it_holds_back():
    throttle = Throttle(5)
    lines = [
        throttle.admit(kind, kind, now_s) for kind, now_s in zip("aabaa", [0, 1, 2, 4.9, 5], strict=True)
    ]
    assert lines == ["a", None, "b", None, "a (2 more like it since the last line)"]


def lateness(*times_s):
    late = LateCommands()
    return [late.is_late(1, sent_s, now_s) for sent_s, now_s in times_s]


@pytest.mark.parametrize("clock_s", [7.0, 1.8e9])
@pytest.mark.parametrize("delay_s", [0.0, 0.4, 0.6, 30.0])
def test_a_command_is_late_by_its_writers_own_clock(clock_s, delay_s):
    times_s = [(clock_s, 100), (clock_s + 1, 101 + delay_s), (clock_s + 50, 150)]
    assert lateness(*times_s) == [False, delay_s > 0.5, False]


def test_a_backlog_is_refused_up_to_its_fresh_end():
    backlog = [(1 + step / 100, 105 + step / 10_000) for step in range(1, 500)]
    refused = lateness((1, 100), *backlog)[1:]
    assert (all(refused[:440]), any(refused[470:])) == (True, False)


def test_a_clock_that_was_set_back_costs_half_a_second():
    stream = [(500 + step / 10, 101 + step / 10) for step in range(8)]
    assert lateness((1000, 100), *stream) == [False] + [True] * 5 + [False] * 3
    assert lateness((0, 100), (0, 200)) == [False, False]


def test_writers_are_judged_apart_and_forgotten_when_they_leave():
    late = LateCommands()
    assert [late.is_late(1, 1000, 100), late.is_late(2, 5, 100)] == [False, False]
    late.keep_only([2])
    assert (late.knows(1), late.knows(2)) == (False, True)


def test_each_kind_of_refusal_is_told_and_spoils_no_later_message():
    routed = route([b"junk", command_bytes((LEFT, [math.nan])), command_bytes((RIGHT, [2]))])
    assert (list(routed.entries), list(routed.refusals)) == (["right"], ["payload", "left"])


def test_the_largest_float32_still_passes():
    assert first_positions(command_bytes((LEFT, [float(np.finfo(np.float32).max)])))


@pytest.mark.parametrize(
    ("closures", "warning"),
    [
        ([0, 2, 0, -1], "clamped middle_proximal from 2 to its range of 0 to 1, and 1 more"),
        ([0, 0, 0, 1 + 0.5e-6], None),
        ([0, 0, 0, 1 + 1e-6], "clamped pinky_proximal from 1 to its range of 0 to 1"),
    ],
)
def test_the_warning_names_the_first_joint_and_forgives_rounding(closures, warning):
    entry = np.zeros((4, 32))
    entry[0, :4] = closures
    assert fit(entry, FDH6, normalized=True)[1] == warning
