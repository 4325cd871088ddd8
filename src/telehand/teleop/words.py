"""How to ask the operator for each control, in terms of what they have in their hands."""

from typing import NamedTuple

from telehand.protocol.vr import Controller, Input

CONSOLE_PROFILE = "telehand-console"  # what the console's mouse and keys call themselves


class Words(NamedTuple):
    """Each can start a sentence. Buttons keep their capitals."""

    arm: str
    record: str
    discard: str
    any_arm: str
    left: str
    right: str


CONTROLLERS = Words(
    "Press B",
    "Press A",
    "Hold A",
    "Long-press a grip",
    "Long-press the left grip",
    "Long-press the right grip",
)
BARE_HANDS = Words(
    "Choose ARM", "Choose RECORD", "Choose DISCARD", "Choose LEFT or RIGHT", "Choose LEFT", "Choose RIGHT"
)
KEYS = Words("Press B", "Press A", "Press D", "Press L or R", "Press L", "Press R")


def words_for(controller: Controller) -> Words:
    return (
        BARE_HANDS if controller.is_bare else KEYS if CONSOLE_PROFILE in controller.profiles else CONTROLLERS
    )


def words_of(latest: Input | None) -> Words:
    if latest is None:
        return CONTROLLERS
    left, right = latest.frame.controllers.left, latest.frame.controllers.right
    return words_for(right if right.valid or not left.valid else left)
