"""Who drives, between the operator and a policy, on a clock that the test owns."""

import pytest

from telehand.api import Driver, Press
from telehand.api._handover import Handover
from tests.support.desk import LEFT, RIGHT, A, B, Desk, X, Y


class PolicyDesk(Desk):
    """Its policy always wants the left arm's last joint a radian further."""

    def __init__(self, with_policy=True):
        self.action = None
        super().__init__()
        self.station = Handover(self.config, self.kinematics, with_policy)
        self.teleop, home = self.station.teleop, self.robot.initial_qpos
        self.action = (*home[:6], home[6] + 1, *home[7:])
        self.run(0.05)

    def advance(self):
        if isinstance(self.station, Handover):
            self.station.offer(self.action)
        super().advance()

    def is_still(self):
        before = self.measured
        self.run(0.2)
        return self.measured == before

    def presses_in_a_stall(self, *buttons):
        """What the node publishes while the program is away."""
        messages = []
        for down in (each for button in buttons for each in ({button}, set())):
            self.headset.down, self.now_s = down, self.now_s + self.period_s
            messages += self.through_node(self.browser_frame())
        return messages


@pytest.fixture
def desk():
    return PolicyDesk()


@pytest.fixture
def driven(desk):
    desk.press(B)
    desk.press(Y)
    assert desk.station.driver is Driver.POLICY
    return desk


def test_the_policy_needs_arm_and_then_y(desk):
    desk.press(Y)
    assert "ARM is off" in desk.acks[-1].message
    assert desk.sent == []
    desk.press(B)
    assert desk.station.driver is Driver.OPERATOR
    assert desk.is_still()
    desk.press(Y)
    desk.run(1)
    assert desk.measured == pytest.approx(desk.action)
    assert desk.station.presses == [Press.ARM_TOGGLE, Press.INTERVENTION_TOGGLE]


def test_the_gate_limits_the_policy(driven):
    driven.action = (*driven.action[:6], 50, 7, *driven.action[8:])
    driven.run(2)
    steps = [after[6] - before[6] for before, after in zip(driven.sent, driven.sent[1:], strict=False)]
    assert max(steps) == pytest.approx(0.08 * 30 / 90)
    assert driven.measured[6:8] == pytest.approx((driven.kinematics.ranges_rad[6][1], 1))


def test_an_action_is_used_once(driven):
    driven.action = None
    assert driven.is_still()
    assert (driven.hold.code, driven.station.driver) == ("no_action", Driver.POLICY)


def test_taking_over_needs_a_fresh_grip_and_starts_where_the_policy_was(driven):
    driven.grip("left")
    driven.press(Y)
    left_at = driven.measured
    driven.glide("left", (0, 0, 0.05))
    assert (driven.station.driver, driven.measured) == (Driver.OPERATOR, left_at)
    driven.grip("left")
    driven.glide("left", (0, 0, 0.05))
    driven.run(1)
    assert driven.moved_m(LEFT, left_at) == pytest.approx(0.05, abs=0.005)
    assert driven.moved_m(RIGHT, left_at) == 0
    driven.press(Y)
    driven.run(1)
    assert driven.measured == pytest.approx(driven.action)


def test_b_stops_the_policy_as_it_goes_down(driven):
    driven.headset.down = {B}
    driven.step()
    assert driven.is_still()
    driven.press(B)
    assert driven.station.driver is Driver.NOBODY


@pytest.mark.parametrize("trouble", ["no frames", "reconnect", "no feedback", "not following", "hold key"])
def test_an_interrupted_policy_does_not_resume(driven, trouble):
    if trouble == "reconnect":
        driven.reconnect()
    elif trouble == "not following":
        driven.measured, driven.robot_follows = (driven.measured[0] + 1.2, *driven.measured[1:]), False
    elif trouble == "hold key":
        driven.session.take_key("hold", driven.now_s)
    driven.robot_talks = trouble != "no feedback"
    driven.run(0.3, frames=trouble != "no frames")
    driven.robot_talks, count = True, len(driven.sent)
    driven.run(0.2)
    driven.press(Y)
    assert (driven.station.driver, len(driven.sent)) == (Driver.NOBODY, count)
    assert trouble == "hold key" or "The policy stopped" in driven.told


def test_a_late_y_takes_over_but_never_hands_back(driven):
    for _ in range(2):
        late = driven.presses_in_a_stall(Y)
        driven.now_s += 1
        driven.deliver(*late)
        driven.run(0.1)
        assert driven.station.driver is Driver.OPERATOR
    assert "too late" in driven.acks[-1].message


def test_two_ys_in_one_stall_take_over(driven):
    driven.deliver(*driven.presses_in_a_stall(Y, Y))
    assert driven.station.driver is Driver.OPERATOR


def test_without_a_policy_y_and_a_are_the_programs_own_and_x_homes():
    desk = PolicyDesk(with_policy=False)
    desk.measured = desk.action
    desk.press(X)
    assert desk.station.driver is Driver.HOMING
    desk.run(3)
    assert desk.measured == desk.robot.initial_qpos
    for button in (B, Y, A):
        desk.press(button)
    assert desk.station.presses == ["home", "arm_toggle", "intervention_toggle", "record_toggle"]
    assert desk.station.driver is Driver.OPERATOR
    assert desk.is_still()
