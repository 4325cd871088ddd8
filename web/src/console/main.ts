// The Collect page: shows what control sees, sends its buttons' commands, and lets the mouse drive.

import "./style.css";
import "./collect.css";
import { FeedSocket } from "../shared/feed";
import { StatusFeed } from "../shared/status";
import type { RobotShapes, Snapshot } from "../shared/wire";
import { Cameras } from "./cameras";
import { type Command, send, StopButton, tell } from "./commands";
import { byId, setAttribute, setText, token, withToken } from "./dom";
import { Drive, type Setup } from "./drive";
import { Driver } from "./driver";
import { showHeader } from "./header";
import { offerHeadsetLink } from "./headset-link";
import { showFigures, showLost, showSnapshot } from "./panels";
import { Tasks } from "./tasks";
import { Traces } from "./traces";
import { Viewport } from "./viewport";

const REFRESH_MS = 100;
const DIAGNOSE_MS = 2000;
const PROBLEMS = {
  waiting: "Waiting for control…",
  control: "Control is not answering. Look at its terminal.",
  console: "The connection to the console is lost. Reconnecting…",
  token: "The token is wrong. Open the address that the terminal printed.",
};

showHeader("Collect");
offerHeadsetLink();
const viewport = new Viewport(byId("twin"));
const status: StatusFeed = new StatusFeed(token, takeSnapshot, (robot) => void takeRobot(robot));
const driver = new Driver(() => status.latest);
const stop = new StopButton(() => driver.hold());
const [cameras, traces] = [new Cameras(), new Traces()];
const tasks = new Tasks((prompt) => command("task", prompt));
let drive: Drive | undefined;
let block: number[] | undefined;
let shown: Snapshot | undefined;
let refreshes = 0;
let silence = { refreshes: 0, diagnosedMs: -Infinity, problem: PROBLEMS.waiting };

async function command(name: Command, prompt = ""): Promise<boolean> {
  return !!shown && send(name, (status.latest ?? shown).time_s, prompt);
}

function takeSnapshot(snapshot: Snapshot): void {
  viewport.pose(snapshot.qpos, snapshot.arms);
  if (snapshot.mode === "off") stop.noteStopped();
  driver.observe(snapshot);
  traces.take(snapshot);
}

function takeBlock(pose: number[] | undefined): void {
  drive?.props.showBlock(pose);
  block = pose;
  viewport.redraw();
}

async function takeRobot(robot: RobotShapes): Promise<void> {
  drive?.dispose();
  drive = undefined;
  setText(byId("robot"), robot.name);
  traces.showRobot(robot);
  const twin = viewport.show(robot);
  const setup: Setup | undefined = await fetch(withToken("/setup")).then((response) => response.json()).catch(() => undefined);
  if (!setup) return tell("Cannot drive from here. Reload the page.", false);
  drive = new Drive(driver, viewport, twin, setup);
  takeBlock(block);
}

/** Tells a dead control from a dead console, and both from a wrong token. */
async function diagnose(): Promise<void> {
  const current = silence;
  current.diagnosedMs = performance.now();
  const response = await fetch(withToken("/setup")).catch(() => undefined);
  const silent = shown ? PROBLEMS.control : PROBLEMS.waiting;
  current.problem = !response ? PROBLEMS.console : response.ok ? silent : PROBLEMS.token;
}

function refresh(): void {
  const [snapshot, nowMs] = [status.latest, performance.now()];
  cameras.judge(nowMs);
  if (!snapshot) {
    // Not at the first sign: after a stall of the page itself, the snapshots are only waiting their turn.
    if (++silence.refreshes < 3 && shown) return;
    if (nowMs - silence.diagnosedMs > DIAGNOSE_MS) void diagnose();
    return showLost(silence.problem);
  }
  silence = { refreshes: 0, diagnosedMs: -Infinity, problem: PROBLEMS.control };
  if (shown && snapshot.notice.id !== shown.notice.id && snapshot.notice.text) tell(snapshot.notice.text, snapshot.notice.good);
  if (shown?.mode === "off" && snapshot.mode !== "off") stop.noteMoving();
  shown = snapshot;
  showLost("");
  showSnapshot(snapshot);
  tasks.show(snapshot);
  if (refreshes % 2 === 0) traces.draw();
  if (refreshes++ % 4 === 0) showFigures(snapshot);
  document.body.classList.toggle("driving", driver.driving);
  setAttribute(byId("drive"), "hidden", !drive || driver.driving || snapshot.arms.some((arm) => arm.tracked));
  drive?.show(snapshot);
}

// Each button does what its label says, which is what was last shown. A double click must not start anything.
byId("arm").onclick = ({ detail }) => void (shown?.mode === "off" ? detail < 2 && command("arm_on") : stop.press());
byId("record").onclick = ({ detail }) => void (detail < 2 && command(shown?.take.recording ? "save" : "record"));
for (const name of ["discard", "home", "redo", "flight"] as const) byId(name).onclick = () => void command(name);
byId("drive").onclick = () => driver.start();
byId("leave").onclick = () => driver.leave();
byId("reset-view").onclick = () => viewport.resetView();
new FeedSocket("/block", token, (text) => takeBlock(JSON.parse(text as string)), () => takeBlock(undefined));
setInterval(refresh, REFRESH_MS);
