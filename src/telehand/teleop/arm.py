"""One arm's target: the retargeter, with the guards against lunges around it, and its gripper or fingers."""

from telehand.config.schema import Config
from telehand.geometry import Pose, separation
from telehand.protocol.vr import Controller
from telehand.robots.description import Group, Robot
from telehand.teleop.fingers import Fingers
from telehand.teleop.gripper import StillGripper
from telehand.teleop.results import Hold, rejected, spoken
from telehand.teleop.retarget import Retargeter, Target
from telehand.teleop.words import CONTROLLERS, words_for


class Arm:
    def __init__(self, config: Config, robot: Robot, group: Group) -> None:
        client = config.collection.teleop.client
        self.group, self.settings = group, client.settings(group.name)
        self.hand = self.settings.controller
        self.fingers = Fingers(robot, group, client.grasps) if group.hand else None
        self.is_bare, self._words = False, CONTROLLERS
        self._robot, self._safety = robot, config.collection.teleop.safety
        self._retargeter = Retargeter(self.settings, 1 / config.inference_cfg.publish_rate)
        self._followed_s = 0.0
        self.reset()

    @property
    def how_to_authorize(self) -> str:
        return self._words.left if self.hand == "left" else self._words.right

    def reset(self) -> None:
        self.release()
        self.has_engaged = False
        self._gripper: StillGripper | None = None
        if self.fingers:
            self.fingers.reset()

    def release(self) -> None:
        self.accepted: Pose | None = None  # the last unfiltered target that reached the robot
        self.aimed: Pose | None = None  # the last one, refused or not
        if self.fingers:
            self.fingers.release()

    def switched(self, controller: Controller) -> bool:
        """Whether the operator has just gone from a controller to a bare hand, or back."""
        if controller.valid:
            self._words = words_for(controller)
        if not controller.valid or controller.is_bare == self.is_bare:
            return False
        self.is_bare, self._gripper = controller.is_bare, None
        return True

    def anchor(self, eef: Pose) -> None:
        """Starts afresh from `eef`, so that neither filter lag nor a refused target plays out later."""
        self._retargeter.reset()
        self.accepted, self.has_engaged = eef, True

    def grasp(self, controller: Controller, qpos: list[float]) -> None:
        """Changes the gripper or fingers in `qpos`, which holds their last command."""
        if self.fingers is None:
            slot = self._robot.gripper_slots[self.group.name]
            self._gripper = self._gripper or StillGripper(self.settings.gripper, qpos[slot])
            qpos[slot] = self._gripper.update(controller.trigger if controller.valid else None)
        elif self.accepted:  # fingers follow only while their arm does
            span = self._robot.finger_slots[self.group.name]
            qpos[span] = self.fingers.update(controller, qpos[span])

    def follow(self, xr_from_grip: Pose, now_s: float) -> Target | Hold:
        assert self.accepted, "anchor the arm first"
        elapsed_s, self._followed_s = max(now_s - self._followed_s, 0.0), now_s
        target = self._retargeter.follow(xr_from_grip, self.accepted, elapsed_s)
        self.aimed = target.unfiltered
        distance_m, angle_rad = separation(target.unfiltered, self.accepted)
        if distance_m <= self._safety.max_jump_m and angle_rad <= self._safety.max_jump_rad:
            return target
        name = spoken(self.group.name)
        if not target.filtered:
            return rejected("jump", f"The {name}'s target went too far outside its workspace.")
        size = f"{angle_rad:.2f} rad" if distance_m <= self._safety.max_jump_m else f"{distance_m:.2f} m"
        return rejected("jump", f"The {name}'s target is {size} from the last one it could follow.")
