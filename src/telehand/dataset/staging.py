"""Changes several files of a dataset as one step.

New files are built in a staging folder inside the dataset, under their final relative paths. Renaming
that folder to `.commit` is the moment of commitment. Its files are then moved into place, `info.json` last;
if that is interrupted, the next writer to open the dataset finishes it.
"""

import fcntl
import os
import shutil
import tempfile
from pathlib import Path

from telehand.dataset.layout import INFO_PATH
from telehand.errors import UserError

_STAGING, _COMMIT = ".staging-", ".commit"

Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    """Changes when the file does."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def lock(root: Path) -> int:
    """Locks the folder itself, which writes nothing, until the returned descriptor is closed."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise UserError(
            f"Another Telehand is recording into {root}. Stop it, or choose another --dataset."
        ) from None
    return descriptor


def is_ours(path: Path) -> bool:
    return path.name == _COMMIT or path.name.startswith(_STAGING)


def newest(root: Path, relative: str) -> Path:
    """Where a file's committed content is, even while a commit is unfinished."""
    pending = root / _COMMIT / relative
    return pending if pending.exists() else root / relative


def begin(root: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix=_STAGING, dir=root))


def place(staging: Path, relative: str) -> Path:
    path = staging / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def discard(staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)


def commit(root: Path, staging: Path) -> None:
    """Once this returns, the change is certain. `finish_commit` then makes it visible."""
    for path in (*staging.rglob("*"), staging):
        _sync(path)
    staging.rename(root / _COMMIT)
    _sync(root)


def finish_commit(root: Path) -> None:
    pending = root / _COMMIT
    if not pending.exists():
        return
    files = [path.relative_to(pending).as_posix() for path in pending.rglob("*") if path.is_file()]
    folders: set[Path] = set()
    for relative in sorted(files, key=lambda name: (name == INFO_PATH, name.startswith("meta/"), name)):
        (pending / relative).replace(place(root, relative))
        folders.update(Path(relative).parents)
    for folder in folders:
        _sync(root / folder)
    shutil.rmtree(pending)


def recover(root: Path) -> None:
    finish_commit(root)
    for leftover in root.glob(f"{_STAGING}*"):
        discard(leftover)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
