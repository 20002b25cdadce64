/** The page that shows a task's session: what the agent was told, said and did. */

import { causeOf, eventsAfter } from "./api.js";
import { byId, el } from "./views/dom.js";
import { exactText, richText } from "./views/text.js";

/** @import {LogEvent, ToolCall} from "./protocol.js" */

const POLL_MS = 2000;
const session = new URLSearchParams(location.search).get("session") ?? "";
const steps = byId("steps");
/** @type {Map<string, HTMLElement>} The calls that have no result yet. */
const running = new Map();
let seen = -1;

/** @param {ToolCall} call */
function callView(call) {
  if (call.name === "send_voice_message") {
    const report = parseReport(call.detail);
    if (report) return said(`Reported: ${report.type}`, report.detail);
  }
  const summary = el("summary", "", call.summary || call.name);
  const view = el("details", "call", summary, exactText(call.detail ?? ""));
  running.set(call.id, view);
  return view;
}

/** The arguments are the agent's own, and may be anything. */
function parseReport(json = "") {
  try {
    const { type, detail } = JSON.parse(json);
    return typeof detail === "string" ? { type, detail } : undefined;
  } catch {
    return undefined;
  }
}

/** @type {(label: string, text: string) => HTMLElement} */
function said(label, text) {
  return el("article", "speech", el("p", "label", label), richText(text));
}

/** @param {LogEvent} event */
function show({ type, data, time }) {
  if (type === "agent/inbox/queued") {
    const words = el("p", "bubble", data.message.plain ?? data.message.text);
    steps.append(el("article", "words", words, el("p", "note", new Date(time).toLocaleString())));
  } else if (type === "assistant/message") {
    steps.append(said("Agent", data.text));
  } else if (type === "tool/call") {
    steps.append(callView(data.call));
  } else if (type === "tool/result") {
    const view = running.get(data.callId);
    running.delete(data.callId);
    if (data.output) view?.append(el("pre", "output", data.output));
    if (data.failed) view?.firstElementChild?.append(el("span", "failed", " · failed"));
  } else if (type === "turn/end") {
    steps.append(el("p", "aside", `Turn ended: ${data.reason}. ${data.cause ?? ""}`));
  }
}

async function follow() {
  const problem = byId("problem");
  try {
    for (const event of document.hidden && seen >= 0 ? [] : await eventsAfter(session, seen)) {
      seen = event.seq;
      show(event);
    }
    problem.hidden = true;
  } catch (error) {
    problem.textContent = `The session could not be read. ${causeOf(error)}`;
    problem.hidden = false;
  }
  setTimeout(follow, POLL_MS);
}

byId("session").textContent = session;
follow();
