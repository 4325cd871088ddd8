"""Control's end of the line to its recorder.

Control passes observations on, uncopied, so that a robot on another host sends its pictures only once.
"""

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

    def command(self, message: takes.Command) -> None:
        """A command waits for room. Samples do not: a recorder that falls behind loses some."""
        self._commands.append(takes.encode(message))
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
        return (takes.decode_from_recorder(raw.buffer) for raw in sockets.drain(self.socket))
