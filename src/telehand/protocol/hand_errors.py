"""HAL error codes: what is wrong with which hand, in 32 bits."""

from dataclasses import dataclass
from enum import IntEnum

from telehand.errors import BadMessage
from telehand.protocol.hand_models import Side

# The first two are the SDK's own. A hand's codes in this group are single bits, so the third is free.
NO_REPLY, NOT_FOUND, WRONG_SIDE = 0x0001, 0x0002, 0x0003
_MEANINGS = {
    NO_REPLY: "stopped answering",
    NOT_FOUND: "not found",
    WRONG_SIDE: "is the other side's",
}
_INSTANCE_IDS: dict[Side, int] = {"left": 0x13, "right": 0x27}
_SIDES = {instance_id: side for side, instance_id in _INSTANCE_IDS.items()}


class Severity(IntEnum):
    STATUS = 1
    WARNING = 2
    FAULT = 3


@dataclass(frozen=True)
class HandError:
    side: Side
    code: int  # the hardware's own 16 bits
    severity: Severity

    @property
    def meaning(self) -> str:
        # Fourier publishes no table of the hardware's codes.
        return _MEANINGS.get(self.code, "reported by the hand")

    @property
    def high32(self) -> int:
        return (self.code & 0xFFFF) << 12 | _INSTANCE_IDS[self.side] << 4 | self.severity

    @classmethod
    def from_high32(cls, high32: int) -> "HandError":
        side = _SIDES.get(high32 >> 4 & 0xFF)
        if side is None:
            raise BadMessage(f"error code 0x{high32:08X} names neither hand")
        level = high32 & 0xF
        return cls(side, high32 >> 12 & 0xFFFF, Severity(level) if 1 <= level <= 3 else Severity.FAULT)

    def __str__(self) -> str:
        return f"{self.severity.name.lower()} 0x{self.code:04X}: {self.meaning}"
