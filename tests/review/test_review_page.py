"""The Review page in Chromium. Any error on its console fails a test."""

import itertools
import json
import threading
from contextlib import closing

import numpy as np
import pytest
import zmq

from telehand.control.shapes import shapes_of
from telehand.dataset.reader import Dataset
from telehand.dataset.review import REVIEWS_PATH, Review, read_reviews, write_review
from telehand.protocol import view
from telehand.robots.presets import load_config
from tests.console.page import ConsolePage
from tests.datasets import samples
from tests.support.takes import ROBOT, open_recorder, record, rgb_of
from tests.support.waiting import wait_for

# Of each camera, once all have come to rest.
_COLOURS = """() => {
  const videos = [...document.querySelectorAll('.placed video')];
  if (videos.length < 3 || videos.some((video) => video.seeking || !video.paused)) return null;
  return videos.map((video) => {
    const pen = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
    pen.drawImage(video, 0, 0);
    return [...pen.getImageData(30, 20, 1, 1).data].slice(0, 3);
  });
}"""
# Drawn in software, the twin would take most of each test's time.
_NO_WEBGL = """
const real = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  return kind === '2d' ? real.call(this, kind, options) : null;
};
"""
# Passes for a graphics card, with which the twin is drawn at the next frame, and keeps what was drawn.
_KEEP_PICTURE = """
const real = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) {
  return real.call(this, kind, {preserveDrawingBuffer: true, antialias: false});
};
const extension = WebGL2RenderingContext.prototype.getExtension;
WebGL2RenderingContext.prototype.getExtension = function (name) {
  return name === 'WEBGL_debug_renderer_info' ? null : extension.call(this, name);
};
"""
_ONCE_DRAWN = """async (canvas) => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  return canvas.toDataURL();
}"""


class ReviewPage(ConsolePage):
    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose(self, name):
        self.page.select_option("#dataset-choice", label=name)

    def shows(self, take, frame):
        """Neighbouring frames are 20 apart in red, and neighbouring takes 40 in blue."""
        wanted = [rgb_of(take, frame, camera) for camera in range(3)]
        wait_for(lambda: self.text("#frame") == f"frame {frame}", f"the cursor to be on frame {frame}")
        wait_for(
            lambda: (seen := self.page.evaluate(_COLOURS)) and np.allclose(seen, wanted, atol=8),
            lambda: f"take {take}, frame {frame}: {wanted}, not {self.page.evaluate(_COLOURS)}",
        )

    def click_along(self, selector, share):
        target = self.page.locator(selector).first
        target.click(position={"x": target.bounding_box()["width"] * share, "y": 10})

    def rows(self):
        return [int(text) for text in self.page.locator("#rows li > b").all_text_contents()]

    def forgive(self, status):
        """Chromium logs each refused request."""
        self.errors[:] = [error for error in self.errors if f"status of {status}" not in error]


@pytest.fixture
def visit(browser, serve):
    pages = []

    def visit(url=None, script=_NO_WEBGL):
        pages.append(ReviewPage(browser, url or serve().url, (1100, 680), script))
        return pages[-1]

    yield visit
    for page in pages:
        page.close()
        assert page.errors == []


@pytest.mark.parametrize("kind", ["v2.1", "v3.0", "packed", "open", "late"])
def test_every_camera_shows_exactly_the_cursors_frame(visit, sample, kind):
    sample(kind)
    page = visit()
    page.shows(0, 0)
    page.keys("End")
    page.shows(0, 13)
    page.keys("ArrowDown", "ArrowDown")
    for frame in range(11):
        page.shows(2, frame)
        page.keys("ArrowRight")
    page.click_along("#timeline", 3.5 / 11)
    page.shows(2, 3)
    page.click_along("#plots .scrub", 6.5 / 11)
    page.shows(2, 6)
    assert page.text("#plots .reading") == "0.060.07"  # state, and action
    page.keys("ArrowUp", "ArrowRight")
    page.shows(1, 1)
    page.keys("k")
    page.shows(1, 2)  # it plays to its own end, and not into the next episode


def test_playing_moves_all_cameras_and_a_pause_lands_on_one_frame(visit, tmp_path):
    with closing(open_recorder(tmp_path / "day/pick")) as recorder:
        record(recorder, 0, 300)
        record(recorder, 1, 12)
    page = visit()
    page.shows(0, 0)
    page.keys("j", "k")
    played = "[...document.querySelectorAll('video')].every((video) => video.currentTime > 0.3)"
    wait_for(lambda: page.page.evaluate(f"() => {played}"), "all cameras to play")
    page.keys("k")
    frame = int(page.page.get_attribute("#timeline", "aria-valuenow"))
    assert frame > 0
    page.shows(0, frame)
    page.keys("Home", "Shift+ArrowRight")
    page.shows(0, 30)
    page.page.check("#autoplay")
    page.keys("p")
    page.shows(1, 11)


