// The headset's page: enters XR, streams the controllers to the node, and shows what comes back.

import { type Action, type Break, type Controllers, Framer, HANDS, NO_CONTROLLERS, readControllers } from "../shared/frames";
import { KEYS } from "../shared/keys";
import { Link } from "../shared/link";
import { StatusFeed } from "../shared/status";
import type { RobotShapes } from "../shared/wire";
import { Herald } from "./herald";
import { offerModes, report, reportStation } from "./landing";
import { View } from "./view";

const FEATURES = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
const STICK_CLICK = 3; // the node reads no such button
const LANDING_MS = 250;
const parameters = new URLSearchParams(location.search);
const token = parameters.get("token") ?? "";
const framer = new Framer();
const herald = new Herald((text, good) => report("message", text, good));
const stickWasDown = { left: false, right: false };
let view: View | undefined;
let session: XRSession | undefined;
let robot: RobotShapes | undefined;
let linkProblem = "";
let actions: Action[] = [];

const status = new StatusFeed(
  token,
  (snapshot) => herald.takeSnapshot(snapshot),
  (shapes) => {
    robot = shapes;
    view?.takeRobot(shapes);
  },
);
const link = new Link(
  token,
  (reply) => herald.takeReply(reply, !!status.latest),
  (problem) => {
    linkProblem = problem;
    report("link", problem || "Connected to the node", !problem);
  },
);

/** No more animation frames may come, so the stop is sent from here. */
function stop(cause: Break, visibility: XRVisibilityState): void {
  framer.noteBreak(cause);
  actions = [];
  link.send(() => framer.encode(performance.now(), NO_CONTROLLERS, visibility));
}

function onFrame(timeMs: number, frame?: XRFrame): void {
  const space = view?.renderer.xr.getReferenceSpace();
  if (!view || !frame || !space) return;
  const controllers = readControllers(frame, space);
  const nowMs = timeMs ?? performance.now();
  const viewer = frame.getViewerPose(space);
  const dwelt = view.dwell.update(nowMs, viewer, controllers);
  if (dwelt && dwelt !== "video") actions.push(dwelt);
  // Sent before drawing, which is the slow part.
  const sent = link.send(() => framer.encode(nowMs, controllers, frame.session.visibilityState, actions));
  // A command that could not go out now must not fire later. But it may have meant "stop".
  actions = sent || !actions.length ? [] : ["hold"];

  const clicked = clickedSticks(controllers);
  if (clicked.includes("left")) view.faceOperator();
  if (clicked.includes("right") || dwelt === "video") herald.confirm(`The video is ${view.nextVideoSize()}.`);
  const known = herald.review(status.latest, linkProblem);
  if (viewer) view.draw(known, controllers, viewer.transform);
}

function clickedSticks(controllers: Controllers): string[] {
  return HANDS.filter((hand) => {
    const wasDown = stickWasDown[hand];
    stickWasDown[hand] = !!controllers[hand].buttons[STICK_CLICK]?.pressed;
    return stickWasDown[hand] && !wasDown;
  });
}

function makeView(): View {
  const made = new View(token);
  if (robot) made.takeRobot(robot);
  document.body.append(made.renderer.domElement);
  return made;
}

async function enter(mode: XRSessionMode): Promise<void> {
  try {
    herald.wake();
    const entered = (session = await navigator.xr!.requestSession(mode, FEATURES));
    entered.addEventListener("visibilitychange", () => {
      if (entered.visibilityState !== "visible") stop("hidden", entered.visibilityState);
    });
    entered.addEventListener("end", () => {
      stop("left_xr", "hidden");
      view?.close();
      herald.attend((session = undefined));
      document.body.classList.remove("immersed");
    });
    view ??= makeView();
    document.body.classList.add("immersed");
    view.open(mode === "immersive-ar");
    view.renderer.setAnimationLoop(onFrame); // first, or three.js would run it on the window's frames too
    await view.renderer.xr.setSession(entered);
    view.renderer.xr.getReferenceSpace()!.addEventListener("reset", () => {
      framer.noteBreak("recentre");
      view?.faceOperator();
    });
    herald.attend(entered);
  } catch (error) {
    report("message", `Could not enter XR: ${error instanceof Error ? error.message : error}`, false);
    await session?.end().catch(() => {});
  }
}

addEventListener("keydown", (event) => {
  const action = KEYS[event.key];
  if (!action || session?.visibilityState !== "visible" || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat && !actions.includes(action)) actions.push(action);
});

setInterval(() => session || reportStation(status.latest, robot?.name), LANDING_MS);
void offerModes((parameters.get("mode") ?? "ar") === "ar", enter);
