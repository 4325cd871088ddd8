"""Browser frame to robot action: Telehand beside two bare relays on the same kinds of socket.

    .venv/bin/python benchmarks/latency.py [--config dual_franka] [--rounds 20]

This process plays both the headset and the robot, so one clock times the whole way. Both hands move and
turn all the time, and the robot's feedback lags its commands, so IK has real work on every frame. Each
frame carries its number in the trigger's travel, which comes out again as the gripper's value.
"""

import argparse
import json
import math
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import zmq

from telehand import geometry as g
from telehand.protocol.robot import decode_action, encode_observation
from telehand.robots.description import read_robot
from telehand.sim.headset import VirtualHeadset

FRAME_HZ, FEEDBACK_HZ, SERVO_LAG_S = 90, 100, 0.04
BLOCK_S = 1.0
TAGS = 500


class Rig:
    """One system under test, with a headset at one end and a robot at the other."""

    def __init__(self, context: zmq.Context, robot: str) -> None:
        self.ports = dict(zip(("page", "vr", "ack", "state", "action"), free_ports(5), strict=True))
        self.robot, self.headset = read_robot(robot), VirtualHeadset()
        self.rest = dict(self.headset.xr_from_grip)
        self.measured = np.array(self.robot.initial_qpos)
        self.command = self.measured.copy()
        self.state, self.actions = context.socket(zmq.PUB), context.socket(zmq.SUB)
        self.state.bind(self.endpoint("state"))
        self.actions.subscribe(b"")
        self.actions.bind(self.endpoint("action"))
        self.moves = 0

    def endpoint(self, name: str) -> str:
        return f"tcp://127.0.0.1:{self.ports[name]}"

    def connect(self) -> None:
        """A WebSocket by hand: a library's own time would count for both, and flatter the ratio."""
        deadline_s = time.monotonic() + 60
        while (link := socket.socket()).connect_ex(("127.0.0.1", self.ports["page"])):
            link.close()
            if time.monotonic() > deadline_s:
                sys.exit("The system under test did not start.")
            time.sleep(0.1)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.sendall(
            b"GET /ws?token=bench HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
            b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert b" 101 " in link.recv(4096)
        self.link = link

    def move(self) -> None:
        self.moves += 1
        phase = math.pi * self.moves / FRAME_HZ
        for hand, (position_m, _) in self.rest.items():
            offset_m = (0.05 * math.sin(phase), 0.06 * math.sin(1.3 * phase), 0.03 * (1 - math.cos(phase)))
            turn = g.quat_from_rotation_vector((0.2 * math.sin(phase), 0.2 * math.sin(0.7 * phase), 0.0))
            self.headset.xr_from_grip[hand] = g.Pose(g.add(position_m, offset_m), turn)
        self.headset.triggers["left"] = 0.25 + (self.moves % TAGS) / 1000

    def run(self, seconds: float, each_frame: Callable[[], None] = lambda: None) -> list[float]:
        """Returns the delay of each frame that came out as an action of its own."""
        frame_s = state_s = time.monotonic()
        frames, waiting, delays_s = round(seconds * FRAME_HZ), {}, []
        end_s = frame_s + seconds + 0.02
        while (now_s := time.monotonic()) < end_s or frames:
            if now_s >= state_s:
                state_s += 1 / FEEDBACK_HZ
                self.measured += (self.command - self.measured) / (1 + SERVO_LAG_S * FEEDBACK_HZ)
                self.state.send(encode_observation(now_s, self.robot.split(tuple(self.measured)), {}))
            if frames and now_s >= frame_s:
                frames, frame_s = frames - 1, frame_s + 1 / FRAME_HZ
                each_frame()
                text = json.dumps(self.headset.next_frame()).encode()
                message = struct.pack("!BBHI", 0x81, 0xFE, len(text), 0) + text
                waiting[round(self.headset.triggers["left"] * 1000)] = time.perf_counter()
                self.link.sendall(message)
            wait_s = min(state_s, frame_s if frames else end_s) - time.monotonic()
            if self.actions.poll(max(math.ceil(wait_s * 1000), 0)):
                arrived_s = time.perf_counter()
                if (sent_s := waiting.pop(self.read_tag(self.actions.recv()), None)) is not None:
                    delays_s.append(arrived_s - sent_s)
        return delays_s

    def read_tag(self, message: bytes) -> int:
        if message.startswith(b"{"):  # the relays hand the frame on as it is
            return round(json.loads(message)["controllers"]["left"]["buttons"][0]["value"] * 1000)
        action, robot = decode_action(message, len(self.command)), self.robot
        self.command = np.array(action.qpos)
        travel = action.qpos[robot.gripper_slots["left_arm"]] - robot.gripper_open
        return round(travel / (robot.gripper_close - robot.gripper_open) * 1000)

    def wake(self) -> None:
        """After standing idle through the other's turn, in which a robot would have reached its command."""
        while self.actions.poll(0):
            self.read_tag(self.actions.recv())
        self.measured = self.command.copy()
        self.run(0.1, self.move)

    def engage(self) -> None:
        self.run(4.0)
        for buttons, seconds in (
            (["right.secondary"], 0.1),
            ([], 0.3),
            (["left.grip", "right.grip"], 1.2),
            ([], 0.1),
        ):
            self.headset.down = set(buttons)
            self.run(seconds)

    def check_both_arms_follow(self) -> None:
        before = self.command
        self.run(0.5, self.move)
        for arm in self.robot.arms:
            if np.abs(self.command - before)[self.robot.joint_slots[arm.name]].max() < 0.01:
                sys.exit(
                    f"{arm.name} is not following, so IK was not being measured. Run it again when idle."
                )


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def running(*arguments: object) -> Iterator[None]:
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL) as child:
        try:
            yield
        finally:
            child.terminate()