def test_keys_judge_a_day_and_notes_stay_text(visit, sample):
    root, text = sample("v3.0"), "pfun k <img src=x> 杯"
    page = visit()
    page.until("#title", "Episode 0")
    page.press("To do")
    page.keys("n")
    page.page.keyboard.type(text)
    page.page.click("#rows li:nth-child(2)")  # at once, with the note not yet sent
    page.until("#task", samples.TAKES[1][1])
    assert page.page.input_value("#note") == ""
    page.keys("f", "p")
    wanted = {0: Review(0, "", text), 1: Review(1, "fail"), 2: Review(2, "pass")}
    wait_for(lambda: read_reviews(root) == wanted, lambda: str(read_reviews(root)))
    assert text in page.text("#rows")
    assert page.rows() == [0, 1, 2]
    assert page.page.locator("img").count() == 0
    for name, rows in (("To do", [0]), ("Passed", [2]), ("Red", [1])):
        page.press(name)
        assert page.rows() == rows
    assert "Episode too short" in page.text("#findings")
    page.keys("u")
    page.press("All")
    page.keys("ArrowUp")
    for _ in range(3):  # held down, it repeats
        page.page.keyboard.down("p")
    page.until("#count", "2 of 3")
    wanted |= {0: Review(0, "pass", text), 1: Review(1)}
    wait_for(lambda: read_reviews(root) == wanted, lambda: str(read_reviews(root)))


def test_a_failed_write_is_shown_and_kept_over_a_reload(visit, sample):
    root = sample("v2.1")
    (root / REVIEWS_PATH).symlink_to(root / "gone/qc.jsonl")
    page = visit()
    page.page.on("dialog", lambda dialog: dialog.accept())
    page.page.fill("#note", "dropped it")
    page.keys("Enter", "f")
    page.until("#unsaved", "Not saved: episode 0 of v2.1. The dataset's meta/qc.jsonl cannot be written")
    page.page.reload()
    page.until("#rows", "dropped it")
    assert page.page.is_visible("#unsaved")
    (root / REVIEWS_PATH).unlink()
    page.page.wait_for_selector("#unsaved", state="hidden")
    assert read_reviews(root) == {0: Review(0, "fail", "dropped it")}
    (root / REVIEWS_PATH).unlink()
    (root / REVIEWS_PATH).symlink_to(root / "gone/qc.jsonl")
    page.keys("p")
    page.press("Give up these changes")
    assert page.page.is_hidden("#unsaved")
    assert "Pass" not in page.text("#rows")
    page.forgive(507)


def test_new_datasets_takes_and_redos_appear_by_themselves(visit, tmp_path):
    page, root = visit(), tmp_path / "day/a_typed_task"
    page.until("#nothing", "No takes yet")
    with closing(open_recorder(root, "v3.0")) as recorder:
        record(recorder, 0, 14)
        page.shows(0, 0)
        page.keys("ArrowRight")
        record(recorder, 1, 12)
    write_review(root, Review(1, "fail", "Redone by the operator."))
    page.until("#rows li:last-child", "Redone by the operator.")
    assert page.rows() == [0, 1]
    page.shows(0, 1)


def test_a_thousand_episodes_make_only_the_rows_in_sight(visit, sample):
    root = sample("v2.1")
    with samples.editing_episodes(root) as rows:
        rows += [rows[0] | {"episode_index": index, "tasks": [f"job {index}"]} for index in range(3, 1000)]
    with samples.editing(root / "meta/info.json") as info:
        info["total_episodes"] = 1000
    page = visit()
    page.until("#count", "0 of 1000")
    page.page.eval_on_selector("#episodes", "(box) => { box.scrollTop = box.scrollHeight; }")
    page.until("#rows", "job 999")
    assert len(page.rows()) < 30
    page.page.fill("#search", "#2")
    page.shows(2, 0)
    assert page.rows() == [2]


