"""The application's end of the ZMQ robot transport."""

from collections import deque
from collections.abc import Iterator

import zmq

from telehand.config.schema import Transport
from telehand.errors import BadMessage
from telehand.links import sockets
from telehand.protocol.robot import Feedback, Qpos, Target, decode_feedback, encode_action
from telehand.robots.description import Robot

# The transport has no acknowledgement, so a change of mode is said several times.
_REPEATS, _REPEAT_S = 5, 0.02


class RobotLink:
    def __init__(
        self,
        quick: zmq.Context[sockets.Socket],
        bulk: zmq.Context[sockets.Socket],
        config: Transport,
        robot: Robot,
    ) -> None:
        self._sizes = robot.sizes
        home = robot.split(robot.initial_qpos)
        self._stand_ins = {group: home[group] for group in config.disabled_groups}
        self.observations = sockets.open_socket(bulk, zmq.SUB, connect=config.sub_endpoint)
        # An action must never wait in a queue for a robot that comes back later.
        self._actions = sockets.open_socket(
            quick, zmq.PUB, connect=config.pub_endpoint, queue=16, linger_ms=200, only_while_connected=True
        )
        self._announcements: deque[Target] = deque()
        self.announce_due_s = 0.0

    @property
    def announcing(self) -> bool:
        return bool(self._announcements)

    def receive(self) -> Iterator[tuple[Feedback | BadMessage, zmq.Frame]]:
        for raw in sockets.drain(self.observations):
            try:
                yield decode_feedback(raw.buffer, self._sizes, self._stand_ins), raw
            except BadMessage as error:
                yield error, raw

    def publish(self, qpos: Qpos, now_s: float) -> None:
        sockets.send(self._actions, encode_action(now_s, qpos))

    def announce(self, target: Target) -> None:
        self._announcements = deque([target] * _REPEATS)
        self.announce_due_s = 0.0

    def send_announcement(self, measured: Qpos, now_s: float) -> None:
        """Carries the measured pose, not zeros, in case a node mistakes the message for a command."""
        if self._announcements and now_s >= self.announce_due_s:
            sockets.send(self._actions, encode_action(now_s, measured, self._announcements.popleft()))
            self.announce_due_s = now_s + _REPEAT_S
