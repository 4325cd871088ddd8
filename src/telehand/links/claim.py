"""Keeps two programs on this machine from commanding one robot, which would then jerk between them."""

import hashlib
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from telehand.config.schema import Transport
from telehand.errors import UserError


@contextmanager
def claim_robot(transport: Transport) -> Iterator[None]:
    dds = transport.dds.resolved()
    robot = transport.pub_endpoint.replace("//localhost:", "//127.0.0.1:")
    if transport.type == "aurora":
        robot = " ".join(filter(None, (f"DDS domain {dds.domain}", dds.interface, dds.namespace)))
    with socket.socket(socket.AF_UNIX) as name:
        # An abstract name leaves no file, and is free again however its holder ends. Only Linux has them.
        if sys.platform == "linux":
            try:
                name.bind(f"\0telehand {hashlib.sha256(robot.encode()).hexdigest()}")
            except OSError:
                raise UserError(f"Another Telehand program drives the robot on {robot}. Stop it.") from None
        yield
