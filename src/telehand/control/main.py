"""Control's loop: receive, decide, publish, tell the others. One thread, which waits only for input."""

import gc
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event

import msgspec
import zmq

from telehand.config.schema import Config
from telehand.control import channel, status
from telehand.control.narrator import Narrator
from telehand.errors import BadMessage, UserError
from telehand.kinematics.model import Kinematics
from telehand.links import sockets
from telehand.links.fourier_robot import FourierRobot
from telehand.links.recorder import RecorderLink
from telehand.links.robot import RobotLink, Touch
from telehand.links.zmq_robot import ZmqRobot
from telehand.protocol import takes, vr
from telehand.robots.presets import robot_of
from telehand.teleop.gate import DISARMED
from telehand.teleop.permission import Mode
from telehand.teleop.results import Hold, Plan
from telehand.teleop.station import Station

log = logging.getLogger(__name__)

_NARRATE_S = 0.1


def run(config: Config, task: str, recorder_endpoint: str, stop: Event, on_ready: Callable[[], None]) -> None:
    with ExitStack() as stack:
        # Each context has its own I/O thread, so a picture on its way never delays an action.
        quick, bulk = zmq.Context(), zmq.Context()
        stack.callback(quick.destroy)
        stack.callback(bulk.destroy)
        control = Control(config, task, quick, bulk, recorder_endpoint)
        stack.callback(control.close)
        gc.freeze()  # keeps the collector's pauses short
        on_ready()
        while not stop.is_set():
            control.step()


