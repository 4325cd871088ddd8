"""How many takes of each task count toward its target. A file is read again only when it has changed."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from telehand.dataset.layout import INFO_PATH
from telehand.dataset.reader import Dataset
from telehand.dataset.review import REVIEWS_PATH, read_reviews
from telehand.dataset.staging import Stamp, stamp
from telehand.errors import UserError


class Tally:
    def __init__(self) -> None:
        self._datasets: dict[Path, _Count] = {}

    def add(self, root: Path, episode_index: int, task: str) -> None:
        if count := self._datasets.get(root):
            count.add(episode_index, task)

    def forget(self, root: Path) -> None:
        self._datasets.pop(root, None)

    def done(self, roots_by_task: Mapping[str, Path], held: Collection[Path]) -> dict[str, int]:
        """Only this recorder adds to the `held` datasets, so their lists are read just once."""
        counts = {}
        for root in set(roots_by_task.values()):
            count = self._datasets.get(root)
            if not count or (root not in held and count.listed != stamp(root / INFO_PATH)):
                count = self._datasets[root] = _Count(root)
            counts[root] = count.by_task()
        return {task: counts[root][task] for task, root in roots_by_task.items()}


class _Count:
    def __init__(self, root: Path) -> None:
        self._root, self.listed = root, stamp(root / INFO_PATH)
        self._tasks: dict[int, list[str]] = {}
        self._verdicts: dict[int, str] = {}
        with suppress(UserError):  # not there yet; or damaged, which choosing it reports
            for episode in Dataset(root).episodes:
                self._tasks[episode.index], self._verdicts[episode.index] = episode.tasks, episode.verdict
        self._reviewed: Stamp = None
        self._counted: Counter[str] | None = None

    def add(self, episode_index: int, task: str) -> None:
        self._tasks[episode_index], self._counted = [task], None

    def by_task(self) -> Counter[str]:
        if (reviewed := stamp(self._root / REVIEWS_PATH)) != self._reviewed:
            self._reviewed, self._counted = reviewed, None
            with suppress(OSError):
                self._verdicts |= {index: each.qc_verdict for index, each in read_reviews(self._root).items()}
        if self._counted is None:
            kept = (tasks for index, tasks in self._tasks.items() if self._verdicts.get(index) != "fail")
            self._counted = Counter(task for tasks in kept for task in tasks)
        return self._counted
