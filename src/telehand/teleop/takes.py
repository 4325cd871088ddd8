"""Control's view of recording: whether a take runs, and which ones are still on their way to the disk."""

import math
from collections import deque

from telehand.protocol import takes
from telehand.protocol.vr import Event

_RECORDER_TIMEOUT_S = 5.0


class Takes:
    def __init__(self, task: str, save_queue_max: int) -> None:
        self.task, self.save_queue_max = task, save_queue_max
        self.running: int | None = None
        self.saving: dict[int, Event | None] = {}  # by take: the press that waits to hear the outcome
        self.progress = takes.Progress()
        self.saved: deque[takes.Finished] = deque(maxlen=20)
        self.outbox: list[takes.Command] = []
        self._next_id = 0
        self._flagged: deque[tuple[int, str, str]] = deque(maxlen=16)
        self._heard_s = -math.inf

    @property
    def frames(self) -> int:
        """Of the running take. The recorder's last word may still be about the one before."""
        return self.progress.take_frames if self.progress.take_id == self.running else 0

    def why_not_start(self, now_s: float) -> str:
        if self.running is not None:
            return "A take is already running."
        if now_s - self._heard_s > _RECORDER_TIMEOUT_S:
            return "The recorder is not answering."
        if len(self.saving) >= self.save_queue_max:
            return "Earlier takes are still being saved. Wait a moment."
        return ""

    def start(self) -> None:
        self.running, self._next_id = self._next_id, self._next_id + 1
        self.outbox.append(takes.Start(self.running, self.task))

    def stop(self, asked_by: Event | None = None) -> None:
        if self.running is not None:
            self.outbox.append(takes.Stop(self.running))
            self.saving[self.running], self.running = asked_by, None

    def flag(self, code: str, detail: str) -> None:
        if self.running is not None and (self.running, code, detail) not in self._flagged:
            self._flagged.append((self.running, code, detail))
            self.outbox.append(takes.Flag(code, detail))

    def cancel(self) -> None:
        if self.running is not None:
            self.outbox.append(takes.Cancel(self.running))
            self.running = None

    def take_progress(self, progress: takes.Progress, now_s: float) -> None:
        self.progress, self._heard_s = progress, now_s

    def take_finished(self, finished: takes.Finished) -> Event | None:
        if finished.take_id == self.running:  # the recorder had to end it
            self.running = None
        if finished.episode_index is not None:
            self.saved.append(finished)
        return self.saving.pop(finished.take_id, None)
