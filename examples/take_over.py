"""A policy that the operator can take over from. The robot here is only a variable.

./run node                                             in one terminal
.venv/bin/python examples/take_over.py dual_franka     in another

B turns ARM on. Y starts the policy, and Y again takes over. A long press on a grip then moves that arm.
"""

import contextlib
import sys
import time

from telehand.api import Driver, Teleoperator


def lean(home: dict) -> dict:
    """Stands in for a policy: turns each arm's last joint a little away from home."""
    action = {group: values.copy() for group, values in home.items()}
    for values in action.values():
        values[-2] += 0.2
    return action


def run(config: str) -> None:
    with Teleoperator(config, with_policy=True) as operator:
        joints, action, shown = operator.home, None, ""
        while True:
            tick = operator.step(joints, policy=action)  # read `joints` from your robot
            if tick.command:
                joints = tick.command  # and send this to it
            action = lean(operator.home) if tick.driver is Driver.POLICY else None

            for press in tick.presses:
                print("pressed", press, flush=True)
            line = f"{tick.driver} drives" if tick.connected else "no headset"
            for arm, target in tick.targets.items():
                line += f", {arm} to {target.position_m.round(2)}" if target.active else ""
            if line != shown:
                print(shown := line, flush=True)
            time.sleep(1 / 60)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        run(sys.argv[1] if sys.argv[1:] else "dual_franka")
