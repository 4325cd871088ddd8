"""Finds out from a user's model which way its fingers close."""

import itertools
import logging
from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from telehand.robots.own.skeleton import Skeleton

log = logging.getLogger(__name__)

Ends = dict[str, tuple[float, float]]


def finger_ends(skeleton: Skeleton, arm: str, fingers: list[str]) -> Ends:
    """Closed is whichever end of each driven joint brings the fingers nearest together.

    A lone jaw is taken to close at the end nearer to zero.
    """
    model = skeleton.model
    leaders = [name for name in fingers if name not in skeleton.mimics]
    followers = [name for name in fingers if skeleton.mimics.get(name, [""])[0] in leaders]
    bodies = set(map(skeleton.body_of, fingers))
    looped = any(bodies & set(skeleton.path(body)) for body in _loop_bodies(model))
    if looped or len(leaders) > 4 or not all(skeleton.joints[name].limited[0] for name in leaders):
        log.warning(
            "warning: the model does not show how %s's gripper closes, so its fingers are drawn still. "
            "To move them, set robot.groups.%s.fingers.",
            *(arm, arm),
        )
        return {}
    data = mujoco.MjData(model)
    geoms = [index for index, body in enumerate(model.geom_bodyid) if bodies & set(skeleton.path(int(body)))]

    def positions(of_leaders: Iterable[float]) -> dict[str, float]:
        values = dict(zip(leaders, of_leaders, strict=True))
        for name in followers:
            leader, coefficients = skeleton.mimics[name]
            moved = values[leader] - skeleton.joints[leader].qpos0[0]
            values[name] = float(skeleton.joints[name].qpos0[0] + np.polyval(coefficients[::-1], moved))
        return values

    def spread_m2(choice: tuple[tuple[float, ...], ...]) -> float:
        for name, value in positions(closed for closed, _ in choice).items():
            data.joint(name).qpos = value
        mujoco.mj_kinematics(model, data)
        return round(float(data.geom_xpos[geoms].var(0).sum()), 9) if len(bodies) > 1 and geoms else 0.0

    ends_of = [tuple(sorted(skeleton.limits(name), key=abs)) for name in leaders]
    ways = [(ends, ends[::-1]) for ends in ends_of]
    best = min(itertools.product(*ways), key=spread_m2)
    closed, opened = (positions(ends[side] for ends in best) for side in (0, 1))
    return {name: (closed[name], opened[name]) for name in closed if closed[name] != opened[name]}


def _loop_bodies(model: Any) -> list[int]:
    """Those that a constraint ties together, as in a four-bar linkage."""
    owners = {
        int(mujoco.mjtObj.mjOBJ_BODY): range(model.nbody),
        int(mujoco.mjtObj.mjOBJ_SITE): model.site_bodyid,
    }
    tied = zip(model.eq_objtype.tolist(), model.eq_obj1id.tolist(), strict=True)
    return [int(owners[kind][index]) for kind, index in tied if kind in owners]
