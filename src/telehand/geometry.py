"""Poses and rotations. Quaternions are unit length with w first; `a_from_b` maps frame b into frame a.

Plain tuples, not NumPy: at this size they are several times faster, and immutable.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Matrix3 = tuple[Vec3, Vec3, Vec3]

ZERO: Vec3 = (0.0, 0.0, 0.0)
IDENTITY: Quat = (1.0, 0.0, 0.0, 0.0)


class Pose(NamedTuple):
    position_m: Vec3
    quat_wxyz: Quat


def add(a: Vec3, b: Vec3, scale: float = 1.0) -> Vec3:
    """a + scale * b"""
    return (a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2])


def subtract(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def multiply(a: Quat, b: Quat) -> Quat:
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def conjugate(q: Quat) -> Quat:
    return (q[0], -q[1], -q[2], -q[3])


def normalized(q: Quat) -> Quat:
    norm = math.hypot(*q)
    return (q[0] / norm, q[1] / norm, q[2] / norm, q[3] / norm)


def rotate(q: Quat, v: Vec3) -> Vec3:
    w, x, y, z = q
    tx, ty, tz = 2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0])
    return (
        v[0] + w * tx + y * tz - z * ty,
        v[1] + w * ty + z * tx - x * tz,
        v[2] + w * tz + x * ty - y * tx,
    )


def aligned(q: Quat, reference: Quat) -> Quat:
    """The same rotation as `q`, with the sign that lies nearer to `reference`."""
    dot = q[0] * reference[0] + q[1] * reference[1] + q[2] * reference[2] + q[3] * reference[3]
    return q if dot >= 0 else (-q[0], -q[1], -q[2], -q[3])


def rotation_vector(start: Quat, end: Quat) -> Vec3:
    """Axis times angle of the shortest turn from `start` to `end`, in the frame that both are given in."""
    w, x, y, z = multiply(end, conjugate(start))
    sine = math.hypot(x, y, z)
    scale = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w) if sine > 1e-12 else 0.0
    return (x * scale, y * scale, z * scale)


def quat_from_rotation_vector(turn_rad: Vec3) -> Quat:
    angle = math.hypot(*turn_rad)
    scale = math.sin(angle / 2) / angle if angle > 1e-12 else 0.5
    return (math.cos(angle / 2), turn_rad[0] * scale, turn_rad[1] * scale, turn_rad[2] * scale)


def quat_from_matrix(rows: Sequence[Sequence[float]]) -> Quat:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rows
    # Each row is the quaternion times one of its own components; the largest is the best conditioned.
    products = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    return normalized(products[max(range(4), key=lambda i: products[i][i])])


def compose(a_from_b: Pose, b_from_c: Pose) -> Pose:
    position_m, quat = a_from_b
    return Pose(add(position_m, rotate(quat, b_from_c.position_m)), multiply(quat, b_from_c.quat_wxyz))


def inverse(a_from_b: Pose) -> Pose:
    quat = conjugate(a_from_b.quat_wxyz)
    return Pose(rotate(quat, subtract(ZERO, a_from_b.position_m)), quat)


def separation(a: Pose, b: Pose) -> tuple[float, float]:
    """How far apart two poses are, in metres and in radians."""
    return math.dist(a.position_m, b.position_m), math.hypot(*rotation_vector(a.quat_wxyz, b.quat_wxyz))


def blend(start: Pose, end: Pose, share: float) -> Pose:
    """Linear in position; a normalised linear mix of the quaternions, the short way round."""
    a, b, rest = start.quat_wxyz, aligned(end.quat_wxyz, start.quat_wxyz), 1 - share
    mixed = (
        rest * a[0] + share * b[0],
        rest * a[1] + share * b[1],
        rest * a[2] + share * b[2],
        rest * a[3] + share * b[3],
    )
    return Pose(add(start.position_m, subtract(end.position_m, start.position_m), share), normalized(mixed))
