"""Reads the source URDFs."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]
CREDIT = "Derived from fourier-robot-descriptions 0.2.7 (Fourier, Apache-2.0)"
_BODIES = {"gr2": "gr2t2v2", "gr3": "gr3"}


def numbers(element: ElementTree.Element | None, key: str) -> Floats:
    assert element is not None
    return np.array(element.attrib[key].split(), float)


class Urdf:
    def __init__(self, body: str, hand: str) -> None:
        package = importlib.util.find_spec("fourier_robot_descriptions")
        if package is None or package.origin is None:
            raise SystemExit("fourier-robot-descriptions is not installed. See __main__.py.")
        name = f"{_BODIES[body]}_fourier_hand_{hand.removeprefix('fdh')}dof.urdf"
        self.path = Path(package.origin).parent / "assets" / "urdf" / name
        root = ElementTree.parse(self.path).getroot()
        self.links = {link.attrib["name"]: link for link in root.findall("link")}
        # Each link but the root hangs from one joint.
        self.joints = {joint.findall("child")[0].attrib["link"]: joint for joint in root.findall("joint")}

    def parent(self, link: str) -> str:
        return self.joints[link].findall("parent")[0].attrib["link"]

    def children(self, link: str) -> list[str]:
        return sorted(child for child in self.joints if self.parent(child) == link)

    def mesh_path(self, link: str) -> Path | None:
        mesh = self.links[link].find("visual/geometry/mesh")
        return None if mesh is None else (self.path.parent / mesh.attrib["filename"]).resolve()

    def parent_from_link(self, link: str, angles_rad: Mapping[str, float]) -> Floats:
        joint, matrix = self.joints[link], np.eye(4)
        rotation = Rotation.from_euler("xyz", numbers(joint.find("origin"), "rpy"))
        angle_rad = angles_rad.get(joint.attrib["name"], 0.0)
        if angle_rad:
            rotation *= Rotation.from_rotvec(angle_rad * numbers(joint.find("axis"), "xyz"))
        matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), numbers(joint.find("origin"), "xyz")
        return matrix

    def root_from_link(self, link: str, angles_rad: Mapping[str, float]) -> Floats:
        if link not in self.joints:
            return np.eye(4)
        return self.root_from_link(self.parent(link), angles_rad) @ self.parent_from_link(link, angles_rad)