class Control:
    def __init__(
        self,
        config: Config,
        task: str,
        quick: sockets.Context,
        bulk: sockets.Context,
        recorder_endpoint: str,
    ) -> None:
        robot, client = robot_of(config), config.collection.teleop.client
        self._robot_type = robot.name
        kinematics = Kinematics(robot, config.robot.base_positions_m)
        for slot, (low, high) in kinematics.ranges_rad.items():
            if not low <= robot.initial_qpos[slot] <= high:
                raise UserError(f"robot.initial_qpos[{slot}] must lie in its joint's range, {low} to {high}.")
        self._station = Station(config, kinematics, task)
        self._teleop, self._narrator = self._station.teleop, Narrator(self._station)
        if failure := self._teleop.prewarm():
            log.warning("IK fails on the home pose. Check robot.initial_qpos. %s", failure.text)

        self._vr = sockets.open_socket(quick, zmq.SUB, connect=client.endpoint, queue=256)
        self._acks = sockets.open_socket(quick, zmq.PUSH, connect=client.ack_endpoint)
        self._robot: RobotLink = (
            FourierRobot(config.transport, robot)
            if config.transport.type == "aurora"
            else ZmqRobot(quick, bulk, config.transport, robot)
        )
        self._recorder = RecorderLink(bulk, recorder_endpoint)
        self._readers: dict[sockets.Socket, Callable[[], None]] = {
            **({self._robot.socket: self._read_robot} if self._robot.socket else {}),
            self._vr: self._read_vr,
            self._recorder.socket: self._read_recorder,
        }
        if config.control_channel.enabled:
            self._channel = sockets.open_socket(quick, zmq.REP, bind=config.control_channel.endpoint)
            self._readers[self._channel] = self._read_channel
        self._poller = zmq.Poller()
        for socket in self._readers:
            self._poller.register(socket, zmq.POLLIN)

        self._on_each_frame = config.collection.teleop.pace == "frame"
        self._tick_s = 1 / config.inference_cfg.publish_rate
        self._tick_due_s = time.monotonic()
        self._narrate_due_s = self._tick_due_s + 1  # gives the robot a moment before calling it missing
        self._hold: Hold | None = DISARMED

    def step(self) -> None:
        self._receive(min(self._tick_due_s, self._robot.due_s) - time.monotonic())
        if time.monotonic() >= self._robot.due_s:
            self._read_robot()
        now_s = time.monotonic()
        if now_s >= self._tick_due_s:
            on_time = not self._on_each_frame and now_s - self._tick_due_s < self._tick_s
            self._tick_due_s = (self._tick_due_s if on_time else now_s) + self._tick_s
            self._tick(now_s)
        self._tell(time.monotonic())

    def close(self) -> None:
        """However control ends, the robot is told and the running take is saved."""
        if self._station.mode is not Mode.OFF:
            self._station.request("arm_off", time.monotonic())
        self._narrate_due_s = 0.0
        self._tell(time.monotonic())
        self._robot.close()

    def _tick(self, now_s: float) -> None:
        if self._station.mode is Mode.HOMING:
            result = self._station.home_step(now_s)
        elif isinstance(plan := self._teleop.plan(now_s), Plan):
            if sockets.readable(self._vr):
                self._receive(0)  # a stop or a reconnect that came during IK must void its result
            now_s = time.monotonic()
            result = self._teleop.commit(plan, now_s)
        else:
            result = plan
        if isinstance(result, Hold):
            self._hold = result
            return
        self._robot.publish(result, self._teleop.gate.live_hands, now_s)
        self._hold = None
        self._record(takes.Sent(self._teleop.feedback.robot_time_s(now_s), result))

    def _receive(self, timeout_s: float) -> None:
        for socket, _ in self._poller.poll(max(math.ceil(timeout_s * 1000), 0)):
            self._readers[socket]()
            self._dispatch()

    def _read_vr(self) -> None:
        for raw in sockets.drain(self._vr):
            now_s = time.monotonic()
            try:
                message = vr.decode_from_node(raw.buffer)
            except BadMessage as error:
                self._teleop.source.take_error(f"invalid VR message: {error}", now_s)
                continue
            if self._station.take_vr(message, now_s) and self._on_each_frame:
                self._tick_due_s = now_s
        self._station.handle_events(time.monotonic())

    def _read_robot(self) -> None:
        station, feedback = self._station, self._teleop.feedback
        for reading in self._robot.receive(time.monotonic()):
            now_s = time.monotonic()
            if isinstance(reading, BadMessage):
                feedback.take_error(f"invalid robot observation: {reading}", now_s)
            elif isinstance(reading, Touch):
                station.take_touch(reading.arm, int(reading.pads.max()) / 255)
                self._record(
                    takes.Touched(feedback.robot_time_s(now_s), reading.side, reading.pads.tobytes())
                )
            else:
                station.take_feedback(reading.feedback, now_s)
                offset_s = now_s - feedback.robot_time_s(now_s)
                self._record(takes.Observed(*reading.feedback[:2], offset_s), reading.raw)
        feedback.trouble = self._robot.trouble

    def _record(self, sample: takes.Sample, raw: zmq.Frame | None = None) -> None:
        if self._station.takes.running is not None:
            self._recorder.sample(sample, raw)

    def _read_recorder(self) -> None:
        for message in self._recorder.receive():
            if isinstance(message, takes.Progress):
                self._station.takes.take_progress(message, time.monotonic())
            else:
                self._station.take_finished(message)

    def _read_channel(self) -> None:
        if not sockets.readable(self._channel):
            return
        request, now_s = self._channel.recv_multipart()[0], time.monotonic()
        reply = channel.respond(
            request,
            lambda request: self._station.request(request, now_s),
            lambda: status.describe(self._station, self._hold, self._robot_type, now_s, self._robot.warning),
        )
        self._channel.send(msgspec.json.encode(reply))

    def _dispatch(self) -> None:
        """Sends what must go out ahead of the next action or sample."""
        station = self._station
        while station.takes.outbox:
            self._recorder.command(station.takes.outbox.pop(0))
        while station.robot_outbox:
            self._robot.announce(station.robot_outbox.pop(0), time.monotonic())

    def _tell(self, now_s: float) -> None:
        self._dispatch()
        self._recorder.flush()
        outbox = self._teleop.notices.outbox
        while outbox:
            if not sockets.send(self._acks, vr.encode(outbox.pop(0))):
                self._teleop.source.take_error("acknowledgement queue full; check ack_endpoint", now_s)
        if now_s >= self._narrate_due_s:
            self._narrate_due_s = now_s + _NARRATE_S
            self._narrator.update(self._hold, self._robot.warning, now_s)
