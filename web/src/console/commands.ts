// Sends the buttons' commands, and the stop. src/telehand/console/commands.py is the other end.

import { byId, setAttribute, setText, withToken } from "./dom";

export type Command = "arm_on" | "record" | "save" | "discard" | "home" | "redo" | "flight" | "task";

export interface Answer {
  accepted: boolean;
  message: string;
}

const SHOWN_MS = { good: 3000, bad: 8000 };
let toastTimer: number | undefined;

export function tell(text: string, good: boolean): void {
  const toast = byId("toast");
  setText(toast, text);
  setAttribute(toast, "data-tone", good ? "good" : "warn");
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), good ? SHOWN_MS.good : SHOWN_MS.bad);
}

async function post(path: string, body: object): Promise<Answer> {
  try {
    // With `keepalive`, a stop still goes out if the page is closed right after.
    const response = await fetch(withToken(path), { method: "POST", body: JSON.stringify(body), keepalive: true });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    return isJson ? await response.json() : { accepted: false, message: await response.text() };
  } catch {
    return { accepted: false, message: "Cannot reach the console. Look at its terminal." };
  }
}

/** `seenS` is the time of the snapshot on show. By it the server tells a press that was held up on its way. */
export async function send(command: Command, seenS: number, task = ""): Promise<boolean> {
  const { accepted, message } = await post("/command", { command, task, seen_s: seenS });
  tell(message, accepted);
  return accepted;
}

export function isTyping({ target }: Event): boolean {
  return target instanceof HTMLInputElement && target.type === "text";
}

const STOP_WORDS = { ready: "Space or Esc", sent: "Not confirmed yet…", confirmed: "Confirmed: ARM off", failed: "NOT CONFIRMED" };

export class StopButton {
  private readonly button = byId("stop");
  private presses = 0;

  constructor(private readonly onStop: () => void) {
    // As it goes down, since a hand in a hurry may slide off before it comes up.
    this.button.onpointerdown = () => void this.press();
    this.button.onclick = (event) => void (event.detail === 0 && this.press());
    for (const type of ["keydown", "keyup"] as const) addEventListener(type, (event) => this.takeKey(event), true);
    this.show("ready");
  }

  /** A confirmation stays only for as long as it is true. */
  noteMoving(): void {
    if (this.button.dataset.state === "confirmed") this.show("ready");
  }

  /** A stop that control took late is confirmed by its next snapshot. */
  noteStopped(): void {
    if (this.button.dataset.state === "failed") this.show("confirmed");
  }

  async press(): Promise<void> {
    const press = ++this.presses;
    const asked = post("/stop", {});
    this.onStop();
    this.show("sent");
    const { accepted, message } = await asked;
    if (press !== this.presses) return;
    this.show(accepted ? "confirmed" : "failed");
    tell(message, accepted);
  }

  private takeKey(event: KeyboardEvent): void {
    if (event.key !== "Escape" && (event.key !== " " || isTyping(event))) return;
    // Space must not also press whichever button has the focus, which may be ARM.
    if (event.key === " ") event.preventDefault();
    if (event.type === "keydown" && !event.repeat) void this.press();
  }

  private show(state: keyof typeof STOP_WORDS): void {
    setAttribute(this.button, "data-state", state);
    setText(byId("stop-state"), STOP_WORDS[state]);
  }
}
