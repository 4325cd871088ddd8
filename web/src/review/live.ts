// The robot may be moving while someone reviews, so its state and the stop stay at the top of the page.

import { StopButton } from "../console/commands";
import { byId, token } from "../console/dom";
import { MODES, showState } from "../console/header";
import { StatusFeed } from "../shared/status";
import type { RobotShapes, Snapshot } from "../shared/wire";

const REFRESH_MS = 100;
const PATIENCE = 3; // refreshes: after a stall of the page itself, the snapshots are only waiting their turn

export function watchRobot(onRobot: (robot: RobotShapes) => void): void {
  const [stop, status] = [new StopButton(() => {}), new StatusFeed(token, () => {}, onRobot)];
  let shown: Snapshot | undefined;
  let silences = 0;
  setInterval(() => {
    const snapshot = status.latest;
    silences = snapshot ? 0 : silences + 1;
    byId("lost").hidden = silences < (shown ? PATIENCE : 10 * PATIENCE);
    if (!snapshot) return void (byId("lost").hidden || showState("State unknown", "danger"));
    if (shown?.mode === "off" && snapshot.mode !== "off") stop.noteMoving();
    const [text, tone] = MODES[(shown = snapshot).mode];
    showState(snapshot.take.recording ? `${text}, recording` : text, snapshot.take.recording ? "danger" : tone);
  }, REFRESH_MS);
}
