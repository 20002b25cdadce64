/** Where the time of a turn goes, and what the conversation has cost. */

import { causeOf, conversations } from "../api.js";
import { byId, el, setText } from "./dom.js";

/** @import {Timings} from "../api.js" */

/** @param {string} session */
export async function showTimings(session) {
  try {
    const timings = await conversations.timings(session);
    const stages = Object.entries(timings.stages);
    const longest = Math.max(1, ...stages.map(([, { p50 }]) => p50));
    byId("stages").replaceChildren(...stages.map((stage) => stageView(stage, longest)));
    byId("timings").hidden = !stages.length;
    setText(byId("timings-note"), totals(timings));
  } catch (error) {
    setText(byId("timings-note"), causeOf(error));
  }
}

/** @type {(stage: [string, Timings["stages"][string]], longest: number) => HTMLElement} */
function stageView([name, { p50, p95 }], longest) {
  const words = name.replace(/_|(?=[A-Z])/g, " ").toLowerCase();
  const heading = Object.assign(el("th", "", words), { scope: "row" });
  heading.style.setProperty("--share", String(p50 / longest));
  return el("tr", "", heading, ...[p50, p95].map((ms) => el("td", "", `${count(ms)} ms`)));
}

/** @param {Timings} timings */
function totals({ turns, inputTokens, outputTokens, cost }) {
  const parts = [turns === 1 ? "1 turn" : `${count(turns)} turns`];
  if (inputTokens || outputTokens) {
    parts.push(`${count(inputTokens)} tokens in, ${count(outputTokens)} out`);
  }
  if (typeof cost === "number") parts.push(`US$${cost.toFixed(cost < 1 ? 4 : 2)}`);
  return parts.join(" · ");
}

/** @param {number} amount */
function count(amount) {
  return Math.round(amount).toLocaleString();
}
