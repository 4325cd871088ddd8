"""The browser frame, version 1: what the page sends for each XR animation frame.

`loss`, `joints`, `actions`, `visibility`, `epoch` and `epoch_cause` are Telehand's additions, and optional.
"""

from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec

from telehand.errors import BadMessage
from telehand.geometry import Pose
from telehand.protocol.parsing import finite_numbers, parse, xr_pose

MAX_FRAME_BYTES = 128 * 1024

Hand = Literal["left", "right"]
HANDS: tuple[Hand, Hand] = ("left", "right")
ReferenceSpace = Literal["local", "local-floor", "bounded-floor"]
Counter = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Label = Annotated[str, msgspec.Meta(max_length=128)]
Profiles = Annotated[tuple[Label, ...], msgspec.Meta(max_length=32)]

# What a key or a dwell control can ask for. The last four act on the grip latches.
Action = Literal["arm_toggle", "record_toggle", "record_cancel", "home", "left", "right", "both", "hold"]
_ACTIONS = get_args(Action)

HAND_NUMBERS = 25 * 3
TRIGGER_SLOT = 0
BUTTON_SLOTS = {"grip": 1, "primary": 4, "secondary": 5}


class _Controller(msgspec.Struct):
    valid: bool = False
    position: Any = None
    orientation_xyzw: Any = None
    profiles: Profiles = ()
    buttons: list[Any] = []
    axes: Any = None
    joints: Any = msgspec.UNSET
    loss: Label = ""


class _Controllers(msgspec.Struct):
    left: _Controller | None = None
    right: _Controller | None = None


class _Frame(msgspec.Struct):
    type: Literal["frame"]
    version: Literal[1]
    seq: Counter
    client_time_ms: float
    reference_space: ReferenceSpace
    controllers: _Controllers
    visibility: Label = "visible"
    epoch: Counter = 0
    epoch_cause: Label = ""
    actions: Annotated[list[Any], msgspec.Meta(max_length=16)] = []


class HandInput(NamedTuple):
    xr_from_grip: Pose | None
    trigger: float
    # A button that the frame does not report is absent here, which is not the same as released.
    down: dict[str, bool]
    profiles: tuple[str, ...] = ()
    loss: str = ""
    thumbstick: list[float] | None = None
    joints_xr_m: list[float] | None = None  # of a bare hand; empty if they were unusable


class BrowserFrame(NamedTuple):
    seq: int
    client_time_ms: float
    reference_space: ReferenceSpace
    hands: dict[Hand, HandInput]
    visible: bool = True
    # Counts the breaks after which poses are not comparable with earlier ones: a recentre, a hidden
    # page, leaving XR. A counter, so that dropping the one frame that shows the break hides nothing.
    epoch: int = 0
    epoch_cause: str = ""
    actions: tuple[Action, ...] = ()


_decode = msgspec.json.Decoder(_Frame).decode


def decode_frame(data: bytes | str) -> BrowserFrame:
    frame = parse(_decode, data, MAX_FRAME_BYTES)
    visible = frame.visibility == "visible"
    hands = {hand: _hand(getattr(frame.controllers, hand), hand, visible) for hand in HANDS}
    return BrowserFrame(
        frame.seq,
        frame.client_time_ms,
        frame.reference_space,
        hands,
        visible,
        frame.epoch,
        frame.epoch_cause,
        tuple(action for action in frame.actions if visible and action in _ACTIONS),
    )


def _hand(raw: _Controller | None, hand: Hand, visible: bool) -> HandInput:
    if raw is None or not visible:
        return HandInput(None, 0.0, {}, loss="no_source")
    pose = xr_pose(raw.position, raw.orientation_xyzw, hand) if raw.valid else None
    loss = "" if pose else raw.loss
    if raw.joints is not msgspec.UNSET:
        # A browser reports a pinch as a button. Grasping is pinching, so a bare hand has no buttons.
        return HandInput(pose, 0.0, {}, raw.profiles, loss, joints_xr_m=_numbers(raw.joints, HAND_NUMBERS))
    down = {}
    for name, slot in BUTTON_SLOTS.items():
        if button := _button(raw.buttons, slot, hand):
            down[name] = button[0] or button[1] >= 0.5
    pressed, travel = _button(raw.buttons, TRIGGER_SLOT, hand) or (False, 0.0)
    # Some PICO browsers set only the flag. Any other trigger keeps its travel while "pressed".
    trigger = 1.0 if pressed and travel == 0 else travel
    stick = raw.axes[2:4] or raw.axes[:2] if type(raw.axes) is list else []
    return HandInput(pose, trigger, down, raw.profiles, loss, _numbers(stick, 2) if any(stick) else None)


def _numbers(value: Any, count: int) -> list[float]:
    """Empty if unusable. That holds the fingers, and is no reason to drop the connection."""
    with suppress(BadMessage):
        return finite_numbers(value, count, "")
    return []


def _button(buttons: list[Any], slot: int, hand: Hand) -> tuple[bool, float] | None:
    button = buttons[slot] if slot < len(buttons) else None
    if button is None:
        return None
    if type(button) is not dict or type(pressed := button.get("pressed", False)) is not bool:
        raise BadMessage(f"{hand} button {slot} must be an object whose `pressed` is true or false")
    value = button.get("value", 0.0)
    if type(value) is not float and value != 0:  # a float from the decoder is already finite
        (value,) = finite_numbers([value], 1, f"{hand} button {slot} value")
    return pressed, min(max(float(value), 0.0), 1.0)
