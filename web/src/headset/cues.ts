// Which cues a new snapshot calls for. They follow the state, so a change from the console is told like a press.

import type { Hand } from "../shared/frames";
import type { Snapshot } from "../shared/wire";
import { armOf, troublesOf } from "./readout";

export type CueName = "accepted" | "refused" | "armOn" | "armOff" | "authorized" | "released" | "recording" | "saved" | "warning";

export interface Cue {
  name: CueName;
  /** Both, if none. */
  hand?: Hand;
}

const REPEAT_MS = 3000; // a trouble that flickers at the edge of reach is one trouble

export class Cues {
  private before?: Snapshot;
  private troubledMs = new Map<string, number>();

  take(now: Snapshot, nowMs: number): Cue[] {
    const before = this.before;
    this.before = now;
    const troubled = this.hasNewTrouble(now, nowMs);
    if (!before) return [];
    const answered = now.notice.id !== before.notice.id && !!now.notice.text;
    const cues: Cue[] = [];
    if ((now.mode === "armed") !== (before.mode === "armed")) cues.push({ name: now.mode === "armed" ? "armOn" : "armOff" });
    for (const { hand, authorized } of now.mode === "armed" ? now.arms : []) {
      if (authorized !== !!armOf(before, hand)?.authorized) cues.push({ name: authorized ? "authorized" : "released", hand });
    }
    if (now.take.recording && !before.take.recording) cues.push({ name: "recording" });
    const counted = now.task.prompt === before.task.prompt && now.task.done > before.task.done;
    if (answered && now.notice.good && (counted || now.take.saving < before.take.saving)) cues.push({ name: "saved" });
    if (answered && !now.notice.good) cues.push({ name: "refused" });
    if (!cues.length && (answered || (before.take.recording && !now.take.recording))) cues.push({ name: "accepted" });
    if (troubled) cues.push({ name: "warning" });
    return cues;
  }

  private hasNewTrouble(now: Snapshot, nowMs: number): boolean {
    for (const [trouble, seenMs] of this.troubledMs) {
      if (nowMs - seenMs > REPEAT_MS) this.troubledMs.delete(trouble);
    }
    const known = this.troubledMs.size;
    // Without its figures, which change while the trouble stays.
    for (const trouble of troublesOf(now)) this.troubledMs.set(trouble.replace(/[-\d.]+/g, ""), nowMs);
    return this.troubledMs.size > known;
  }
}
