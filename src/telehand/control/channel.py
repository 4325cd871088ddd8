"""The control channel's requests: JSON in, JSON out, as EVA-Client's scripts send them."""

from collections.abc import Callable
from typing import Any

import msgspec

from telehand.errors import BadMessage
from telehand.protocol.parsing import parse
from telehand.teleop.station import Answer, Request

_VERBS: dict[str, Request] = {
    "collect_start": "start",
    "collect_stop": "stop",
    "collect_cancel": "cancel",
    "collect_home": "home",
}
_USAGE = (
    'Send {"query": "status"}, or {"cmd": "web:VERB"} with one of: '
    f"collect_arm:on, collect_arm:off, {', '.join(_VERBS)}."
)


class _Message(msgspec.Struct):
    cmd: str = ""
    query: str = ""


_decode = msgspec.json.Decoder(_Message).decode


def respond(data: bytes, act: Callable[[Request], Answer], status: Callable[[], Any]) -> dict[str, Any]:
    try:
        message = parse(_decode, data, 64 * 1024)
    except BadMessage as error:
        return {"ok": False, "error": f"{error}. {_USAGE}"}
    if message.query == "status" and not message.cmd:
        return {"ok": True, "data": status()}
    match message.cmd.strip().split(":", 2):
        case ["web", "collect_arm", *value]:
            answer = act("arm_on" if "".join(value).strip().lower() in ("1", "true", "on") else "arm_off")
        case ["web", verb] if verb in _VERBS:
            answer = act(_VERBS[verb])
        case _:
            return {
                "ok": False,
                "error": f"Unknown request {(message.cmd or message.query)[:80]!r}. {_USAGE}",
            }
    # To EVA-Client's scripts `ok` means "understood". The last two keys are ours, and give the verdict.
    return {"ok": True, "cmd": message.cmd, "accepted": answer.accepted, "message": answer.text}
