// A keyboard or foot pedal on the headset. src/telehand/node/keys.py has the same table for the terminal.

import type { Action } from "./frames";

export const KEYS: Record<string, Action | undefined> = {
  a: "record_toggle",
  b: "arm_toggle",
  c: "both",
  d: "record_cancel",
  l: "left",
  r: "right",
  x: "home",
  " ": "hold",
  Escape: "hold",
};
