"""The station's end of the line to the node and the console. It knows whether any page is watching."""

from collections.abc import Collection

import zmq

from telehand.links import sockets


class Viewers:
    def __init__(self, context: sockets.Context, queue: int) -> None:
        # What a viewer cannot take at once is dropped. A small buffer keeps a slow link from hiding a queue.
        self.socket = sockets.open_socket(context, zmq.XPUB, queue=queue, only_while_connected=True)
        self.socket.xpub_verbose, self.socket.sndbuf = True, 128 * 1024
        self._endpoints: set[str] = set()
        self.watched: set[bytes] = set()

    def show_to(self, endpoints: Collection[str]) -> None:
        wanted = set(filter(None, endpoints))
        for endpoint in self._endpoints - wanted:
            self.socket.disconnect(endpoint)
        for endpoint in wanted - self._endpoints:
            self.socket.connect(endpoint)
        self._endpoints = wanted

    def newly_asked(self) -> set[bytes]:
        """Brings `watched` up to date, and returns the topics that somebody has just asked for."""
        asked = set()
        for message in sockets.drain(self.socket):
            joins, topic = message.bytes[:1] == b"\1", message.bytes[1:]
            if joins:
                asked.add(topic)
            (self.watched.add if joins else self.watched.discard)(topic)
        return asked

    def send(self, *parts: bytes) -> None:
        self.socket.send_multipart(parts, zmq.DONTWAIT, copy=False)
