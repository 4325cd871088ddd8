// The choice of task, a new prompt, and the count of takes.

import type { Snapshot, TaskView } from "../shared/wire";
import { byId, fill, make, setAttribute, setText } from "./dom";

function progressOf({ done, target }: TaskView): string {
  return target > 0 ? `${done} of ${target} takes` : `${done} take${done === 1 ? "" : "s"}`;
}

export class Tasks {
  private readonly choice = byId<HTMLSelectElement>("task");
  private readonly form = byId<HTMLFormElement>("new-task");
  private readonly prompt = byId<HTMLInputElement>("prompt");

  constructor(choose: (prompt: string) => Promise<boolean>) {
    // Without the focus, so that a key meant for the robot cannot change the task.
    this.choice.onchange = () => {
      void choose(this.choice.value);
      this.choice.blur();
    };
    byId("add-task").onclick = () => this.ask(true);
    byId("keep-task").onclick = () => this.ask(false);
    this.form.onsubmit = async (event) => {
      event.preventDefault();
      if (await choose(this.prompt.value.trim())) this.ask(false);
    };
  }

  show({ task, tasks, take }: Snapshot): void {
    const options = tasks.map((each) => [each.prompt, each.prompt === task.prompt ? "" : ` (${progressOf(each)})`] as const);
    fill(this.choice, options, ([value, count]) => Object.assign(make("option", "", value + count), { value }));
    if (this.choice.value !== task.prompt) this.choice.value = task.prompt;
    setAttribute(this.choice, "title", task.prompt);
    for (const control of [this.choice, byId("add-task")]) setAttribute(control, "disabled", take.recording);
    setText(byId("progress"), progressOf(task));
    setAttribute(byId("progress-bar"), "hidden", task.target <= 0);
    setAttribute(byId("progress-done"), "style", `width: ${Math.min((100 * task.done) / Math.max(task.target, 1), 100)}%`);
    setText(byId("dataset"), task.dataset.split("/").slice(-2).join("/"));
    setAttribute(byId("dataset"), "title", task.dataset);
  }

  private ask(asking: boolean): void {
    this.form.hidden = !asking;
    byId("task-row").hidden = asking;
    this.prompt.value = "";
    if (asking) this.prompt.focus();
  }
}
