"""Poses of the source URDFs by Pinocchio, which shares no code with the models that they test."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pinocchio

from scripts.fourier_models.urdf import CREDIT, Urdf
from telehand.protocol.hand_models import MODELS, SIDES

_ARM = (
    "shoulder_pitch",
    "shoulder_roll",
    "shoulder_yaw",
    "elbow_pitch",
    "wrist_yaw",
    "wrist_pitch",
    "wrist_roll",
)
_POSES_PER_ARM = 3


def poses_json(presets: Iterable[tuple[str, str]]) -> str:
    about = f"{CREDIT}, with Pinocchio. URDF angles in; poses in the torso's frame out."
    chance = np.random.default_rng(0)
    poses = [
        json.dumps(_random_pose(body, hand, side, chance))
        for body, hand in presets
        for side in SIDES * _POSES_PER_ARM
    ]
    return f'{{"about": "{about}", "poses": [\n' + ",\n".join(poses) + "\n]}\n"


def _random_pose(body: str, hand: str, side: str, chance: np.random.Generator) -> dict[str, Any]:
    model = pinocchio.buildModelFromUrdf(str(Urdf(body, hand).path), mimic=True)
    data, letter = model.createData(), side[0].upper()
    arm = [model.joints[model.getJointId(f"{side}_{name}_joint")].idx_q for name in _ARM]
    fingers = [model.joints[model.getJointId(f"{letter}_{n}_joint")].idx_q for n in MODELS[hand].joint_names]
    qpos = chance.uniform(model.lowerPositionLimit, model.upperPositionLimit).round(3)
    pinocchio.framesForwardKinematics(model, data, qpos)

    def torso_from(link: str) -> Any:
        return data.oMf[model.getFrameId("torso_link")].actInv(data.oMf[model.getFrameId(link)])

    tips = [f"{letter}_{digit}_tip_link" for digit in ("thumb", "index", "middle", "ring", "pinky")]
    return {
        "robot": f"{body}_{hand}",
        "side": side,
        "arm_rad": qpos[arm].tolist(),
        "fingers_rad": qpos[fingers].tolist(),
        "torso_from_eef": torso_from(f"{letter}_hand_base_link").homogeneous[:3].round(6).tolist(),
        "tips_m": [torso_from(tip).translation.round(6).tolist() for tip in tips],
    }
