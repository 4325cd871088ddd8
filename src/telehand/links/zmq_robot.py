"""The application's end of EVA-Client's ZMQ robot transport."""

import math
import time
from collections.abc import Collection, Iterator

import zmq

from telehand.config.schema import Transport
from telehand.errors import BadMessage
from telehand.links import sockets
from telehand.links.robot import Observation, Reading
from telehand.protocol.robot import Qpos, Target, decode_feedback, encode_action
from telehand.robots.description import Robot

# The transport has no acknowledgement, so a change of mode is said several times.
_REPEATS, _REPEAT_S = 5, 0.02


class ZmqRobot:
    trouble = warning = ""

    def __init__(
        self, quick: sockets.Context, bulk: sockets.Context, config: Transport, robot: Robot
    ) -> None:
        self._sizes = robot.sizes
        home = robot.split(robot.initial_qpos)
        self._stand_ins = {group: home[group] for group in config.disabled_groups}
        self._observations = sockets.open_socket(bulk, zmq.SUB, connect=config.sub_endpoint)
        # An action must never wait in a queue for a robot that comes back later.
        self._actions = sockets.open_socket(
            quick, zmq.PUB, connect=config.pub_endpoint, queue=16, linger_ms=200, only_while_connected=True
        )
        self._announcements: list[Target] = []
        self._measured: Qpos = ()
        self.socket: sockets.Socket | None = self._observations
        self.due_s = math.inf

    def receive(self, now_s: float) -> Iterator[Reading]:
        if now_s >= self.due_s:
            self._announce_once(now_s)
        for raw in sockets.drain(self._observations):
            try:
                feedback = decode_feedback(raw.buffer, self._sizes, self._stand_ins)
            except BadMessage as error:
                yield error
            else:
                self._measured = feedback.qpos
                yield Observation(feedback, raw)

    def publish(self, qpos: Qpos, hands: Collection[str], now_s: float) -> None:
        sockets.send(self._actions, encode_action(now_s, qpos))

    def announce(self, target: Target, now_s: float) -> None:
        self._announcements = [target] * _REPEATS
        self._announce_once(now_s)

    def close(self) -> None:
        while self._announcements:
            time.sleep(_REPEAT_S)
            self._announce_once(time.monotonic())

    def _announce_once(self, now_s: float) -> None:
        """Carries the measured pose, not zeros, in case a node mistakes the message for a command."""
        sockets.send(self._actions, encode_action(now_s, self._measured, self._announcements.pop()))
        self.due_s = now_s + _REPEAT_S if self._announcements else math.inf
