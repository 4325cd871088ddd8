"""Control's end of the line to its recorder.

Control passes observations on, uncopied, so that a robot on another host sends its pictures only once.
"""

import secrets
from collections import deque
from collections.abc import Iterator

import zmq

from telehand.links import sockets
from telehand.protocol import takes

QUEUE = 512  # about two seconds of observations and actions


class RecorderLink:
    def __init__(self, context: sockets.Context, endpoint: str) -> None:
        self.socket = sockets.open_socket(context, zmq.PAIR, connect=endpoint, queue=QUEUE, linger_ms=2000)
        self._commands: deque[bytes] = deque()
        self._hello, self._recorder_id = takes.Hello(secrets.randbits(62)), 0
        self._cancels: deque[bytes] = deque(maxlen=16)
        self.command(self._hello)

    def command(self, message: takes.Command) -> None:
        """A command waits for room. Samples do not: a recorder that falls behind loses some."""
        self._commands.append(takes.encode(message))
        if isinstance(message, takes.Cancel):
            self._cancels.append(self._commands[-1])
        self.flush()

    def sample(self, message: takes.Sample, raw: zmq.Frame | None = None) -> None:
        if self._commands:
            return
        if raw is None:
            sockets.send(self.socket, takes.encode(message))
        elif sockets.send(self.socket, takes.encode(message), more=True):
            self.socket.send(raw, copy=False)  # once the first part is in, the rest always fits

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
