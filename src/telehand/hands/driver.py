"""What the bridge needs from a hand, real or simulated."""

from dataclasses import dataclass
from typing import Protocol

from telehand.protocol.hand_models import Floats, HandIdentity, Pads


class HandSilent(Exception):
    """The hand did not answer. The message names the likely cause and what to check."""


@dataclass(frozen=True, eq=False)
class Reading:
    pvc: Floats  # 3 x joints: position in rad, velocity in rad/s, current
    pads: Pads | None = None  # PADS_SHAPE, or None if there is no new sample
    codes: tuple[int, ...] = ()  # the hardware's active error codes


class Driver(Protocol):
    """One hand. Only its worker's thread calls it, and a call may block, but without the GIL."""

    def connect(self) -> HandIdentity:
        """Finds the hand, also after it was lost, and moves nothing. Raises `HandSilent`."""

    def read(self) -> Reading:
        """How the hand is now, never an answer to an earlier question. Raises `HandSilent`."""

    def write(self, pvc: Floats) -> None:
        """Sends 3 x joints finite values, the positions within range. Nothing confirms them."""

    def close(self) -> None:
        """Lets go of the hand, which keeps its last target."""
