"""The recorder's loop. It encodes the running take, while a thread saves the finished ones."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import av
import zmq

from telehand.config.schema import Config
from telehand.dataset.review import Review, write_review
from telehand.errors import UserError
from telehand.kinematics.model import Kinematics
from telehand.links import sockets
from telehand.links.recorder import QUEUE
from telehand.protocol import takes
from telehand.protocol.parsing import Buffer
from telehand.recorder import disk
from telehand.recorder.cameras import Cameras, advice
from telehand.recorder.columns import layout_of
from telehand.recorder.preview import Preview
from telehand.recorder.shelf import Shelf, real
from telehand.recorder.take import Interrupted, Take
from telehand.recorder.tally import Tally
from telehand.robots.presets import robot_of

log = logging.getLogger(__name__)

_PROGRESS_S = 0.2
_FAILURES = (UserError, OSError, av.FFmpegError)


def run(config: Config, root: Path, endpoint: str, stop: Event, on_ready: Callable[[], None]) -> None:
    with closing(Recorder(config, root)) as recorder, zmq.Context() as context:
        socket = sockets.open_socket(context, zmq.PAIR, bind=endpoint, queue=QUEUE)
        on_ready()
        progress_due_s = 0.0
        with socket:
            while (waiting := socket.poll(20)) or not stop.is_set():
                if waiting:
                    head, *raw = socket.recv_multipart(copy=False)
                    recorder.handle(takes.decode_from_control(head.buffer), raw[0].buffer if raw else b"")
                finished = recorder.finished()
                if finished or time.monotonic() >= progress_due_s:
                    progress_due_s = time.monotonic() + _PROGRESS_S
                    for message in (recorder.progress(), *finished):
                        sockets.send(socket, takes.encode(message))


class Recorder:
    def __init__(self, config: Config, root: Path) -> None:
        self._config, self._robot = config, robot_of(config)
        self._kinematics = Kinematics(self._robot, config.robot.base_positions_m)  # the saving thread's
        self._shelf, self._tally = Shelf(root, layout_of(config, self._robot)), Tally()
        self._roots_by_task: dict[str, Path] = {}
        self._preview = Preview(config)
        self._cameras = Cameras(config, self._preview)
        self._saver = ThreadPoolExecutor(1)
        self._saves: deque[tuple[Take, Future[takes.Finished]]] = deque()
        self._failed: list[takes.Finished] = []
        self._take: Take | None = None

    def handle(self, message: takes.ToRecorder, raw: Buffer = b"") -> None:
        take = self._take
        if isinstance(message, takes.Observed):
            self._preview.offer_observation(message, raw)
        try:
            match message:
                case takes.ShowTo():
                    self._preview.show_to(message.endpoints)
                case takes.Start():
                    self._stop()
                    if (refusal := self._shelf.refusal()) or not self._shelf.writer:
                        raise UserError(refusal)
                    self._take = Take(message, self._config, self._robot, self._shelf.writer)
                case takes.Select():
                    self._shelf.choose(Path(message.dataset))
                    self._roots_by_task = {
                        task: real(root) for task, root in message.datasets_by_task.items()
                    }
                case takes.Redo():
                    write_review(Path(message.dataset), Review(message.episode_index, "fail", "Redone."))
                case takes.Observed() if take:
                    for problem in self._cameras.problems().values():
                        take.flag("camera_lost", problem)
                    take.add_observation(message, raw, self._cameras.pictures())
                case takes.Sent() if take:
                    take.add_action(message)
                case takes.Touched() if take:
                    take.add_touch(message)
                case takes.Span() if take:
                    take.flag(message.code, message.detail)
                case takes.Stop() if take and take.id == message.take_id:
                    self._stop()
                case takes.Cancel() if take and take.id == message.take_id:
                    self._take = None
                    take.discard()
        except Interrupted:
            self._stop()
        except _FAILURES as error:
            if isinstance(message, takes.Start):
                self._failed.append(_not_saved(message.take_id, error))
            elif take:
                self._take = None
                take.discard()
                self._failed.append(_not_saved(take.id, error))

    def finished(self) -> list[takes.Finished]:
        results, self._failed = self._failed, []
        while self._saves and self._saves[0][1].done():
            take, saved = self._saves.popleft()
            results.append(result := saved.result())
            if result.episode_index is not None:
                self._tally.add(real(take.writer.root), result.episode_index, take.task)
        busy = [take.writer for take in (self._take, *(take for take, _ in self._saves)) if take]
        self._shelf.release(keep=[self._shelf.writer, *busy])
        return results

    def progress(self) -> takes.Progress:
        take = self._take
        take_id, frames, warning = (take.id, take.frames, take.warning) if take else (None, 0, "")
        shelf, refusal = self._shelf, self._shelf.refusal()
        warnings = (advice(self._cameras.problems()), warning, disk.warning(shelf.chosen))
        return takes.Progress(
            str(shelf.chosen),
            shelf.writer.episodes if shelf.writer else 0,
            take_id,
            frames,
            tuple(filter(None, warnings)),
            refusal,
            self._tally.done(self._roots_by_task, shelf.held),
            recorder_id=os.getpid(),
            watched=self._preview.watched,
        )

    def close(self) -> None:
        """Saves the running take, whether or not control lived to ask for it."""
        self._stop()
        self._cameras.close()
        self._preview.close()
        self._saver.shutdown()
        self._shelf.release()

    def _stop(self) -> None:
        if take := self._take:
            self._take = None
            self._saves.append((take, self._saver.submit(self._save, take)))

    def _save(self, take: Take) -> takes.Finished:
        try:
            result = take.save(self._kinematics)
        except _FAILURES as error:
            take.discard()
            return _not_saved(take.id, error)
        log.info("%s", result.message)
        return result


def _not_saved(take_id: int, error: Exception) -> takes.Finished:
    reason = f"Writing failed: {error.strerror}. Check the disk." if isinstance(error, OSError) else error
    log.error("The take was not saved. %s", reason)
    return takes.Finished(take_id, f"The take was not saved. {reason}")
