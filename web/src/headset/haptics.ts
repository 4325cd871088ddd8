// Vibration is not part of WebXR, so each of the two ways that browsers offer is tried.

import { controllerOf, type Hand } from "../shared/frames";

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

export function pulse(session: XRSession, hand: Hand, intensity: number, durationMs: number): void {
  const pad = controllerOf(session, hand)?.gamepad;
  const strength = clamp(intensity, 0, 1);
  const duration = clamp(durationMs, 1, 1000);
  if (!pad || !(strength > 0)) return;
  const effect = { duration, strongMagnitude: strength, weakMagnitude: strength };
  const played = pad.hapticActuators?.[0]?.pulse?.(strength, duration) ?? pad.vibrationActuator?.playEffect?.("dual-rumble", effect);
  Promise.resolve(played).catch(() => {}); // a missed buzz is no reason to disturb the operator
}
