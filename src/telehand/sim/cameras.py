"""The simulated robot's cameras."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import mujoco

from telehand.config.schema import Config
from telehand.protocol.robot import Image
from telehand.robots.description import Robot
from telehand.sim import renderers

_MOST_PENDING = 4


class Cameras:
    """Renders on a thread of its own, from a copy of the state, so that pictures never hold up the joints."""

    def __init__(self, config: Config, robot: Robot, model: Any) -> None:
        backend, self._model = renderers.choose(config.sim.renderer), model
        self._names = [name for name in robot.cameras if name not in config.transport.disabled_cameras]
        self._data = mujoco.MjData(model)
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[tuple[float, Future[dict[str, Image]]]] = deque()
        self._renderer: renderers.Renderer | None = None
        if backend != "none":
            size = (config.sim.image_height, config.sim.image_width)
            self._renderer = self._thread.submit(renderers.create, backend, model, *size).result()

    def trigger(self, qpos: Any, time_s: float) -> None:
        """Skips the picture if the renderer is too far behind. A short queue rides out one slow picture."""
        if len(self._pending) < _MOST_PENDING:
            self._pending.append((time_s, self._thread.submit(self._render, qpos.copy())))

    def collect(self) -> tuple[dict[str, Image], dict[str, float]]:
        """Each picture once, in RGB, with the time that it shows."""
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
        return {name: self._renderer.render(self._data, name) for name in self._names}
