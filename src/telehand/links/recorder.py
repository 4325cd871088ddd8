"""Control's end of the line to its recorder.

Control passes observations on, uncopied, so that a robot on another host sends its pictures only once.
"""

import math
import secrets
from collections import deque
from collections.abc import Iterator

import zmq

from telehand.links import sockets
from telehand.protocol import takes

QUEUE = 512  # about two seconds of observations and actions
_LOST_END_S = 0.5  # of a take, beyond which it counts as interrupted


class RecorderLink:
    def __init__(self, context: sockets.Context, endpoint: str) -> None:
        self.socket = sockets.open_socket(context, zmq.PAIR, connect=endpoint, queue=QUEUE, linger_ms=2000)
        self._commands: deque[bytes] = deque()
        self._hello, self._recorder_id = takes.Hello(secrets.randbits(62)), 0
        self._cancels: deque[bytes] = deque(maxlen=16)
        self._passed_s = self._observed_s = 0.0  # the last observation that went out, and the last of all
        self.command(self._hello)

    def command(self, message: takes.Command) -> None:
        """A command waits for room. Samples do not: a recorder that falls behind loses some."""
        if isinstance(message, takes.Stop) and self._observed_s - self._passed_s > _LOST_END_S:
            # The recorder sees a gap in the middle of a take for itself, but not one at its end.
            lost = takes.Span(
                "interrupted", "the recorder fell behind and missed the end", math.inf, math.inf
            )
            self._commands.append(takes.encode(lost))
        self._commands.append(takes.encode(message))
        if isinstance(message, takes.Cancel):
            self._cancels.append(self._commands[-1])
        self.flush()

    def sample(self, message: takes.Sample, raw: zmq.Frame | None = None) -> None:
        passed = not self._commands and sockets.send(self.socket, takes.encode(message), more=raw is not None)
        if passed and raw is not None:
            self.socket.send(raw, copy=False)  # once the first part is in, the rest always fits
        if isinstance(message, takes.Observed):
            self._observed_s = message.robot_time_s
            self._passed_s = message.robot_time_s if passed else self._passed_s

    def flush(self) -> None:
        while self._commands and sockets.send(self.socket, self._commands[0]):
            self._commands.popleft()

    def receive(self) -> Iterator[takes.FromRecorder]:
        for raw in sockets.drain(self.socket):
            report = takes.decode_from_recorder(raw.buffer)
            if isinstance(report, takes.Progress) and report.recorder_id != self._recorder_id:
                # The last recorder may have missed a cancel, and this one would then recover the take.
                self._recorder_id = report.recorder_id
                self._commands += (takes.encode(self._hello), *self._cancels)
                self.flush()
            yield report
