// Fits any text into a box on a canvas: long words, and Chinese, which has no spaces, wrap too.

import { COLOURS, FONT } from "../shared/theme";

export type Pen = CanvasRenderingContext2D;

export interface Style {
  size: number;
  colour?: string;
  bold?: boolean;
  align?: CanvasTextAlign;
  /** Text that needs more gets a smaller size and one more line, and after that an ellipsis. */
  lines?: number;
}

const LEADING = 1.16;
const SMALLER = 0.8;
const LONGEST = 600; // more than any box shows, and bounds the measuring
const PIECES = /\s+|[^\s\u2e80-\u9fff\uff00-\uffef]+|./gu;

/** Returns the lines, and leaves the pen's font at the size that they were measured in. */
export function fit(pen: Pen, text: string, width: number, { size, bold, lines: most = 1 }: Style): { lines: string[]; size: number } {
  const wrapAt = (size: number) => {
    pen.font = `${bold ? 700 : 400} ${size}px ${FONT}`;
    return { lines: wrap(pen, text.slice(0, LONGEST).trim(), width), size };
  };
  const full = wrapAt(size);
  if (full.lines.length <= most) return full;
  const small = wrapAt(Math.round(size * SMALLER));
  const kept = most > 1 ? most + 1 : 1;
  if (small.lines.splice(kept).length) {
    const last = Array.from(small.lines.pop()!);
    while (last.length && pen.measureText(`${last.join("")}…`).width > width) last.pop();
    small.lines.push(`${last.join("")}…`);
  }
  return small;
}

/** `y` is the middle of the lines. Returns the width of the widest. */
export function write(pen: Pen, text: string, x: number, y: number, width: number, style: Style): number {
  const { lines, size } = fit(pen, text, width, style);
  Object.assign(pen, { fillStyle: style.colour ?? COLOURS.text, textAlign: style.align ?? "left", textBaseline: "middle" });
  lines.forEach((line, index) => pen.fillText(line, x, y + (index - (lines.length - 1) / 2) * size * LEADING));
  return Math.max(...lines.map((line) => pen.measureText(line).width));
}

function wrap(pen: Pen, text: string, width: number): string[] {
  const fits = (line: string) => pen.measureText(line).width <= width;
  const lines: string[] = [];
  let line = "";
  for (const piece of text.replace(/\s+/g, " ").match(PIECES) ?? []) {
    for (const part of fits(piece) ? [piece] : Array.from(piece)) {
      if (part !== " " && line && !fits(line + part)) {
        lines.push(line.trimEnd());
        line = "";
      }
      line += part;
    }
  }
  return [...lines, line];
}
