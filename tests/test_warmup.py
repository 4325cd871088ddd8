import json
import math

import pytest

from telehand.control import warmup
from tests.support.desk import Desk, kinematics_of


@pytest.mark.parametrize(("rate_hz", "warms"), [(30, False), (72, True), (120, True), (900, False)])
def test_control_stays_awake_only_around_a_headsets_next_frame(rate_hz, warms, monkeypatch):
    desk, warm_up, rehearsed = Desk(), warmup.WarmUp(kinematics_of("dual_franka")), []
    frame = json.dumps(desk.through_node(desk.browser_frame())[0]).encode()
    warm_up.note_frame(frame, 0.0)
    warm_up.note_frame(frame, 1 / rate_hz)
    assert warm_up.due_s == (pytest.approx(2 / rate_hz - 0.002) if warms else math.inf)

    monkeypatch.setattr(warmup, "encode_action", lambda *action: rehearsed.append(action))
    for late_s, has_input in ((0, False), (0, True), (0.002, False)) if warms else ():
        monkeypatch.setattr(warmup.time, "monotonic", lambda late_s=late_s: 2 / rate_hz + late_s)
        warm_up.run(lambda has_input=has_input: has_input)
    assert (len(rehearsed), warm_up.due_s) == (int(warms), math.inf)
