"""The demo's script: pick the cube up, once for each take, and put it down somewhere else in between."""

import asyncio
import logging
import random
from typing import Any

import aiohttp
import zmq

from telehand import geometry as g
from telehand.config.schema import Config
from telehand.errors import UserError
from telehand.geometry import Pose, Vec3
from telehand.sim.headset import Stream, VirtualHeadset
from telehand.sim.operator import RATE_HZ, Fumbled, Operator
from telehand.sim.world import CUBE_HALF_M, CUBE_SPREAD_M

log = logging.getLogger(__name__)

_PICKER, _OTHER = "right_arm", "left_arm"
_ABOVE_M: Vec3 = (0.0, 0.0, 0.12)
_MOST_FUMBLES_IN_A_ROW = 4


def run(config: Config, page_url: str, takes: int) -> None:
    context = zmq.Context()

    async def main() -> None:
        async with (
            aiohttp.ClientSession() as client,
            client.ws_connect(page_url.replace("/?", "/ws?")) as socket,
        ):
            headset = VirtualHeadset()
            operator = Operator(config, context, headset, Stream(socket, headset, RATE_HZ))
            await _Script(operator, random.Random(config.sim.seed)).record(takes)

    try:
        asyncio.run(main())
    except (aiohttp.ClientError, ConnectionError):
        raise UserError("The autopilot lost the node. If a headset has the page open, close it.") from None
    finally:
        context.destroy()


class _Script:
    def __init__(self, operator: Operator, chance: random.Random) -> None:
        self._operator, self._chance, self._scene = operator, chance, operator.robot.scene

    async def record(self, takes: int) -> None:
        operator = self._operator
        await operator.take_hold()
        rest, goal, fumbles = dict(operator.targets), self._collect("completed_episodes") + takes, 0
        while self._collect("completed_episodes") < goal:
            try:
                await self._pick_up(rest)
                fumbles = 0
                if self._collect("completed_episodes") < goal:
                    await self._put_down()
            except Fumbled as error:
                if (fumbles := fumbles + 1) >= _MOST_FUMBLES_IN_A_ROW:
                    await self._discard()
                    raise UserError(f"The autopilot could not pick the cube up. {error}") from None
                log.warning("Trying again. %s", error)
                await self._discard()
                await operator.take_hold()
        await operator.press(
            "right.secondary", "ARM off", lambda: not operator.status["collection_teleop_armed"]
        )

    async def _pick_up(self, rest: dict[str, Pose]) -> None:
        operator, saved = self._operator, self._collect("completed_episodes")
        await operator.move(rest)
        await operator.press("right.primary", "the take to start", lambda: self._collect("collecting"))
        await operator.squeeze(
            _PICKER, 0.15
        )  # a gripper that starts closed opens only once its trigger moves
        cube_m = operator.cube_m()
        aside = Pose(g.add(rest[_OTHER].position_m, (-0.03, 0.05, 0.04)), rest[_OTHER].quat_wxyz)
        await operator.move({_PICKER: self._holding(g.add(cube_m, _ABOVE_M)), _OTHER: aside})
        await operator.move({_PICKER: self._holding(cube_m)})
        await operator.squeeze(_PICKER, 1.0)
        await operator.move({_PICKER: self._holding(g.add(cube_m, _ABOVE_M))})
        await operator.wait(0.4)
        lifted_m = operator.cube_m()[2] - cube_m[2]
        if lifted_m < 0.75 * _ABOVE_M[2]:
            raise Fumbled("The cube slipped.")
        log.info("Lifted the cube by %.0f mm.", lifted_m * 1000)
        await operator.press("right.primary", "the take to stop", lambda: not self._collect("collecting"))
        await operator.until("the save", lambda: self._collect("pipeline_state") == "idle")
        if self._collect("completed_episodes") == saved:
            raise Fumbled(operator.status["last_error"])

    async def _put_down(self) -> None:
        x, y = (
            centre + self._chance.uniform(-CUBE_SPREAD_M, CUBE_SPREAD_M) for centre in self._scene.cube_xy_m
        )
        spot_m = (x, y, self._scene.table_centre_m[2] + CUBE_HALF_M + 0.003)
        await self._operator.move({_PICKER: self._holding(spot_m)})
        await self._operator.squeeze(_PICKER, 0.0)
        await self._operator.move({_PICKER: self._holding(g.add(spot_m, _ABOVE_M))})

    async def _discard(self) -> None:
        await self._operator.press(
            "right.primary", "a cancel", lambda: not self._collect("collecting"), hold=True
        )

    def _holding(self, point_m: Vec3) -> Pose:
        quat = self._scene.grasp_quat_wxyz
        return Pose(g.subtract(point_m, g.rotate(quat, self._scene.grasp_point_m)), quat)

    def _collect(self, key: str) -> Any:
        return self._operator.status["collect"][key]
