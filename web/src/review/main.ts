// The Review page: choose a dataset, go through its episodes, and pass or fail each.

import "../console/style.css";
import "../console/collect.css";
import "./review.css";
import { isTyping } from "../console/commands";
import { byId, fill, setAttribute, setText } from "../console/dom";
import { showHeader } from "../console/header";
import { askJson, type Entry, episodePath, type Listing, messageOf, type Review, type Row } from "./api";
import { EpisodeView } from "./episode";
import { EpisodeList } from "./list";
import { watchRobot } from "./live";
import { Outbox } from "./outbox";

const POLL_MS = 1000;
const TYPING_MS = 400;

showHeader("Review");
watchRobot((robot) => view.joints.showRobot(robot));
const [view, list] = [new EpisodeView(), new EpisodeList(select)];
const [choice, note] = [byId<HTMLSelectElement>("dataset-choice"), byId<HTMLInputElement>("note")];
const outbox = new Outbox((path, stored) => {
  const row = listing?.episodes.find(({ index }) => pathOf(index) === path);
  if (row) Object.assign(row, stored);
  show();
});
let dataset: Entry = { id: location.hash.slice(1), name: "", version: "" };
let listing: Listing | undefined;
let selected: number | undefined;
let pollNow = () => {};

function pathOf(index: number): string {
  return episodePath(dataset.id, index);
}

function asTyped(row: Row): Row {
  return { ...row, ...outbox.unsaved(pathOf(row.index))?.change };
}

function show(): void {
  const rows = listing?.episodes.map(asTyped) ?? [];
  list.show(rows, listing?.fps ?? 1);
  const row = rows.find(({ index }) => index === selected);
  byId("episode").hidden = !row;
  if (!row) return;
  for (const verdict of ["pass", "fail"]) setAttribute(byId(verdict), "aria-pressed", String(row.verdict === verdict));
  if (note.value !== row.note) note.value = row.note;
  const unsaved = outbox.unsaved(pathOf(row.index));
  setText(byId("saved"), unsaved?.problem ? "Not saved" : unsaved ? "Saving…" : row.verdict || row.note ? "Saved" : "");
  setAttribute(byId("saved"), "data-tone", unsaved?.problem ? "danger" : "idle");
}

function select(index: number): void {
  const isNew = index !== selected;
  selected = index;
  show();
  list.select(index);
  if (isNew) void view.open(pathOf(index), listing!, listing!.episodes.find((row) => row.index === index)!);
}

function review(change: Partial<Review>, delayMs = 0): void {
  if (selected === undefined) return;
  outbox.put(pathOf(selected), `episode ${selected} of ${dataset.name}`, change, delayMs);
  show();
}

function choose(entry: Entry): void {
  [dataset, listing, selected] = [{ ...entry, version: "" }, undefined, undefined];
  history.replaceState(null, "", `#${entry.id}`);
  setText(byId("facts"), "");
  view.close();
  list.select();
  show();
}

async function poll(): Promise<void> {
  const entries = await askJson<Entry[]>("/datasets");
  const entry = entries.find(({ id }) => id === dataset.id) ?? entries[0];
  fill(choice, entries.map(({ name, id }) => [name, id]), ([name, id]) => new Option(name, id));
  if (entry?.id !== dataset.id) choose(entry ?? { id: "", name: "", version: "" });
  if (!entry) return;
  if (choice.value !== entry.id) choice.value = entry.id;
  if (entry.version === dataset.version) return;
  const [asked, written] = [dataset, outbox.written];
  const answer = await askJson<Listing>(`/datasets/${entry.id}`);
  if (dataset !== asked || (listing && outbox.written !== written)) return;
  [dataset, listing] = [entry, answer];
  const minutes = answer.episodes.reduce((frames, { length }) => frames + length, 0) / answer.fps / 60;
  setText(byId("facts"), `LeRobot ${answer.format} · ${answer.fps} fps · ${minutes.toFixed(1)} min`);
  choice.title = answer.path;
  if (!answer.episodes.some(({ index }) => index === selected)) selected = undefined;
  show();
  if (selected === undefined) list.start();
}

async function keepPolling(): Promise<void> {
  for (;;) {
    const problem = document.hidden ? "" : await poll().then(() => "", messageOf);
    setText(byId("list-problem"), problem);
    setText(byId("nothing"), problem || listing?.episodes.length ? "" : "No takes yet. Each one shows here as soon as it is saved.");
    await new Promise<void>((resolve) => setTimeout((pollNow = resolve), POLL_MS));
  }
}

function judge(verdict: Review["verdict"]): void {
  review({ verdict });
  if (verdict) list.step(1);
}

const moveBy = (frames: number) => view.player.goTo(view.player.frame + frames);
const stride = ({ shiftKey }: KeyboardEvent) => (shiftKey ? Math.round(listing?.fps ?? 1) : 1);
const HELD_KEYS: Record<string, (event: KeyboardEvent) => void> = {
  arrowup: () => list.step(-1),
  arrowdown: () => list.step(1),
  arrowleft: (event) => moveBy(-stride(event)),
  arrowright: (event) => moveBy(stride(event)),
};
// These do not repeat: a key held down must not judge takes that nobody saw.
const KEYS: typeof HELD_KEYS = {
  p: () => judge("pass"),
  f: () => judge("fail"),
  u: () => judge(""),
  n: () => note.focus(),
  k: () => view.player.toggle(),
  j: () => view.changeSpeed(-1),
  l: () => view.changeSpeed(1),
  home: () => moveBy(-Infinity),
  end: () => moveBy(Infinity),
  "/": () => byId("search").focus(),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (isTyping(event)) return void (key === "enter" && !event.isComposing && (event.target as HTMLElement).blur());
  if (key === "enter" && event.repeat) event.preventDefault(); // it would keep pressing Pass, if that has the focus
  const isBrowsers = event.ctrlKey || event.metaKey || event.altKey || (event.target === choice && key in HELD_KEYS);
  if (isBrowsers || !(key in HELD_KEYS || key in KEYS)) return;
  event.preventDefault();
  (HELD_KEYS[key] ?? (event.repeat ? undefined : KEYS[key]))?.(event);
});
for (const verdict of ["pass", "fail"] as const) {
  // The second click of a double click would land on the next episode.
  byId(verdict).onclick = ({ detail }) => detail < 2 && judge(byId(verdict).ariaPressed === "true" ? "" : verdict);
}
note.oninput = () => review({ note: note.value }, TYPING_MS);
choice.onchange = () => {
  choose({ id: choice.value, name: "", version: "" });
  choice.blur();
  pollNow();
};
void keepPolling();
