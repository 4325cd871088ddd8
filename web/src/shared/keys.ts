// A keyboard, or a foot pedal that types, with the same table as the terminal's.

import type { Action } from "./frames";
import { KEYS as TYPED } from "./wire";

export const KEYS: Record<string, Action | undefined> = { ...TYPED, Escape: TYPED["\u001b"] };
