"""The rules for writing to a hand, with time as an argument."""

import numpy as np
import pytest

from telehand.config.hands import HandsConfig, LeftHandConfig, SeverityConfig
from telehand.hands import FDH12, HandIdentity, Severity
from telehand.hands.connection import Connection
from telehand.hands.driver import Reading

ENTRY = np.full((4, 32), 0.25)
PVC = np.array([FDH12.closed_rad, [1.0] * 12, [2.0] * 12])
PADS = np.ones((6, 96), np.uint8)


def connected(kind="FDH-12L", **settings):
    connection = Connection("left", HandsConfig(**settings))
    connection.on_connect(HandIdentity("fdhv2", kind), Reading(PVC, PADS), 0.0)
    return connection


def errors(connection, now_s):
    return [(error.code, error.severity) for error in connection.snapshot(now_s).errors]


def test_nothing_is_written_before_a_command_and_the_command_then_stays():
    connection = connected()
    assert connection.target(0.0) is None
    assert connection.on_command(ENTRY, 0.0) is None
    for tick in range(1000):
        connection.on_reading(Reading(PVC), tick / 100)
        assert connection.target(tick / 100)[0].tolist() == [0.25] * 12


def test_a_short_silence_pauses_writing_and_keeps_the_command():
    connection = connected()
    connection.on_silence(0.1)
    connection.on_command(ENTRY, 0.2)
    connection.on_silence(0.24)
    assert (connection.target(0.24), connection.is_connected, errors(connection, 0.24)) == (None, True, [])
    connection.on_reading(Reading(PVC), 0.25)
    assert connection.target(0.25) is not None


def test_a_lost_hand_keeps_its_slots_and_comes_back_without_a_command():
    connection = connected()
    connection.on_command(ENTRY, 0.0)
    connection.on_silence(0.26)
    snapshot = connection.snapshot(0.26)
    assert not connection.is_connected
    assert snapshot.pvc.tolist() == [FDH12.closed_rad.tolist(), [0] * 12, [0] * 12]
    assert (snapshot.identity.name, snapshot.pads) == ("fdhv2", None)
    assert errors(connection, 0.26) == [(1, Severity.FAULT)]
    assert "not connected" in connection.on_command(ENTRY, 1.0)
    connection.on_connect(snapshot.identity, Reading(PVC), 2.0)
    assert (connection.target(2.0), errors(connection, 2.0)) == (None, [])


@pytest.mark.parametrize(("gap_s", "lost"), [(0.25, False), (0.26, True)])
def test_a_driver_that_hangs_counts_as_a_loss(gap_s, lost):
    connection = connected()
    connection.on_command(ENTRY, 0.0)
    assert (connection.target(gap_s) is None, bool(errors(connection, gap_s))) == (lost, lost)
    assert (connection.on_command(ENTRY, gap_s) is not None) == lost
    connection.on_reading(Reading(PVC), gap_s)
    assert (connection.target(gap_s) is None) == lost


@pytest.mark.parametrize(("model", "slots"), [("auto", 0), ("fdh6", 6), ("fdh12", 12), ("none", 0)])
def test_a_hand_never_seen_has_its_configured_slots(model, slots):
    connection = Connection("left", HandsConfig(left=LeftHandConfig(model=model)))
    assert connection.snapshot(9.0).pvc.shape == (3, slots)
    assert errors(connection, 9.0) == ([] if model == "none" else [(2, Severity.FAULT)])


def test_missed_touch_is_bridged_briefly():
    connection = connected()
    connection.on_reading(Reading(PVC), 0.09)
    assert connection.snapshot(0.09).pads is PADS
    assert connection.snapshot(0.11).pads is None


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (SeverityConfig(), [(0x201, 3), (0x402, 3)]),
        (SeverityConfig(status=(0x402,), warning=(0x201,)), [(0x101, 3), (0x201, 2)]),
    ],
)
def test_status_codes_are_left_out_and_unlisted_ones_are_faults(table, expected):
    connection = connected(severity=table)
    connection.on_reading(Reading(PVC, codes=(0x101, 0x201, 0x402)), 0.0)
    assert errors(connection, 0.0) == expected


@pytest.mark.parametrize(
    ("kind", "allowed", "expected", "driven"),
    [
        ("FDH-12L", False, [], True),
        ("FDH-12X", False, [], True),
        ("FDH-12R", False, [(3, Severity.FAULT)], False),
        ("FDH-12R", True, [(3, Severity.WARNING)], True),
    ],
)
def test_the_other_sides_hand_is_reported_and_held(kind, allowed, expected, driven):
    connection = connected(kind, left=LeftHandConfig(drive_wrong_side=allowed))
    connection.on_command(ENTRY, 0.0)
    assert (errors(connection, 0.0), connection.target(0.0) is not None) == (expected, driven)


def test_normalized_units_apply_to_the_state_too():
    assert connected(position_units="normalized").snapshot(0.0).pvc[:, 0].tolist() == [1, 1, 2]
