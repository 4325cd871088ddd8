"""What each request means in each state. Presses on the controllers and remote commands meet here."""

from typing import Literal, NamedTuple

from telehand.config.schema import Config
from telehand.kinematics.model import Kinematics
from telehand.protocol.robot import Feedback, Qpos, Target
from telehand.protocol.takes import Finished
from telehand.protocol.vr import Event, Heartbeat, Input
from telehand.teleop.events import Events
from telehand.teleop.gate import DISARMED
from telehand.teleop.homing import HomePath
from telehand.teleop.permission import Mode
from telehand.teleop.results import Hold
from telehand.teleop.takes import Takes
from telehand.teleop.tick import Teleop

Request = Literal["arm_on", "arm_off", "start", "stop", "cancel", "home"]
_B = "right.secondary"


class Answer(NamedTuple):
    accepted: bool
    text: str


class Station:
    def __init__(self, config: Config, kinematics: Kinematics, task: str) -> None:
        self.teleop = Teleop(config, kinematics)
        self.takes = Takes(task, config.collection.storage.save_queue_max)
        self.robot_outbox: list[Target] = []
        self.answers: list[Answer] = []  # for the terminal; the caller empties it
        self.last_error = ""
        self._events = Events(self.teleop.source, self.teleop.notices)
        self._kinematics = kinematics
        safety, self._tick_s = config.collection.teleop.safety, 1 / config.inference_cfg.publish_rate
        self._home_speed_rad_s = min(safety.home_speed_rad_s, safety.max_qpos_step / self._tick_s)
        self._home_path: HomePath | None = None
        self._homed_s = 0.0
        self._homing_for_headset = False
        self._b_is_down = self._b_stopped_homing = False

    @property
    def mode(self) -> Mode:
        return self.teleop.permission.mode

    def take_vr(self, message: Input | Heartbeat | Event, now_s: float) -> bool:
        """Returns whether the message was a new frame."""
        if isinstance(message, Input):
            if accepted := self.teleop.take_frame(message, now_s):
                self._watch_b(_B in message.frame.input_feedback.pressed, now_s)
                if message.frame.hold and self.mode is Mode.HOMING:
                    self.request("arm_off", now_s)
            return accepted
        if isinstance(message, Heartbeat):
            self.teleop.take_heartbeat(message, now_s)
        elif not self._events.take(message):
            self.request("arm_off", now_s)
            self.teleop.source.disconnect()
            self.teleop.source.take_error("operator event buffer overflowed; ARM is off", now_s)
            self.teleop.check_connection(now_s)
        return False

    def take_feedback(self, feedback: Feedback, now_s: float) -> None:
        self.teleop.take_feedback(feedback, now_s)
        for fault in feedback.hand_faults.values():
            self.takes.flag("hand_fault", fault)
        if feedback.refusal and self.mode is not Mode.OFF:
            # Someone else has taken the robot over. When they hand it back, it must not start by itself.
            self.takes.flag("robot_state", feedback.refusal)
            self.request("arm_off", now_s)
            self.teleop.notices.warn(self._note(Answer(False, feedback.refusal)).text)

    def take_touch(self, arm: str, pressure: float) -> None:
        if self.mode is Mode.ARMED:
            self.teleop.notices.touch(self.teleop.arms[arm].hand, pressure)

    def take_finished(self, finished: Finished) -> None:
        answer = Answer(finished.episode_index is not None, finished.message)
        if not answer.accepted:
            self.last_error = answer.text
        unasked = finished.take_id == self.takes.running
        if event := self.takes.take_finished(finished):
            self._events.answer(event, *answer)
        elif unasked or not answer.accepted:
            self.teleop.notices.warn(answer.text)

    def handle_events(self, now_s: float) -> None:
        while event := self._events.next():
            if event.intent == "arm_toggle" and self.mode is not Mode.OFF:
                answer = self.request("arm_off", now_s)  # stopping is never too late
            elif not self._events.is_recent(event, now_s):
                answer = self._note(Answer(False, "That press arrived too late. Press again."))
            elif event.intent == "record_toggle" and self.takes.running is not None:
                self.takes.stop(event)  # answered when the take is on disk
                continue
            else:
                answer = self._press(event, now_s)
            self._events.answer(event, *answer)

    def request(self, request: Request, now_s: float) -> Answer:
        return self._note(self._decide(request, now_s))

    def home_step(self, now_s: float) -> Qpos | Hold:
        """The next command on the way home. Anything in its way ends the homing; it never resumes."""
        assert self._home_path is not None
        if self._home_path.done:
            self.teleop.set_mode(Mode.OFF, now_s)
            self._note(Answer(True, "The robot is home."))
            return DISARMED
        # Started from the headset, it must stay possible to stop it from there.
        result = self.teleop.source.poll(now_s) if self._homing_for_headset else None
        if not isinstance(result, Hold):
            elapsed_s, self._homed_s = min(now_s - self._homed_s, self._tick_s), now_s
            command = self.teleop.gate.admit(self._home_path.advance(elapsed_s), now_s)
            if not isinstance(command, Hold):
                return command
            result = command
        self.teleop.set_mode(Mode.OFF, now_s)
        self.teleop.notices.warn(self._note(Answer(False, f"Homing stopped: {result.text}")).text)
        return result

    def _press(self, event: Event, now_s: float) -> Answer:
        match event.intent:
            case "arm_toggle" if self._b_stopped_homing:
                self._b_stopped_homing = False
                return Answer(True, "Homing stopped.")
            case "arm_toggle":
                return self.request("arm_on", now_s)
            case "record_toggle":
                return self.request("start", now_s)
            case "record_cancel":
                return self.request("cancel", now_s)
            case "home":
                answer = self.request("home", now_s)
                self._homing_for_headset |= answer.accepted
                return answer
        return self._note(Answer(False, "Y does nothing while collecting."))

    def _watch_b(self, down: bool, now_s: float) -> None:
        """B stops homing as it goes down, since a hand in a hurry holds it. Its release must not then arm."""
        if down and not self._b_is_down:
            self._b_stopped_homing = self.mode is Mode.HOMING
            if self._b_stopped_homing:
                self.request("arm_off", now_s)
        self._b_is_down = down

    def _decide(self, request: Request, now_s: float) -> Answer:
        recording = self.takes.running is not None
        match request, self.mode:
            case "arm_off", Mode.HOMING:
                self.teleop.set_mode(Mode.OFF, now_s)
                return Answer(True, "Homing stopped.")
            case "arm_off", mode:
                self.teleop.set_mode(Mode.OFF, now_s)
                self.takes.stop()
                if mode is Mode.ARMED:
                    self.robot_outbox.append("collect_stop")
                return Answer(True, "ARM off. Saving the take." if recording else "ARM off.")
            case _, Mode.HOMING:
                return Answer(False, "The robot is homing. Press B to stop it.")
            case "stop" | "cancel", _ if not recording:
                return Answer(False, "No take is running.")
            case "stop", _:
                self.takes.stop()
                return Answer(True, "Saving the take.")
            case "cancel", _:
                self.takes.cancel()
                return Answer(True, "Take discarded.")
            case "start", Mode.OFF:
                return Answer(False, "ARM is off. Press B before recording.")
            case "home", Mode.ARMED:
                return Answer(False, "ARM is on. Press B before homing.")
            case "arm_on", Mode.ARMED:
                return Answer(True, "ARM is already on.")
        if hold := self.teleop.feedback.problem(now_s):
            return Answer(False, hold.text)
        if request == "arm_on":
            self.teleop.set_mode(Mode.ARMED, now_s)
            self.robot_outbox.append("collect_start")
            return Answer(True, "ARM on. Long-press a grip to move that arm.")
        if request == "home":
            self.teleop.set_mode(Mode.HOMING, now_s)
            home, joints = self._kinematics.robot.initial_qpos, self._kinematics.ranges_rad
            self._home_path = HomePath(self.teleop.gate.sent, home, joints, self._home_speed_rad_s)
            self._homed_s, self._homing_for_headset = now_s, False
            return Answer(True, "Homing. Press B to stop.")
        if reason := self.takes.why_not_start(now_s):
            return Answer(False, reason)
        self.takes.start()
        return Answer(True, "Recording. Press A to save, or hold it to discard.")

    def _note(self, answer: Answer) -> Answer:
        self.answers.append(answer)
        self.last_error = "" if answer.accepted else answer.text
        return answer
