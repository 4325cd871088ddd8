"""Closes the right hand until it touches something.

./run hands --sim --object-at 0.5            in one terminal
.venv/bin/python examples/hands_grasp.py     in another
"""

import time

import numpy as np

from telehand.hands import DdsConfig, HandClient


def grasp(dds: DdsConfig) -> None:
    with HandClient(dds) as hands:
        hands.wait("right")
        model = hands.state("right").model
        for closure in np.linspace(0, 1, 101):
            hands.command(right=model.to_radians(closure))
            time.sleep(0.02)
            touch = hands.touch("right")
            if touch is None or touch.age_s > 0.5:
                print("no fresh touch data, so the hand stays where it is")
                return
            if touch.pads.max() > 20:
                print(f"touched at a closure of {closure:.2f}")
                return
        print("closed on nothing")


if __name__ == "__main__":
    grasp(DdsConfig(interface="lo"))
