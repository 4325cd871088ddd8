"""Telehand installed outside the checkout, as users get it."""

import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.support.episodes import info_of

ROOT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv")


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture
def clone(tmp_path):
    """A repository of today's files, with nothing built or installed in it."""
    folder = tmp_path / "a clone"
    listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), listing.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        run("git", *identity, *step, cwd=folder)
    return folder


def without_npm(tmp_path):
    """A PATH that has every program but Node's."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in (path for entry in ("/usr/bin", "/bin") for path in Path(entry).iterdir()):
        if program.name not in ("node", "nodejs", "npm", "npx") and not (folder / program.name).is_symlink():
            (folder / program.name).symlink_to(program)
    return os.environ | {"PATH": str(folder)}


def newest_python():
    """Newer Pythons get newer PyAV and NumPy, which the other tests may never meet."""
    pyenv = sorted(Path.home().glob(".pyenv/versions/3.1[23].*/bin/python"), reverse=True)
    found = (*pyenv, shutil.which("python3.13"), shutil.which("python3.12"), sys.executable)
    return next(path for path in found if path and subprocess.call([path, "--version"]) == 0)


def assert_demo_works(lab, program, preset):
    demo = lab.station("demo", "--autopilot", 1, config=lab.config(preset), program=[program])
    with urllib.request.urlopen(demo.page_url.partition("?")[0] + "app.js") as script:
        assert b"immersive-ar" in script.read()
    assert demo.finish() == 0, demo.output
    assert info_of(lab.dataset)["total_episodes"] == 1


@pytest.mark.peers
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git without npm"])
def test_an_installed_telehand_runs_the_demo(lab, clone, tmp_path, source):
    environment = None
    if source == "wheel":
        run(*UV, "build", "--quiet", "--out-dir", tmp_path / "dist", clone)  # by way of the source archive
        (package,) = (tmp_path / "dist").glob("*.whl")
    else:
        package, environment = f"git+{clone.as_uri()}", without_npm(tmp_path)
    run(*UV, "venv", "--quiet", "--no-project", "-p", newest_python(), tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(
        *UV,
        "pip",
        "install",
        "--quiet",
        "-p",
        python,
        "-c",
        "constraints.txt",
        package,
        cwd=clone,
        env=environment,
    )
    shutil.rmtree(clone)
    assert_demo_works(lab, tmp_path / "env/bin/telehand", "gr3_fdh12" if source == "wheel" else "agibot_g2")


@pytest.mark.peers
@pytest.mark.timeout(900)
def test_run_sets_a_fresh_clone_up(lab, clone):
    run(clone / "run", "--version")
    assert_demo_works(lab, clone / "run", "gr3_fdh12")


def test_run_says_what_to_install_when_no_python_fits(clone, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("bash", "dirname", "cat", "cksum", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    result = subprocess.run(
        [clone / "run", "demo"], env={"PATH": str(folder)}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    assert "needs Python 3.11" in result.stderr
