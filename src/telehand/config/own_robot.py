"""The keys that describe a user's own robot. Loading fills in from the model whatever is left at None."""

from typing import Annotated

import msgspec

from telehand.geometry import Quat, Vec3

Length = Annotated[float, msgspec.Meta(gt=0)]


class OwnGroup(msgspec.Struct, frozen=True, kw_only=True):
    """An arm if it has an end effector. Otherwise joints that are reported and held, such as a head's."""

    eef_body: str = ""
    joints: tuple[str, ...] | None = None
    reference_body: str = "world"
    base_body: str | None = None
    fingers: dict[str, tuple[float, float]] | None = None  # each joint's position when closed, and when open


class OwnScene(msgspec.Struct, frozen=True, kw_only=True):
    table_centre_m: Vec3 | None = None
    table_size_m: tuple[Length, Length] | None = None
    floor_z_m: float | None = None
    cube_xy_m: tuple[float, float] | None = None
    cube_size_m: tuple[Length, Length, Length] | None = None
    grasp_quat_wxyz: Quat | None = None
    grasp_point_m: Vec3 | None = None