def test_touch_and_quality_follow_the_cursor(visit, sample):
    sample("touch")
    page = visit()
    heat = "() => document.querySelectorAll('.heat')[1].toDataURL()"
    page.until("#hands", "Right0%")
    resting = page.page.evaluate(heat)
    lane, mark = (page.page.locator(selector).bounding_box() for selector in (".lane", ".lane i"))
    assert np.allclose([mark["x"] - lane["x"], mark["width"]], lane["width"] * 4 / 14, atol=1)
    page.press("Late tick")
    page.shows(0, 4)
    assert "Right27%" in page.text("#hands")
    assert page.page.evaluate(heat) != resting
    assert page.page.locator(".finding[data-now]").count() == 1
    page.keys("ArrowRight")  # inside the span, but not flagged
    assert page.page.locator(".finding[data-now]").count() == 0
    page.keys(*["ArrowLeft"] * 3)
    assert "Rightstale" in page.text("#hands")
    page.keys("ArrowDown")
    page.page.wait_for_selector("#touch", state="hidden")


def test_damage_gives_messages_and_the_take_can_still_be_failed(visit, sample):
    dataset = Dataset(sample("v2.1"))
    dataset.video(0, samples.CAMERAS[1]).path.unlink()
    dataset.data_file(0).write_bytes(b"torn")
    (sample("v3.0") / "meta/info.json").write_text("{")
    page = visit()
    page.until("#views", "episode_000000.mp4 is missing")
    page.until("#no-plots", "episode_000000.parquet cannot be read")
    page.keys("f")
    page.shows(1, 0)
    wait_for(lambda: read_reviews(dataset.root) == {0: Review(0, "fail")})
    page.choose("v3.0")
    page.until("#list-problem", "info.json cannot be read")
    page.choose("v2.1")
    page.shows(1, 0)
    assert page.text("#list-problem") == ""
    page.forgive(422)


class Control(threading.Thread):
    """Says what the page reads of a snapshot, with the real robot's shapes, and obeys a stop."""

    def __init__(self, lab, endpoints):
        super().__init__()
        self.mode, self.commands, self._closing = "off", [], threading.Event()
        self._feed = lab.socket(zmq.PUB, connect=endpoints.console)
        self._channel = lab.socket(zmq.ROUTER, bind=endpoints.commands)
        self._shapes = shapes_of(load_config("dual_franka"), ROBOT)
        self.start()

    def run(self):
        shapes = view.encode(self._shapes)
        for beat in itertools.takewhile(lambda _: not self._closing.is_set(), itertools.count()):
            if self._channel.poll(100):
                *envelope, body = self._channel.recv_multipart()
                self.commands.append(json.loads(body)["cmd"])
                self.mode = "off"
                self._channel.send_multipart([*envelope, b'{"accepted": true, "message": "ARM off."}'])
            if beat % 10 == 0:
                self._feed.send_multipart([view.ROBOT, shapes])
            snapshot = {"robot_id": self._shapes.id, "mode": self.mode, "take": {"recording": False}}
            self._feed.send_multipart([view.STATUS, view.encode(snapshot)])

    def close(self):
        self._closing.set()
        self.join()


def test_arm_is_in_sight_and_the_stop_works_even_while_typing(visit, serve, sample, lab):
    root, server = sample("v2.1"), serve()
    control, page = lab.keep(Control(lab, server.endpoints)), visit(server.url)
    page.until("#state", "ARM off")
    control.mode = "armed"
    page.until("#state", "ARM on")
    page.shows(0, 0)
    page.keys("n", "a", "Space", "b")
    wait_for(lambda: read_reviews(root) == {0: Review(0, "", "a b")})
    assert control.commands == []
    for way in (("Escape", "Enter"), ("Space",), None):
        page.keys(*way) if way else page.press("STOP")
        page.until("#state", "ARM off")
        page.until("#stop", "Confirmed")
        control.mode = "armed"
        page.until("#stop", "Space or Esc")
    assert control.commands == ["web:collect_arm:off"] * 3
    control.close()
    page.until("#state", "State unknown")
    assert page.page.is_visible("#lost")
    page.forgive(503)  # the shapes may be asked for before they have come


def test_the_twin_takes_the_recorded_pose_but_not_another_robots(visit, serve, sample, lab):
    sample("v2.1", "pick")
    with samples.editing(sample("v3.0") / "meta/info.json") as info:
        info["robot_type"] = "so101"
    server = serve()
    lab.keep(Control(lab, server.endpoints))
    page = visit(server.url, script=_KEEP_PICTURE)
    page.page.wait_for_selector("#twin[data-posed]")
    # Stalls of this page may bring the banner, which would change the twin's size.
    page.page.add_style_tag(content="#lost { display: none }")

    def at(key, frame):
        page.keys(key)
        page.shows(0, frame)
        return page.page.eval_on_selector("#twin canvas", _ONCE_DRAWN)

    first = at("Home", 0)
    assert at("End", 13) != first
    assert at("Home", 0) == first
    page.choose("v3.0")
    page.until("#no-twin", "not those of")
    assert page.page.is_hidden("#twin canvas")
    page.forgive(503)
