/** The panel of options: the agent's own, review mode and notifications, and the other sections. */

import { agent, causeOf } from "../api.js";
import { askToNotify } from "../presence.js";
import { byId, el, setText } from "./dom.js";
import { Panel } from "./panel.js";
import { preferencesSection } from "./preferences.js";
import { OPTION_NAMES, spelledOut } from "./text.js";
import { showTimings } from "./timings.js";

/** @import {Client} from "../client.js" */
/** @import {Choice, Review} from "../protocol.js" */

const NOTIFYING = {
  default: "Get a notification when a report arrives while this page is hidden.",
  granted: "On. You are notified of reports while this page is hidden.",
  denied: "Blocked, or not offered, by this browser.",
};

/** @param {Client} client */
export function optionsView(client) {
  const panel = new Panel("options", () => {
    showChoices(client, panel);
    loadPreferences();
    showTimings(client.session);
  });
  const loadPreferences = preferencesSection(panel);
  const review = byId("review-mode", HTMLSelectElement);
  const showGrants = grantsSection(client, panel);
  let timedTurns = 0;

  review.onchange = () => client.setReview(/** @type {Review} */ (review.value));
  byId("notify").onclick = () => panel.attempt(askToNotify).then(client.changed);

  return () => {
    showGrants();
    if (review.value !== client.review) review.value = client.review;
    const permission = window.Notification?.permission ?? "denied";
    byId("notify").hidden = permission !== "default";
    setText(byId("notify-state"), NOTIFYING[permission]);
    if (panel.isOpen && timedTurns !== client.state.timedTurns) showTimings(client.session);
    timedTurns = client.state.timedTurns;
  };
}

/** @type {(client: Client, panel: Panel) => () => void} */
function grantsSection(client, panel) {
  let shown = "[]";

  /** @param {string} grant */
  function grantView(grant) {
    const button = el("button", "small", "Revoke");
    button.setAttribute("aria-label", `Revoke: ${spelledOut(grant)}`);
    button.onclick = () => panel.attempt(() => agent.revoke(client.session, grant));
    return el("li", "", el("span", "", spelledOut(grant)), button);
  }

  return () => {
    const grants = [...client.state.standing];
    if (JSON.stringify(grants) === shown) return;
    shown = JSON.stringify(grants);
    byId("grants").replaceChildren(...grants.map(grantView));
    byId("grants-none").hidden = grants.length > 0;
  };
}

/** @type {(client: Client, panel: Panel) => Promise<void>} */
async function showChoices(client, panel) {
  const note = byId("choices-note");

  /** @param {Choice} choice */
  function choiceView({ option, current, values }) {
    const select = el("select", "", ...Object.entries(values).map(([v, name]) => new Option(name, v)));
    if (!Object.hasOwn(values, current ?? "")) {
      select.prepend(Object.assign(new Option(current ?? "Default", current ?? ""), { disabled: true }));
    }
    select.value = current ?? "";
    select.onchange = async () => {
      const { value } = select;
      if (await panel.attempt(() => agent.choose(client.session, option, value))) current = value;
      else select.value = current ?? "";
    };
    return el("label", "field", el("span", "", OPTION_NAMES[option]), select);
  }

  setText(note, "Asking the agent…");
  try {
    const { choices = [] } = await agent.offer(client.session);
    byId("choices").replaceChildren(...choices.map(choiceView));
    setText(note, choices.length ? "A change holds from the next turn." : "It offers no choices.");
  } catch (error) {
    setText(note, causeOf(error));
  }
}
