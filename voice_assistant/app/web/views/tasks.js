/** Task cards: beside the controls while a task is active, in the conversation once it has ended. */

import { button, byId, el, setText } from "./dom.js";
import { duration } from "./text.js";

/** @import {Client} from "../client.js" */
/** @import {Task} from "../state.js" */
/** @import {EntryView} from "./entries.js" */

const STATUSES = {
  queued: "Starting",
  running: "Working",
  "waiting-user": "Waiting for you",
  cancelling: "Cancelling",
  completed: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
  interrupted: "Interrupted",
};
const STEP_PREFIXES = { update: "You added: ", action: "", refused: "Not done: " };
const STEPS_SHOWN = 3;

/** @param {Client} client */
export function tasksView(client) {
  /** @type {Map<Task, EntryView>} */
  const cards = new Map();
  setInterval(() => cards.size && client.changed(), 1000);
  return () => {
    for (const [task, card] of cards) {
      if (task.ended === undefined) continue;
      card.element.remove();
      cards.delete(task);
    }
    for (const task of client.state.active.values()) {
      const card = cards.get(task) ?? taskCard(client, task);
      if (!cards.has(task)) byId("tasks").append(card.element);
      cards.set(task, card);
      card.update();
    }
  };
}

/** @type {(client: Client, task: Task) => EntryView} */
export function taskCard(client, task) {
  const status = el("span", "task-status");
  const elapsed = el("span", "elapsed");
  const progress = el("p", "task-progress");
  const steps = el("ul", "steps");
  const cancel = button("Cancel", "small", () => client.send({ type: "cancel", task: task.id }));
  const link = el("a", "", "View session");
  link.href = `/static/task.html?${new URLSearchParams({ session: task.session })}`;
  link.target = "_blank";
  const title = Object.assign(el("h2", "", task.input), { title: task.input });
  const facts = el("p", "task-facts", status, elapsed, link);
  const element = el("article", "task", el("div", "", title, facts, progress, steps), cancel);
  element.ariaLabel = "Task";
  let drawnSteps = 0;

  function update() {
    const asking = [...client.state.approvals.values()].some(({ taskId }) => taskId === task.id);
    const shown = asking && task.status === "running" ? "waiting-user" : task.status;
    const over = task.ended !== undefined;
    element.dataset.status = shown;
    setText(status, STATUSES[shown]);
    setText(elapsed, duration((task.ended ?? Date.now()) - task.started));
    setText(progress, over ? "" : task.progress.slice(0, 400).replaceAll("`", ""));
    cancel.hidden = over;
    cancel.disabled = task.status === "cancelling" || !client.connection.attached;
    if (drawnSteps !== task.steps.length) steps.replaceChildren(...stepViews(task.steps));
    drawnSteps = task.steps.length;
  }
  return { element, update };
}

/** @param {Task["steps"]} steps */
function stepViews(steps) {
  const views = steps.slice(-STEPS_SHOWN).map((s) => el("li", s.kind, STEP_PREFIXES[s.kind], s.text));
  const earlier = steps.length - views.length;
  return earlier ? [el("li", "earlier", `${earlier} earlier`), ...views] : views;
}
