"""Makes a record's calls again, on a core with no socket, and compares the commands."""

import math
from typing import Any, NamedTuple, get_type_hints

import msgspec

from telehand.config.schema import Config
from telehand.config.tasks import Agenda, Task
from telehand.control.core import INPUTS, Core
from telehand.control.flight.file import Header
from telehand.control.flight.state import StateCodec

_SAME_RAD = 1e-6  # another processor may round differently


class Outcome(NamedTuple):
    commands: int
    first_difference_s: float | None


def replay(header: Header, notes: list[list[Any]]) -> Outcome:
    core = Core(msgspec.convert(header.config, Config), Agenda(Task("", "")))
    core.station = StateCodec(core.station).load(notes[0][2])
    kinds = {
        name: [kind for key, kind in get_type_hints(method).items() if key != "return"]
        for name, method in INPUTS.items()
    }
    recorded, again = [], []
    for name, *arguments in notes:
        if name == "sent":
            recorded.append(arguments)
        elif name in INPUTS:
            INPUTS[name](core, *map(msgspec.convert, arguments, kinds[name]))
            again += [note[1:] for note in core.notes if note[0] == "sent"]
            core.notes.clear()
    for (then_s, then), (now_s, now) in zip(recorded, again, strict=False):
        if then_s != now_s or math.dist(then, now) > _SAME_RAD:
            return Outcome(len(recorded), min(then_s, now_s))
    extra = recorded[len(again) :] or again[len(recorded) :]
    return Outcome(len(recorded), extra[0][0] if extra else None)
