// Each camera's newest picture. The next is asked for only once this one is decoded, so nothing queues.

import { FeedSocket } from "./feed";
import type { PictureHeader } from "./wire";

export const STALE_MS = 500;
const RESUME_MS = 100;

export interface Picture {
  camera: string;
  /** 0 is the main view. */
  order: number;
  /** The left eye's half beside the right's. */
  stereo: boolean;
  /** Closed as soon as `onPicture` has returned from the camera's next picture. */
  bitmap: ImageBitmap;
  /** On `performance.now()`. */
  takenMs: number;
}

export function isStale(picture: Picture, nowMs: number): boolean {
  return nowMs - picture.takenMs > STALE_MS;
}

export class VideoFeed {
  readonly pictures = new Map<string, Picture>();
  readonly isStale = isStale;
  private readonly socket: FeedSocket;
  private readonly askedMs = new Map<string, number>();
  private readonly unasked = new Set<string>();
  private readonly resumeTimer = setInterval(() => this.askForMore(), RESUME_MS);
  private readonly text = new TextDecoder();
  private closed = false;

  /** While `canUse` says no to a camera, no more of its pictures are sent. */
  constructor(
    token: string,
    private readonly onPicture: (picture: Picture) => void,
    private readonly canUse: (camera: string) => boolean = () => !document.hidden,
  ) {
    const forgetAsks = () => {
      this.askedMs.clear();
      this.unasked.clear();
    };
    this.socket = new FeedSocket("/video", token, (data) => void this.take(data as ArrayBuffer), forgetAsks);
  }

  close(): void {
    this.closed = true;
    clearInterval(this.resumeTimer);
    this.socket.close();
    for (const picture of this.pictures.values()) picture.bitmap.close();
    this.pictures.clear();
  }

  private async take(message: ArrayBuffer): Promise<void> {
    const arrivedMs = performance.now();
    const headerBytes = new DataView(message).getUint32(0, true);
    const header: PictureHeader = JSON.parse(this.text.decode(new Uint8Array(message, 4, headerBytes)));
    const { camera, order, stereo } = header;
    // The whole round trip counts, so that a picture is never taken for newer than it is.
    const travelMs = Math.max(arrivedMs - (this.askedMs.get(camera) ?? arrivedMs) - header.waited_ms, 0);
    const jpeg = new Blob([new Uint8Array(message, 4 + headerBytes)], { type: "image/jpeg" });
    // A broken picture is skipped: the one before it then goes stale.
    const bitmap = await createImageBitmap(jpeg, { colorSpaceConversion: "none" }).catch(() => undefined);
    if (this.closed) return bitmap?.close();
    this.unasked.add(camera);
    this.askForMore();
    if (!bitmap) return;
    const before = this.pictures.get(camera);
    const picture = { camera, order, stereo, bitmap, takenMs: arrivedMs - travelMs - header.age_ms };
    this.pictures.set(camera, picture);
    try {
      this.onPicture(picture);
    } finally {
      before?.bitmap.close();
    }
  }

  private askForMore(): void {
    for (const camera of this.unasked) {
      if (!this.canUse(camera)) continue;
      this.unasked.delete(camera);
      this.askedMs.set(camera, performance.now());
      this.socket.ask(camera);
    }
  }
}
