"""Homes the robot and records a take of a fixed length, once for each task.

./run demo                                              in one terminal, with the headset in its page
.venv/bin/python examples/take_script.py [ENDPOINT]     in another
"""

import sys

from telehand.api import Collector, UserError

TASKS = ("pick up the cube", "put the cube down")
FRAMES = 30


def record(collector: Collector) -> None:
    collector.wait_until(lambda status: status.ready and status.headset_connected, timeout_s=60)
    for task in TASKS:
        collector.home()
        collector.choose_task(task)
        collector.arm_on()
        try:
            collector.start_take()
            collector.wait_until(lambda status: status.frames >= FRAMES)
            episode = collector.save_take()
        finally:
            collector.arm_off()
        print(f"{task}: episode {episode.index}, {episode.frames} frames, {episode.quality}")


if __name__ == "__main__":
    try:
        with Collector(*sys.argv[1:]) as collector:
            record(collector)
    except UserError as error:
        sys.exit(str(error))
