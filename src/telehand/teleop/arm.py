"""One arm's target: the retargeter, with the guards against lunges around it."""

from telehand.config.schema import ArmSettings, Safety
from telehand.geometry import Pose, separation
from telehand.robots.description import Group
from telehand.teleop.gripper import StillGripper
from telehand.teleop.results import Hold, rejected, spoken
from telehand.teleop.retarget import Retargeter, Target


class Arm:
    def __init__(self, group: Group, settings: ArmSettings, safety: Safety, publish_rate_hz: float) -> None:
        self.group, self.settings, self.hand = group, settings, settings.controller
        self._safety, self._rate_hz = safety, publish_rate_hz
        self._retargeter = Retargeter(settings)
        self._followed_s = 0.0
        self.reset()

    def reset(self) -> None:
        self.release()
        self.has_engaged = False
        self._gripper: StillGripper | None = None

    def release(self) -> None:
        self.accepted: Pose | None = None  # the last unfiltered target that reached the robot

    def anchor(self, eef: Pose) -> None:
        """Starts afresh from `eef`, so that neither filter lag nor a refused target plays out later."""
        self._retargeter.reset()
        self.accepted, self.has_engaged = eef, True

    def gripper(self, trigger: float | None, last_sent: float) -> float:
        self._gripper = self._gripper or StillGripper(self.settings.gripper, last_sent)
        return self._gripper.update(trigger)

    def follow(self, xr_from_grip: Pose, now_s: float) -> Target | Hold:
        assert self.accepted, "anchor the arm first"
        elapsed_ticks, self._followed_s = (now_s - self._followed_s) * self._rate_hz, now_s
        target = self._retargeter.follow(xr_from_grip, self.accepted, max(elapsed_ticks, 0.0))
        distance_m, angle_rad = separation(target.unfiltered, self.accepted)
        if distance_m <= self._safety.max_jump_m and angle_rad <= self._safety.max_jump_rad:
            return target
        name = spoken(self.group.name)
        if not target.filtered:
            return rejected("jump", f"The {name}'s target went too far outside its workspace.")
        size = f"{angle_rad:.2f} rad" if distance_m <= self._safety.max_jump_m else f"{distance_m:.2f} m"
        return rejected("jump", f"The {name}'s target is {size} from the last one it could follow.")
