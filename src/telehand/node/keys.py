"""A keyboard, or a foot pedal that types, in place of the controllers' buttons. Time is an argument."""

import math

from telehand.protocol.browser import Action

# Three-switch pedals mostly type a, b and c.
KEYS: dict[str, Action] = {
    "a": "record_toggle",
    "b": "arm_toggle",
    "c": "both",
    "d": "record_cancel",
    "l": "left",
    "r": "right",
    "x": "home",
    " ": "hold",
    "\x1b": "hold",
}
# A terminal reports no release, only the repeats of a key that stays down. They begin within this time.
_REPEAT_S = 0.7


class Keys:
    def __init__(self) -> None:
        self._typed_s: dict[str, float] = {}

    def press(self, key: str, now_s: float) -> Action | None:
        action = KEYS.get(key)
        if action is None or action == "hold":
            return action
        repeated = now_s - self._typed_s.get(key, -math.inf) < _REPEAT_S
        self._typed_s[key] = now_s
        return None if repeated else action
