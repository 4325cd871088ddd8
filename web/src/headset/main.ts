// The headset's page: enters XR, streams the controllers to the node, and passes its replies on.

import { type Action, type Break, Framer, HANDS, NO_CONTROLLERS, readControllers } from "../shared/frames";
import { pulse } from "./haptics";
import { KEYS } from "../shared/keys";
import { Link, type Reply } from "../shared/link";
import { View } from "./view";

const FEATURES = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
const element = (id: string) => document.getElementById(id)!;
const enterButton = element("enter") as HTMLButtonElement;
const parameters = new URLSearchParams(location.search);
const framer = new Framer();
let view: View | undefined;
let session: XRSession | undefined;
let linkProblem = "";
let actions: Action[] = [];

function tell(text: string, good: boolean): void {
  element("message").textContent = text;
  element("message").className = good ? "good" : "bad";
  view?.say(text, good, good ? 3000 : 7000);
}

function onReply(reply: Reply): void {
  if (typeof reply.message === "string" && reply.message) tell(reply.message, reply.accepted === true);
  if (reply.latched !== undefined) tell(`The ${reply.hand} arm ${reply.latched ? "follows you" : "holds"}.`, true);
  if (!session) return;
  for (const hand of HANDS) {
    if (reply.type === "event_ack") pulse(session, hand, reply.accepted ? 0.45 : 1, reply.accepted ? 90 : 240);
    if (reply.type === "haptic" && reply.hand === hand) pulse(session, hand, reply.intensity ?? 0.6, reply.duration_ms ?? 80);
  }
}

function onProblem(text: string): void {
  linkProblem = text;
  element("link").textContent = text || "Connected to the node";
  element("link").className = text ? "bad" : "good";
  greet();
}

function greet(): void {
  view?.say(linkProblem || "Connected. Press B for ARM, then long-press a grip. With bare hands, look up.", !linkProblem, linkProblem ? Infinity : 5000);
}

const link = new Link(parameters.get("token") ?? "", onReply, onProblem);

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
  const dwelt = view.dwell.update(nowMs, frame.getViewerPose(space), controllers);
  if (dwelt) actions.push(dwelt);
  // Sent before drawing, which is the slow part.
  const sent = link.send(() => framer.encode(nowMs, controllers, frame.session.visibilityState, actions));
  // A command that could not go out now must not fire later. But it may have meant "stop".
  actions = sent || !actions.length ? [] : ["hold"];
  view.draw(controllers);
}

async function enter(mode: XRSessionMode): Promise<void> {
  enterButton.disabled = true;
  try {
    const entered = (session = await navigator.xr!.requestSession(mode, FEATURES));
    entered.addEventListener("visibilitychange", () => {
      if (entered.visibilityState !== "visible") stop("hidden", entered.visibilityState);
    });
    entered.addEventListener("end", () => {
      stop("left_xr", "hidden");
      view?.renderer.setAnimationLoop(null);
      session = undefined;
      enterButton.disabled = false;
      document.body.classList.remove("immersed");
    });
    view ??= new View();
    document.body.append(view.renderer.domElement);
    document.body.classList.add("immersed");
    view.setPassthrough(mode === "immersive-ar");
    await view.renderer.xr.setSession(entered);
    view.renderer.xr.getReferenceSpace()!.addEventListener("reset", () => {
      framer.noteBreak("recentre");
      view?.dwell.faceOperator();
    });
    view.dwell.faceOperator();
    view.renderer.setAnimationLoop(onFrame);
    greet();
  } catch (error) {
    tell(`Could not enter XR: ${error instanceof Error ? error.message : error}`, false);
    enterButton.disabled = false;
    await session?.end();
  }
}

async function offer(): Promise<void> {
  if (!isSecureContext) return tell("WebXR needs HTTPS, or 127.0.0.1 through adb reverse. This address is neither.", false);
  const wantsPassthrough = (parameters.get("mode") ?? "ar") === "ar";
  for (const mode of wantsPassthrough ? (["immersive-ar", "immersive-vr"] as const) : (["immersive-vr"] as const)) {
    if (await navigator.xr?.isSessionSupported(mode).catch(() => false)) {
      enterButton.textContent = mode === "immersive-ar" ? "ENTER MR" : "ENTER VR";
      enterButton.onclick = () => enter(mode);
      enterButton.disabled = false;
      if (wantsPassthrough && mode === "immersive-vr") tell("No passthrough here: you will not see the room or the robot.", false);
      return;
    }
  }
  tell("This browser has no WebXR headset. Open this address in the browser of a PICO or Quest.", false);
}

addEventListener("keydown", (event) => {
  const action = KEYS[event.key];
  if (!action || session?.visibilityState !== "visible" || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat && !actions.includes(action)) actions.push(action);
});

void offer();
