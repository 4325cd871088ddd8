"""Has control awake, and its code in the processor's caches, when the next frame is due.

Work right after a sleep is several times slower than the same work repeated. This rehearses on its own
copy of the robot, so it changes no decision, and it gives way as soon as the frame comes.
"""

import math
import time
from collections.abc import Callable

from telehand.geometry import add
from telehand.kinematics.ik import Solver
from telehand.kinematics.model import Kinematics
from telehand.protocol import vr
from telehand.protocol.robot import encode_action

_EARLY_S, _LATE_S = 0.002, 0.001  # around the time that a frame is due
_PERIODS_S = (0.007, 0.016)  # a headset's. Faster frames keep control warm, and slower ones are irregular


class WarmUp:
    def __init__(self, kinematics: Kinematics) -> None:
        self._solver, self._home = Solver(kinematics), kinematics.robot.initial_qpos
        poses = {arm.name: kinematics.eef(self._home, arm) for arm in kinematics.robot.arms}
        self._targets = {
            name: pose._replace(position_m=add(pose.position_m, (0.001, 0, 0)))
            for name, pose in poses.items()
        }
        self._frame, self._frame_s = b"", -math.inf
        self.due_s = math.inf

    def note_frame(self, data: bytes, now_s: float) -> None:
        period_s, self._frame, self._frame_s = now_s - self._frame_s, data, now_s
        self.due_s = now_s + period_s - _EARLY_S if _PERIODS_S[0] < period_s < _PERIODS_S[1] else math.inf

    def run(self, has_input: Callable[[], object]) -> None:
        """One round. Call it again for as long as `due_s` has passed."""
        if time.monotonic() > self.due_s + _EARLY_S + _LATE_S:
            self.due_s = math.inf
        elif not has_input():
            vr.decode_from_node(self._frame)
            encode_action(0.0, self._solver.solve(self._targets, self._home).qpos)
