"""Derives the four Fourier models, their meshes and their reference poses from Fourier's URDFs.

The source package is 196 MB, so it gets a throwaway environment. From the repository's root:

    python -m venv work_dirs/models
    work_dirs/models/bin/pip install numpy scipy pin pymeshlab==2025.7.post1
    work_dirs/models/bin/pip install --no-deps fourier-robot-descriptions==0.2.7
    PYTHONPATH=src work_dirs/models/bin/python -m scripts.fourier_models

A mesh that exists is kept: delete it to make it again. `robot.toml` and `preset.toml` are not generated.
"""

import itertools
from pathlib import Path

from scripts.fourier_models import meshes, reference
from scripts.fourier_models.mjcf import Humanoid

ROOT = Path(__file__).parents[2]
ROBOTS = ROOT / "src" / "telehand" / "robots"


def main() -> None:
    presets = list(itertools.product(("gr2", "gr3"), ("fdh6", "fdh12")))
    for body, hand in presets:
        humanoid, folder = Humanoid(body, hand), ROBOTS / f"{body}_{hand}"
        for link, file in humanoid.mesh_files.items():
            source = humanoid.urdf.mesh_path(link)
            if source and not (ROBOTS / file).exists():
                meshes.lighten(source, ROBOTS / file, meshes.triangles(link))
        folder.mkdir(exist_ok=True)
        (folder / "model.xml").write_text(humanoid.xml())
        print(f"{folder.name}: {sum(map(meshes.triangles, humanoid.mesh_files))} triangles")
    (ROOT / "tests" / "data" / "fourier-poses.json").write_text(reference.poses_json(presets))


if __name__ == "__main__":
    main()
