"""One hand's finger targets: a grasp shape closed by the trigger, or the operator's own fingers.

Like a gripper, the fingers stay as they are until the input moves. So taking hold, or changing between a
controller and a bare hand, never lets go of anything.
"""

from collections.abc import Mapping, Sequence

from telehand.config.schema import Grasp
from telehand.kinematics.fingers import FingerRetargeter
from telehand.protocol.vr import Controller
from telehand.robots.description import Group, Robot
from telehand.teleop.gripper import TRIGGER_NOISE

_FINGER_NOISE_RAD = 0.15
_FLICK, _CENTRED = 0.7, 0.3  # of the thumbstick's travel


class Fingers:
    def __init__(self, robot: Robot, arm: Group, grasps: Mapping[str, Grasp]) -> None:
        self._retargeter = FingerRetargeter(robot, arm)
        to_radians = arm.hand_model.to_radians
        self._shapes_rad = {
            name: list(zip(to_radians(grasp.open).tolist(), to_radians(grasp.closed).tolist(), strict=True))
            for name, grasp in grasps.items()
        }
        self.grasp = next(iter(grasps))
        self._stick_was_centred = False
        self.release()

    def reset(self) -> None:
        self._retargeter.reset()
        self.release()

    def release(self) -> None:
        self._first: Sequence[float] | None = None
        self._following = False

    def choose(self, controller: Controller) -> str:
        """A sideways flick of the stick picks the next or previous shape. Returns words for the operator."""
        sideways = controller.thumbstick[0] if controller.thumbstick else 0.0
        flicked = self._stick_was_centred and abs(sideways) > _FLICK
        if flicked or abs(sideways) < _CENTRED:
            self._stick_was_centred = not flicked
        if not flicked:
            return ""
        if controller.trigger > TRIGGER_NOISE:
            return "Release the trigger to change the grasp."
        names = list(self._shapes_rad)
        self.grasp = names[(names.index(self.grasp) + (1 if sideways > 0 else -1)) % len(names)]
        return f"Grasp: {self.grasp}"

    def update(self, controller: Controller, last_sent: Sequence[float]) -> Sequence[float]:
        if controller.is_bare:
            if (wanted := self._retargeter.retarget(controller.joints or ())) is None:
                return last_sent
            reading = wanted
        else:
            reading = [controller.trigger]
            wanted = [low + controller.trigger * (high - low) for low, high in self._shapes_rad[self.grasp]]
        if not self._following:
            self._first = self._first or reading
            moved = max(abs(now - first) for now, first in zip(reading, self._first, strict=True))
            self._following = moved > (_FINGER_NOISE_RAD if controller.is_bare else TRIGGER_NOISE)
        return wanted if self._following else last_sent
