// A hand's touch pads as a heat map, laid out as you see the back of your own hand.

import type { Hand } from "./frames";
import { COLOURS } from "./theme";

export { bytesOf as decodeTouch } from "./base64";

const ROWS = 12;
const COLUMNS = 8;
const SIZE = { width: 56, height: 50 }; // of the whole hand, in cells
/** A right hand's pads, in the wire's order: the centre, the turn in radians, and the finger's length below the pad. */
const PADS = [
  [20, 10, 0, 16],
  [30.2, 7.5, 0, 18],
  [40.4, 10, 0, 16],
  [50.6, 15, 0, 12],
  [7, 26, -0.5, 6],
  [13.9, 38.6, -0.5, 0],
] as const;
const RAMP = [
  [62, 77, 101],
  [31, 111, 224],
  [62, 207, 142],
  [255, 176, 32],
  [255, 90, 95],
] as const;
// By the square root, since a light touch is what the operator cannot otherwise tell from none.
const HEAT = Array.from({ length: 256 }, (_, value) => {
  const along = Math.sqrt(value / 255) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(along), RAMP.length - 2);
  const [from, to] = [RAMP[stop]!, RAMP[stop + 1]!];
  return `rgb(${from.map((channel, index) => Math.round(channel + (to[index]! - channel) * (along - stop))).join()})`;
});

/** Fits the hand into the box, and leaves the rest of the box as it was. */
export function drawTouch(
  pen: CanvasRenderingContext2D,
  cells: Uint8Array,
  hand: Hand,
  x: number,
  y: number,
  width: number,
  height: number,
): void {
  const scale = Math.min(width / SIZE.width, height / SIZE.height);
  pen.save();
  pen.translate(x + width / 2, y + height / 2);
  pen.scale(hand === "left" ? -scale : scale, scale);
  pen.translate(-SIZE.width / 2, -SIZE.height / 2);
  pen.fillStyle = pen.strokeStyle = COLOURS.raised;
  pen.lineJoin = "round";
  pen.lineWidth = 12;
  pen.strokeRect(21.3, 32, 28, 12);
  pen.fillRect(21.3, 32, 28, 12);
  pen.lineWidth = 1.4;
  for (const draw of [drawFinger, drawPad]) {
    PADS.forEach(([padX, padY, turn, length], pad) => {
      pen.save();
      pen.translate(padX, padY);
      pen.rotate(turn);
      pen.translate(-COLUMNS / 2, -ROWS / 2);
      draw(pen, cells.subarray(pad * ROWS * COLUMNS, (pad + 1) * ROWS * COLUMNS), length);
      pen.restore();
    });
  }
  pen.restore();
}

function drawFinger(pen: CanvasRenderingContext2D, _: Uint8Array, length: number): void {
  pen.strokeRect(0, 0, COLUMNS, ROWS + length);
  pen.fillRect(0, 0, COLUMNS, ROWS + length);
}

function drawPad(pen: CanvasRenderingContext2D, cells: Uint8Array): void {
  pen.strokeStyle = HEAT[Math.max(0, ...cells)]!; // the rim shows the hardest press at a glance
  pen.strokeRect(0, 0, COLUMNS, ROWS);
  pen.fillStyle = HEAT[0]!;
  pen.fillRect(0, 0, COLUMNS, ROWS);
  cells.forEach((value, cell) => {
    if (!value) return;
    pen.fillStyle = HEAT[value]!;
    pen.fillRect(cell % COLUMNS, ROWS - 1 - Math.floor(cell / COLUMNS), 1.06, 1.06); // overlapping hides the seams
  });
}