def start(stack: ExitStack, ours: Rig, floor: Rig, config: str) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "bench.toml").write_text(
        f'_base_ = "{config}"\n'
        f'transport.sub_endpoint = "{ours.endpoint("state")}"\n'
        f'transport.pub_endpoint = "{ours.endpoint("action")}"\n'
        f'collection.teleop.client.endpoint = "{ours.endpoint("vr")}"\n'
        f'collection.teleop.client.ack_endpoint = "{ours.endpoint("ack")}"\n'
    )
    flags = ["--config", folder / "bench.toml", "--dataset", folder / "data", "--port", ours.ports["page"]]
    stack.enter_context(running("-m", "telehand", "collect", "--with-node", "--token", "bench", *flags))
    relays = Path(__file__).with_name("relays.py")
    stack.enter_context(running(relays, "websocket", floor.ports["page"], floor.endpoint("vr")))
    stack.enter_context(running(relays, "zmq", floor.endpoint("vr"), floor.endpoint("action")))


def frames_lost_in_node(context: zmq.Context, rig: Rig, seconds: float) -> tuple[int, int]:
    """Counted apart from the timing, since one more subscriber is more work for the node."""
    tap = context.socket(zmq.SUB)
    tap.rcvhwm = 0
    tap.subscribe(b"")
    tap.connect(rig.endpoint("vr"))
    rig.run(0.5, rig.move)
    first = rig.headset.seq + 1
    rig.run(seconds, rig.move)
    missing = set(range(first, rig.headset.seq + 1))
    while missing and tap.poll(200):
        missing.discard(tap.recv_json().get("seq"))
    return len(missing), rig.headset.seq + 1 - first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--config", default="dual_franka", help="a preset with grippers")
    parser.add_argument("--rounds", type=int, default=20, help=f"each gives both systems {BLOCK_S:g} s")
    options = parser.parse_args()
    context = zmq.Context()
    rigs = {"two bare relays": Rig(context, options.config), "Telehand": Rig(context, options.config)}
    floor, ours = rigs.values()
    delays_s: dict[str, list[float]] = {name: [] for name in rigs}
    with ExitStack() as stack:
        stack.callback(context.destroy, 0)
        start(stack, ours, floor, options.config)
        for rig in rigs.values():
            rig.connect()
        floor.run(1.0, floor.move)
        ours.engage()
        for _ in range(options.rounds):
            for name, rig in rigs.items():
                rig.wake()
                delays_s[name] += rig.run(BLOCK_S, rig.move)
        ours.check_both_arms_follow()
        lost, counted = frames_lost_in_node(context, ours, options.rounds / 2)

    frames = round(options.rounds * BLOCK_S * FRAME_HZ)
    figures_ms = {name: np.quantile(values, [0.5, 0.99]) * 1000 for name, values in delays_s.items()}
    print(f"{options.config}, {frames} frames each at {FRAME_HZ} Hz")
    for name, (median_ms, p99_ms) in figures_ms.items():
        print(
            f"  {name:<16} median {median_ms:.2f} ms   p99 {p99_ms:.2f} ms   answered {len(delays_s[name])}"
        )
    median, p99 = figures_ms["Telehand"] / figures_ms["two bare relays"]
    print(f"  {'ratio':<16} median {median:.2f}      p99 {p99:.2f}")
    print(f"  lost in the node: {lost} of {counted}")


if __name__ == "__main__":
    main()
