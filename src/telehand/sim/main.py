"""The simulator as a robot-side node: it binds the ZMQ transport and runs the world in real time."""

import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from typing import Any

import mujoco
import numpy as np
import zmq

from telehand.config.schema import Config
from telehand.errors import BadMessage
from telehand.links import sockets
from telehand.protocol.robot import Image, decode_action, encode_observation
from telehand.robots.description import Robot
from telehand.robots.presets import robot_of
from telehand.sim import renderers
from telehand.sim.world import TIMESTEP_S, World

log = logging.getLogger(__name__)

_OBSERVATIONS_PER_PICTURE = 3
_MOST_PENDING = 4
_MOST_CATCH_UP_S = 0.1  # after a longer stall the world loses time, rather than stall further


class Cameras:
    """Renders on a thread of its own, from a copy of the state, so that pictures never hold up the joints."""

    def __init__(self, config: Config, robot: Robot, model: Any) -> None:
        backend, self._model = renderers.choose(config.sim.renderer), model
        self._names = [name for name in robot.cameras if name not in config.transport.disabled_cameras]
        self._order = [2, 1, 0] if config.transport.convert_bgr_to_rgb else [0, 1, 2]
        self._data = mujoco.MjData(model)
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[tuple[float, Future[dict[str, Image]]]] = deque()
        self._renderer: renderers.Renderer | None = None
        if backend != "none":
            size = (config.sim.image_height, config.sim.image_width)
            self._renderer = self._thread.submit(renderers.create, backend, model, *size).result()

    def trigger(self, qpos: Any, time_s: float) -> bool:
        """Returns false if the renderer is too far behind. A short queue rides out one slow picture."""
        if accepted := len(self._pending) < _MOST_PENDING:
            self._pending.append((time_s, self._thread.submit(self._render, qpos.copy())))
        return accepted

    def collect(self) -> tuple[dict[str, Image], dict[str, float]]:
        """Each picture once, with the time that it shows."""
        if not self._pending or not self._pending[0][1].done():
            return {}, {}
        time_s, future = self._pending.popleft()
        return future.result(), dict.fromkeys(future.result(), time_s)

    def close(self) -> None:
        if self._renderer:
            self._thread.submit(self._renderer.close)
        self._thread.shutdown()

    def _render(self, qpos: Any) -> dict[str, Image]:
        if self._renderer is None:
            return {}
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        return {
            name: np.take(self._renderer.render(self._data, name), self._order, 2) for name in self._names
        }


def run(config: Config, stop: Event, on_ready: Callable[[], None]) -> None:
    robot = robot_of(config)
    with ExitStack() as stack:
        context = zmq.Context()
        stack.callback(context.destroy)
        observations = sockets.open_socket(context, zmq.PUB, bind=config.transport.sub_endpoint)
        actions = sockets.open_socket(context, zmq.SUB, bind=config.transport.pub_endpoint)
        world = World(config, robot)
        cameras = Cameras(config, robot, world.model)
        stack.callback(cameras.close)
        on_ready()

        period_s = 1 / (config.collection.storage.fps * _OBSERVATIONS_PER_PICTURE)
        start_s = world_s = time.monotonic()
        last_picture, complaint = -1, ""
        while not stop.is_set():
            time.sleep(period_s - (time.monotonic() - start_s) % period_s)
            for raw in sockets.drain(actions):
                try:
                    action = decode_action(raw.buffer, len(robot.initial_qpos))
                except BadMessage as error:
                    if complaint != (complaint := str(error)):
                        log.warning("Ignored an invalid action: %s", error)
                    continue
                if action.target == "real":
                    world.command(action.qpos)

            now_s = time.monotonic()
            world_s = max(world_s, now_s - _MOST_CATCH_UP_S)
            if steps := int((now_s - world_s) / TIMESTEP_S):
                world.step(steps)
                world_s += steps * TIMESTEP_S
            images, image_t = cameras.collect()
            picture = int((now_s - start_s) / period_s / _OBSERVATIONS_PER_PICTURE)
            if picture > last_picture and cameras.trigger(world.data.qpos, now_s):
                last_picture = picture
            extra = {"image_t": image_t, "objects": {"cube": world.cube_pose()}, "sim_time": world.data.time}
            sockets.send(observations, encode_observation(now_s, robot.split(world.qpos()), images, **extra))
