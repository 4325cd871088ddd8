"""`Teleoperator` and `Listener` on sockets, with the test as the node and the owner of the clock."""

import json
import time
from types import SimpleNamespace

import pytest
import zmq

from telehand.api import Driver, Listener, Press, Teleoperator, UserError
from telehand.node.session import Session, Timing
from telehand.protocol import vr
from telehand.protocol.browser import decode_frame
from telehand.sim.headset import VirtualHeadset
from tests.support.desk import LEFT, RIGHT, A, B, Y, kinematics_of


class Node:
    """Over `inproc`, a message that has been sent has arrived."""

    def __init__(self, lab, monkeypatch):
        self.now_s, self.headset, self.session = 100.0, VirtualHeadset(), Session("one", Timing())
        lab.vr, lab.acks = "inproc://frames", "inproc://acks"
        self._out, self.acks = lab.socket(zmq.XPUB, bind=lab.vr), lab.socket(zmq.PULL, bind=lab.acks)
        shared = SimpleNamespace(socket=lab.context.socket, term=lambda: None)
        monkeypatch.setattr("telehand.api._resource.zmq", SimpleNamespace(Context=lambda: shared))
        for module in ("_feed", "_listener", "_teleoperator"):
            monkeypatch.setattr(f"telehand.api.{module}.time", SimpleNamespace(monotonic=lambda: self.now_s))

    def attach(self, client):
        self._out.recv()  # its subscription
        return client

    def send(self, *down, count=1):
        self.headset.down = set(down)
        for _ in range(count):
            self.now_s += 0.02
            frame = decode_frame(
                json.dumps(self.headset.next_frame() | {"client_time_ms": self.now_s * 1000})
            )
            relay = self.session.take_frame(frame, self.now_s)
            for message in (relay.frame, *self.session.due_events(self.now_s)):
                self._out.send(vr.encode(message))

    def press(self, button):
        for down in ((), (button,), ()):
            self.send(*down)


@pytest.fixture
def node(lab, monkeypatch):
    return Node(lab, monkeypatch)


@pytest.fixture
def listener(lab, node):
    return node.attach(lab.keep(Listener(lab.vr)))


@pytest.fixture
def operator(lab, node, monkeypatch):
    # The config takes only addresses that another process could reach.
    monkeypatch.setattr("telehand.config.rules.check_alone", lambda config: None)
    return node.attach(lab.keep(Teleoperator(lab.config(timeout_s=0.25))))


def test_a_listener_hears_each_press_once_and_answers_none(node, listener):
    assert (listener.presses(), listener.connected) == ((), False)
    node.press(Y)
    node.press(A)
    assert listener.presses() == (Press.INTERVENTION_TOGGLE, Press.RECORD_TOGGLE)
    node.send(count=30)  # the node repeats what nobody has answered
    assert (listener.presses(), listener.connected) == ((), True)
    assert not node.acks.poll(0)


def test_a_listener_drops_what_is_old(node, listener):
    node.send()
    listener.presses()
    node.press(Y)
    node.send(count=30)
    node.press(A)
    node.send(count=30)
    assert listener.presses() == (Press.RECORD_TOGGLE,)
    node.press(B)
    node.now_s += 1.5
    assert listener.presses() == ()


def test_presses_from_before_the_first_look_have_no_known_age(node, listener):
    node.press(Y)
    node.now_s += 60
    assert listener.presses() == ()


def test_a_press_from_while_the_program_was_loading_does_not_arm(node, operator):
    node.press(B)
    node.now_s += 60
    tick = operator.step(operator.home)
    assert (tick.driver, tick.command, tick.presses, tick.targets) == (Driver.NOBODY, None, (), {})
    assert "too late" in node.acks.recv_json()["message"]


def test_targets_and_commands_follow_an_authorized_hand(node, operator):
    joints = operator.home

    def run(*down, count, rise_m=0.0):
        nonlocal joints
        for _ in range(count):
            pose = node.headset.xr_from_grip["left"]
            x, y, z = pose.position_m
            node.headset.xr_from_grip["left"] = pose._replace(position_m=(x, y + rise_m / count, z))
            node.send(*down)
            tick = operator.step(joints)
            joints = tick.command or joints
        return tick

    assert run(count=2).hold == "ARM is off."
    run(B, count=2)
    assert run(count=1).presses == (Press.ARM_TOGGLE,)
    start = run(count=5, rise_m=0.05).targets
    assert not start[LEFT].active
    run("left.grip", count=55)
    run(count=20, rise_m=0.05)
    node.headset.triggers["left"] = 0.75
    tick = run(count=60)
    left, right = tick.targets[LEFT], tick.targets[RIGHT]
    assert (left.active, right.active, tick.hold, tick.connected) == (True, False, "", True)
    assert left.position_m - start[LEFT].position_m == pytest.approx([0, 0, 0.05], abs=0.003)
    assert left.grasp.tolist() == [0.25]
    assert tick.command[RIGHT].tolist() == operator.home[RIGHT].tolist()
    kinematics = kinematics_of("dual_franka")
    pose = kinematics.eef([*joints[LEFT], *joints[RIGHT]], kinematics.robot.arms[0])
    assert [*left.position_m, *left.quat_wxyz] == pytest.approx([*pose.position_m, *pose.quat_wxyz])

    frozen_s = node.now_s
    node.send(count=20)
    assert "feedback stale" in operator.step(joints, measured_s=frozen_s).hold
    for _ in range(4):  # feedback is back and settles, but no frame comes
        node.now_s += 0.15
        tick = operator.step(joints)
    assert (tick.command, tick.connected) == (None, False)
    assert "input frame stale" in tick.hold
    operator.arm_off()
    assert run(count=2).driver is Driver.NOBODY


def test_mistakes_are_named(lab, operator):
    with pytest.raises(ValueError, match=r"state\['left_arm'\] has shape \[7\], but needs \[8\]"):
        operator.step(operator.home | {LEFT: [0] * 7})
    with pytest.raises(ValueError, match="with_policy=True"):
        operator.step(operator.home, policy=operator.home)
    with pytest.raises(ValueError, match="monotonic"):
        operator.step(operator.home, measured_s=time.time())
    with pytest.raises(UserError, match="neither a file nor a preset"):
        Teleoperator(lab.folder / "missing.toml")
