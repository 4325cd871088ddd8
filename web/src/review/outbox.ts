// Verdicts and notes on their way to the disk. Each stays here, also over a reload, until it is written.

import { byId, setText } from "../console/dom";
import { askJson, messageOf, type Review } from "./api";

const STORE = "telehand-reviews";
const RETRY_MS = 3000;

interface Waiting {
  title: string;
  change: Partial<Review>;
  problem?: string;
}

export class Outbox {
  /** How many have been written. A list that was asked for before the last of them may lack it. */
  written = 0;
  /** By the episode's path. */
  private readonly waiting = new Map<string, Waiting>(JSON.parse(sessionStorage.getItem(STORE) ?? "[]"));
  private timer?: number;
  private isSending = false;

  constructor(private readonly onSettled: (path: string, stored?: Review) => void) {
    byId("give-up").onclick = () => {
      for (const [path, { problem }] of this.waiting) if (problem) this.settle(path);
    };
    addEventListener("beforeunload", (event) => {
      if (this.failures().length) event.preventDefault();
    });
    addEventListener("pagehide", () => {
      for (const [path, { change }] of this.waiting) post(path, change).catch(() => {});
    });
    this.sendIn(0);
  }

  unsaved(path: string): Waiting | undefined {
    return this.waiting.get(path);
  }

  put(path: string, title: string, change: Partial<Review>, delayMs: number): void {
    const before = this.waiting.get(path);
    this.waiting.set(path, { ...before, title, change: { ...before?.change, ...change } });
    this.keep();
    this.sendIn(delayMs);
  }

  private sendIn(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.send(), delayMs);
  }

  private async send(): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    for (const path of [...this.waiting.keys()]) {
      const sent = this.waiting.get(path);
      if (!sent) continue;
      try {
        const stored = await post(path, sent.change);
        this.written++;
        if (this.waiting.get(path) === sent) this.settle(path, stored);
      } catch (error) {
        const newest = this.waiting.get(path);
        if (newest) newest.problem = messageOf(error);
        this.keep();
        this.onSettled(path);
      }
    }
    this.isSending = false;
    if (this.waiting.size) this.sendIn(this.failures().length ? RETRY_MS : 0);
  }

  private settle(path: string, stored?: Review): void {
    this.waiting.delete(path);
    this.keep();
    this.onSettled(path, stored);
  }

  private failures(): Waiting[] {
    return [...this.waiting.values()].filter(({ problem }) => problem);
  }

  private keep(): void {
    sessionStorage.setItem(STORE, JSON.stringify([...this.waiting]));
    const [first, ...others] = this.failures();
    byId("unsaved").hidden = !first;
    const more = others.length ? ` and ${others.length} more` : "";
    setText(byId("unsaved-reason"), first ? `Not saved: ${first.title}${more}. ${first.problem} Still trying.` : "");
  }
}

function post(path: string, change: Partial<Review>): Promise<Review> {
  // Through UTF-8, which replaces half an emoji that the server would refuse.
  const note = change.note && new TextDecoder().decode(new TextEncoder().encode(change.note));
  return askJson(`${path}/review`, { method: "POST", body: JSON.stringify({ ...change, note }), keepalive: true });
}
