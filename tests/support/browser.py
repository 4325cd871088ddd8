"""Headless Chromium with IWER, Meta's WebXR emulator, around the real page."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from telehand import geometry as g
from tests.support.waiting import require, wait_for

_IWER = Path(__file__).parents[2] / "web/node_modules/iwer/build/iwer.min.js"
_FLAGS = (
    "--use-angle=swiftshader --enable-unsafe-swiftshader --disable-background-networking "
    "--disable-component-update --disable-sync --disable-quic --no-first-run "
    # Without a graphics card, Chromium paints far faster by itself than through GL.
    "--disable-accelerated-2d-canvas --disable-gpu-compositing --disable-gpu-rasterization"
)
# IWER marks every pose as guessed and never loses one, so `tracking` takes both over.
_SET_UP = """
window.device = new IWER.XRDevice({...IWER.metaQuest3, ...DEVICE});
device.installRuntime({forceInstall: true});
window.tracking = {left: 'good', right: 'good'};
const realGetPose = IWER.XRFrame.prototype.getPose;
IWER.XRFrame.prototype.getPose = function (space, base) {
  const owner = [...this.session.inputSources].find((source) => source.gripSpace === space);
  const state = owner ? tracking[owner.handedness] : 'good';
  if (state === 'null') return null;
  return new IWER.XRPose(realGetPose.call(this, space, base).transform, state === 'guessed');
};
window.sent = {count: 0, last: null, gazeMs: 0, actions: []};
const realSend = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
  if (new URL(this.url).pathname !== '/ws') return realSend.call(this, text);
  const frame = JSON.parse(text);
  sent.gazeMs += Math.min(frame.client_time_ms - (sent.last ?? frame).client_time_ms, 200);
  sent.actions.push(...frame.actions);
  sent.count += 1;
  sent.last = frame;
  window.afterSend?.(frame);
  realSend.call(this, text);
};
window.pulses = {left: [], right: []};
for (const hand in pulses) {
  const motor = device.controllers[hand].inputSource.gamepad.hapticActuators[0];
  motor.pulse = async (strength, durationMs) => pulses[hand].push(`${strength} ${durationMs}`);
}
"""
# For pictures: the pages smooth their edges only where there is a graphics card.
SMOOTH_EDGES = """
const {getContext} = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  return getContext.call(this, kind, {...options, antialias: true});
};
"""
BUTTONS = {"A": ("right", "a-button"), "B": ("right", "b-button"), "X": ("left", "x-button")}
BUTTONS |= {
    f"{hand} {name}": (hand, key)
    for hand in ("left", "right")
    for name, key in (("grip", "squeeze"), ("trigger", "trigger"), ("stick", "thumbstick"))
}


@contextmanager
def chromium():
    path = require(
        next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None),
        "Chromium",
    )
    require(_IWER.exists(), "IWER; run `npm ci` in web/")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS.split())
        yield browser
        browser.close()


class HeadsetPage:
    def __init__(self, browser, url, device="{}", size=(320, 200), script=""):
        """`script` runs before the page's own. A certificate is accepted, as its operator would."""
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, ignore_https_errors=True)
        self.page.set_default_timeout(60_000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        # The emulator catches what the frame loop throws, and only logs it.
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        if device:
            self.page.add_init_script(f"{_IWER.read_text()};{_SET_UP.replace('DEVICE', device)};{script}")
        self.page.goto(url)

    def close(self):
        self.page.close()

    def enter(self, label="ENTER MR"):
        self.page.get_by_role("button", name=label).click()
        self.do("")

    def do(self, script):
        """Returns the frame that the page sent, once the change has had three frames to show."""
        count = self.page.evaluate(f"() => {{ {script}; return sent.count; }}")
        self.until(f"sent.count >= {count + 3}")
        return self.page.evaluate("sent.last")

    def until(self, condition):
        # Not `wait_for_function`, which needs the `eval` that the page's security policy forbids.
        wait_for(lambda: self.page.evaluate(f"() => {condition}"), condition)

    def set(self, value, *buttons):
        calls = (
            "device.controllers.{}.updateButtonValue('{}', {})".format(*BUTTONS[name], value)
            for name in buttons
        )
        return self.do(";".join(calls))

    def tap(self, button):
        """Down for one frame, so that it is a short press even when frames are few."""
        hand, key = BUTTONS[button]
        self.do(
            f"""device.controllers.{hand}.updateButtonValue('{key}', 1);
            window.afterSend = (frame) => {{
              if (!frame.controllers.{hand}.buttons.slice(4).some((button) => button.pressed)) return;
              device.controllers.{hand}.updateButtonValue('{key}', 0);
              window.afterSend = null;
            }}"""
        )
        self.until("!window.afterSend")
        self.do("")

    def hold(self, *buttons, until=lambda: None):
        self.set(1, *buttons)
        until()
        self.set(0, *buttons)

    def look(self, left_deg, up_deg):
        turns = (g.quat_from_rotation_vector(np.radians(way)) for way in ((0, left_deg, 0), (up_deg, 0, 0)))
        self.do("device.quaternion.set({1}, {2}, {3}, {0})".format(*g.multiply(*turns)))

    def feels(self, hand, strength, duration_ms):
        """Waits for that pulse, and forgets the hand's pulses so far."""
        self.until(f"pulses.{hand}.includes('{strength} {duration_ms}') && (pulses.{hand} = []) && true")

    def text(self, element_id):
        return self.page.text_content(f"#{element_id}")
