"""The teleoperation tick. `plan` turns the newest frame into joints; `commit` checks again and lets them go.

The two are apart because IK takes time, and whatever arrived meanwhile must be able to void its result.
"""

from telehand.config.schema import Config
from telehand.geometry import Pose
from telehand.kinematics.ik import Solver
from telehand.kinematics.model import Kinematics
from telehand.protocol.robot import Feedback, Qpos
from telehand.protocol.vr import Heartbeat, Input
from telehand.teleop.arm import Arm
from telehand.teleop.feedback import RobotFeedback
from telehand.teleop.gate import DISARMED, Gate
from telehand.teleop.notices import Notices
from telehand.teleop.permission import Mode, Permission
from telehand.teleop.results import Hold, Plan, idle, rejected, spoken
from telehand.teleop.retarget import Target
from telehand.teleop.source import VrSource

AWAITING_NEUTRAL = idle("neutral", "Hold your hands in view, with triggers and buttons released.")
_VOID = idle("void", "The input changed or expired while IK was solving.")
_BREAKS = {"recentre": "The view was recentred.", "hidden": "The page was hidden.", "left_xr": "XR was left."}


class Teleop:
    def __init__(self, config: Config, kinematics: Kinematics) -> None:
        client, self._safety = config.collection.teleop.client, config.collection.teleop.safety
        self._kinematics, self._robot = kinematics, kinematics.robot
        self._solver = Solver(kinematics, self._safety.avoid_self_collision)
        self.arms = {
            group.name: Arm(config, self._robot, group)
            for group in self._robot.arms
            if group.name not in config.transport.disabled_groups
        }
        self.source = VrSource(client.input_timeout_s, client.heartbeat_timeout_s)
        self.feedback = RobotFeedback(config.transport.feedback_timeout_s)
        self.permission = Permission({name: arm.settings for name, arm in self.arms.items()})
        self.gate = Gate(config, kinematics, self.permission, self.feedback)
        self.notices = Notices(self.source)
        self.revoked: dict[str, str] = {}  # why, for each arm that has lost its authorization
        self.trips, self.last_trip = 0, ""  # how often that has happened, and the latest reason
        self.faults, self.last_fault = 0, ""  # the same for what is worth a flight record
        self.residuals: dict[str, tuple[float, float]] = {}  # of the latest IK, in metres and radians
        self._breaks = 0
        self._space: tuple[int, str] | None = None
        self._neutral_frame: Input | None = None

    def prewarm(self) -> Hold | None:
        """One FK, IK, FK pass on the home pose. It proves the solver, and publishes nothing."""
        home = self._robot.initial_qpos
        targets = {name: self._kinematics.eef(home, arm.group) for name, arm in self.arms.items()}
        result = self._solve(targets, home)
        return result if isinstance(result, Hold) else None

    def set_mode(self, mode: Mode, now_s: float) -> None:
        self.permission.set_mode(mode)
        self._reset_arms()
        if mode is not Mode.OFF:
            self.gate.start_from_feedback(now_s)

    def take_feedback(self, feedback: Feedback, now_s: float) -> None:
        before = self.feedback.hand_faults
        self.feedback.take(feedback, now_s)
        if before.keys() != feedback.hand_faults.keys():
            self.permission.revoke()  # from no arm, but it voids a plan for the hand as it was
        for name in {*before, *feedback.hand_faults}:
            self.gate.forget_hand(name)
            fingers = self.arms[name].fingers
            assert fingers, "only a hand can have a hand fault"
            fingers.release()
            if name not in before:
                self.notices.warn(self.note_fault(feedback.hand_faults[name]))

    def take_heartbeat(self, heartbeat: Heartbeat, now_s: float) -> None:
        self.source.take_heartbeat(heartbeat, now_s)
        self.check_connection(now_s)

    def take_frame(self, message: Input, now_s: float) -> bool:
        """Every frame passes through here, so no release or break is missed when ticks are fewer."""
        accepted = self.source.take_frame(message, now_s)
        self.check_connection(now_s)
        if not accepted:
            return False
        frame = message.frame
        space, previous = (frame.epoch, frame.reference_space), self._space
        self._space = space
        if previous not in (None, space):
            self._revoke_all(_BREAKS.get(frame.epoch_cause, "The tracking origin changed."), now_s)

        for name, arm in self.arms.items():
            controller = getattr(frame.controllers, arm.hand)
            if arm.switched(controller) and name in self.permission.authorized:
                self._revoke(name, f"The {arm.hand} hand changed its input.", now_s)
            if arm.fingers and self.source.is_fresh(now_s) and (words := arm.fingers.choose(controller)):
                self.notices.inform(arm.hand, words)

        was_waiting = self.permission.awaiting_neutral
        ignored = self.permission.observe(frame, self.source.is_fresh(now_s))
        if was_waiting:
            self._neutral_frame = message
        for name, arm in self.arms.items():
            if name in self.permission.authorized:
                self.revoked.pop(name, None)
            else:
                arm.release()
            if name in ignored:
                self.notices.clear_grip(arm.hand, self._why_ignored(name), now_s)
            else:
                self.notices.grip_cleared(arm.hand)
        return True

    def check_connection(self, now_s: float) -> None:
        self.source.check_heartbeat(now_s)
        if self._breaks != self.source.breaks:
            self._breaks, self._space = self.source.breaks, None
            self.permission.require_neutral()
            self._reset_arms()

    def plan(self, now_s: float) -> Plan | Hold:
        self.check_connection(now_s)
        if self.permission.mode is not Mode.ARMED:
            return DISARMED
        if hold := self.gate.problem(now_s):
            if hold.code == "not_following":
                self._reset_arms()
                self._revoke_all(self.note_fault(hold.text), now_s)
                self.gate.start_from_feedback(now_s)
            return hold
        ticket, message = self.source.poll(now_s), self.source.latest
        if isinstance(ticket, Hold):
            return ticket
        if self.permission.awaiting_neutral or message is self._neutral_frame:
            return AWAITING_NEUTRAL
        assert message is not None

        aims = {name: self._aim(name, message, now_s) for name in self.arms if self.permission.may_move(name)}
        filtered, unfiltered = {}, {}
        for name, aim in aims.items():
            if isinstance(aim, Hold):
                return aim
            if aim and aim.filtered:
                unfiltered[name], filtered[name] = aim.unfiltered, aim.filtered
        qpos = self._solve(filtered, self.gate.sent)
        if isinstance(qpos, Hold):
            return qpos
        for arm in self.arms.values():
            arm.grasp(getattr(message.frame.controllers, arm.hand), qpos)
        return Plan(qpos, unfiltered, ticket, self.permission.generation)

    def prepare(self) -> None:
        """Uses the wait for the next frame to make the next `plan` quicker. It changes no result."""
        if arms := tuple(name for name in self.arms if name in self.permission.authorized):
            self._solver.prepare(arms, self.gate.sent)

    def commit(self, plan: Plan, now_s: float) -> Qpos | Hold:
        self.check_connection(now_s)
        still_permitted = plan.permission_generation == self.permission.generation
        if not (still_permitted and self.source.is_valid(plan.ticket, now_s)):
            return _VOID
        result = self.gate.admit(plan.qpos, now_s)
        if not isinstance(result, Hold):
            for name, target in plan.targets.items():
                self.arms[name].accepted = target
        return result

    def note_fault(self, text: str) -> str:
        self.faults, self.last_fault = self.faults + 1, text
        return text

    def _aim(self, name: str, message: Input, now_s: float) -> Target | Hold | None:
        """A hold rejects the tick for both arms. None means that this arm alone has just dropped out."""
        arm = self.arms[name]
        xr_from_grip = message.xr_from_grip[arm.hand]
        if xr_from_grip is None:
            kind = "hand" if arm.is_bare else "controller"
            return rejected("tracking_lost", f"The {arm.hand} {kind} is not tracked.")
        if arm.accepted is None:
            start = self.gate.sent if arm.has_engaged else self.feedback.qpos
            arm.anchor(self._kinematics.eef(start, arm.group))
        target = arm.follow(xr_from_grip, now_s)
        if isinstance(target, Hold):
            self._revoke(name, self.note_fault(target.text), now_s)
            return None
        if target.filtered is None:
            return rejected("workspace", f"The {spoken(name)}'s target is outside its workspace.")
        return target

    def _solve(self, targets: dict[str, Pose], previous: Qpos) -> list[float] | Hold:
        if not targets:
            return list(previous)
        solution = self._solver.solve(targets, previous)
        self.residuals = solution.residuals
        for name, (error_m, error_rad) in solution.residuals.items():
            if not (
                error_m <= self._safety.max_position_error_m
                and error_rad <= self._safety.max_orientation_error_rad
            ):
                miss = f"{error_m:.3f} m and {error_rad:.2f} rad"
                return rejected(
                    "unreachable", f"The {spoken(name)} cannot reach its target: IK misses by {miss}."
                )
        return solution.qpos

    def _revoke(self, name: str, why: str, now_s: float) -> None:
        arm = self.arms[name]
        if name in self.permission.authorized:
            self.trips, self.last_trip = self.trips + 1, why
            self.revoked[name] = f"{why} {arm.how_to_authorize} to go on."
            self.notices.clear_grip(arm.hand, self.revoked[name], now_s)
        self.permission.revoke(name)
        arm.release()

    def _revoke_all(self, why: str, now_s: float) -> None:
        for name in self.arms:
            self._revoke(name, why, now_s)

    def _reset_arms(self) -> None:
        self.revoked.clear()
        for arm in self.arms.values():
            arm.reset()

    def _why_ignored(self, name: str) -> str:
        if self.permission.mode is not Mode.ARMED:
            return "ARM is off. Turn it on first."
        if self.permission.awaiting_neutral:
            return AWAITING_NEUTRAL.text
        return f"{self.arms[name].how_to_authorize} again to move the {spoken(name)}."
