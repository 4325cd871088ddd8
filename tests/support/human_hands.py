"""Human-shaped hands from outside the project: the poses of Meta's WebXR emulator, IWER (MIT)."""

import re
from functools import cache
from pathlib import Path

import numpy as np

POSES = Path(__file__).parents[2] / "web/node_modules/iwer/lib/device/configs/hand"
JOINTS = {
    "thumb": slice(1, 5),
    "index": slice(6, 10),
    "middle": slice(11, 15),
    "ring": slice(16, 20),
    "pinky": slice(21, 25),
}
FINGERS = ("index", "middle", "ring", "pinky")
FIST_DEG = (85, 100, 60)


@cache
def _read(name):
    found = re.findall(r"offsetMatrix: \[(.*?),\s*\]", (POSES / f"{name}.js").read_text(), re.DOTALL)
    matrices = np.array([text.split(",") for text in found], float).reshape(25, 4, 4)
    return (matrices[:, 3, :3] - matrices[0, 3, :3]) @ matrices[0, :3, :3].T


def pose(name):
    """`relaxed`, `pinch` or `point`: a left hand in its wrist's frame. Thumb +x, palm -y, fingers -z."""
    return _read(name).copy()


def bones_m(hand, digit):
    return np.linalg.norm(np.diff(hand[JOINTS[digit]], axis=0), axis=1)


def bent(hand, finger, angles_deg, spread_deg=0.0):
    """The same bones, with one finger's three joints at these angles from straight."""
    hand, joints = hand.copy(), JOINTS[finger]
    turned, spread = np.radians(np.cumsum(angles_deg)), np.radians(spread_deg)
    ways = np.c_[np.cos(turned) * np.sin(spread), -np.sin(turned), -np.cos(turned) * np.cos(spread)]
    hand[joints][1:] = hand[joints][0] + np.cumsum(ways * bones_m(hand, finger)[:, None], axis=0)
    return hand


def thumb_at(hand, tip_m):
    """The same bones, with the thumb's tip brought to a point within its reach."""
    hand, lengths_m = hand.copy(), bones_m(hand, "thumb")
    chain = hand[JOINTS["thumb"]]
    for _ in range(50):
        chain[3] = tip_m
        for moved, fixed in ((2, 3), (1, 2), (1, 0), (2, 1), (3, 2)):
            bone_m = chain[moved] - chain[fixed]
            chain[moved] = chain[fixed] + bone_m * lengths_m[min(moved, fixed)] / np.linalg.norm(bone_m)
    return hand


def flat():
    hand = pose("point")  # for its thumb, which is stretched out
    for finger in FINGERS:
        hand = bent(hand, finger, (0, 0, 0))
    return hand


def fist():
    hand = pose("relaxed")
    for finger in FINGERS:
        hand = bent(hand, finger, FIST_DEG)
    return thumb_at(hand, hand[12:14].mean(0) - (0, 0.016, 0))  # on the middle finger's second bone


def _bone_angles_rad(hand, digit):
    """Sideways, and curled. A fist's last bone is curled past 180 degrees."""
    x, y, z = np.diff(hand[JOINTS[digit]], axis=0).T
    return np.array([np.arctan2(x, np.hypot(y, z)), np.unwrap(np.arctan2(-y, -z))])


def between(first, second, amount):
    """Turns each bone from one pose towards the other, keeping its length."""
    hand = first + amount * (second - first)
    for digit, joints in JOINTS.items():
        side, curl = (1 - amount) * _bone_angles_rad(first, digit) + amount * _bone_angles_rad(second, digit)
        ways = np.c_[np.sin(side), -np.cos(side) * np.sin(curl), -np.cos(side) * np.cos(curl)]
        hand[joints][1:] = hand[joints][0] + np.cumsum(ways * bones_m(first, digit)[:, None], axis=0)
    return hand


def as_sent(hand, side, size=1.0):
    """The 75 numbers of a frame. IWER makes its right hand by the same mirror."""
    return (hand * size * (1 if side == "left" else -1, 1, 1) + (0.1, 1.2, -0.4)).ravel().tolist()
