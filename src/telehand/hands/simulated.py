"""A simulated hand: joints of finite speed, an object to touch, and faults on demand."""

import math
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from telehand.errors import UserError
from telehand.hands.driver import HandSilent, Reading
from telehand.protocol.hand_models import PADS_SHAPE, Floats, HandIdentity, HandModel, Side

SPEED_RAD_S = 3.0  # a guess: open to closed in about half a second
_PAD_JOINTS = [1, 4, 6, 8, 9, 10]  # the FDH-12 joint that presses each pad onto the object
# A round patch on a pad of 12 x 8. It is small because the SDK drops a reply with many large cells.
_PATCH = np.clip(1 - np.hypot(*np.mgrid[-5.5:6, -3.5:4]) / 2.6, 0, None).ravel()
_PATCH /= _PATCH.max()


@dataclass(frozen=True)
class Fault:
    """Silence, or an error code, for a stretch of time after the hand was made."""

    side: str
    code: int | None
    from_s: float = 0.0
    until_s: float = math.inf

    @classmethod
    def parse(cls, text: str) -> "Fault":
        seconds = r"(\d+(?:\.\d+)?)"
        match = re.fullmatch(
            rf"(left|right):(silent|0x[0-9a-f]{{3,4}})(?:@{seconds}(?:-{seconds})?)?", text.lower()
        )
        if match:
            side, what, start, end = match.groups()
            fault = cls(
                side, None if what == "silent" else int(what, 16), float(start or 0), float(end or "inf")
            )
            if fault.from_s < fault.until_s and (fault.code is None or fault.code > 0x100):
                return fault
        raise UserError(
            f"--fault {text!r} is not understood. Write a side, then `silent` or a code above 0x0100, "
            "then optionally the seconds: left:silent@5-8, right:0x0201@10."
        )


class SimulatedHand:
    """A `Driver`. Another thread may set `silent`, `codes` and `object_at` at any time."""

    def __init__(
        self,
        side: Side,
        model: HandModel,
        *,
        object_at: float | None = None,
        faults: Sequence[Fault] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.model = model
        self.identity = HandIdentity(model.device_name, model.label + side[0].upper(), "0.0.0.0", "0.0.0.0")
        self.silent = False
        self.codes: tuple[int, ...] = ()
        self.object_at = object_at  # the closure, from 0 to 1, at which the fingers meet an object
        self.target: Floats | None = None  # the last write that arrived
        self.writes = 0
        self._faults = [fault for fault in faults if fault.side == side]
        self._clock, self._lock = clock, threading.Lock()
        self._made_s = self._moved_s = clock()
        self._position_rad = model.open_rad.copy()

    def connect(self) -> HandIdentity:
        self._answer()
        return self.identity

    def read(self) -> Reading:
        codes = self._answer()
        with self._lock:
            goal_rad, pressure = self._advance()
            velocity_rad_s = np.sign(goal_rad - self._position_rad) * SPEED_RAD_S
            pvc = np.array([self._position_rad, velocity_rad_s, pressure])
        if not self.model.has_touch:
            return Reading(pvc, None, codes)
        pads = np.ceil(255 * np.outer(pressure[_PAD_JOINTS], _PATCH)).astype(np.uint8)
        return Reading(pvc, pads.reshape(PADS_SHAPE), codes)

    def write(self, pvc: Floats) -> None:
        try:
            self._answer()
        except HandSilent:
            return
        with self._lock:
            self._advance()
            self.target = pvc.copy()
            self.writes += 1

    def close(self) -> None:
        pass

    def _answer(self) -> tuple[int, ...]:
        age_s = self._clock() - self._made_s
        active = [fault.code for fault in self._faults if fault.from_s <= age_s < fault.until_s]
        if self.silent or None in active:
            raise HandSilent("the simulated hand was told to be silent.")
        return self.codes + tuple(filter(None, active))

    def _advance(self) -> tuple[Floats, Floats]:
        """Moves the joints up to now. Returns where they are heading, and how hard each presses, 0 to 1."""
        now_s = self._clock()
        reach_rad, self._moved_s = SPEED_RAD_S * (now_s - self._moved_s), now_s
        wanted_rad = self._position_rad if self.target is None else self.target[0]
        object_at = self.object_at
        stop_rad = self.model.to_radians(1.0 if object_at is None else object_at)
        goal_rad = np.clip(wanted_rad, self.model.open_rad, stop_rad)
        self._position_rad = np.clip(goal_rad, self._position_rad - reach_rad, self._position_rad + reach_rad)
        pressing = (self._position_rad >= stop_rad) & (object_at is not None)
        return goal_rad, np.clip(wanted_rad - stop_rad, 0, 1) * pressing
