/** The workspace's name, the page's address, and the options. */

import { causeOf } from "../api.js";
import { askToNotify, setTitle } from "../presence.js";
import { byId, setText } from "./dom.js";

const NOTIFYING = {
  default: "Get a notification when a report arrives while this page is hidden.",
  granted: "On. You are notified of reports while this page is hidden.",
  denied: "Blocked, or not offered, by this browser.",
};

/** @param {import("../client.js").Client} client */
export function headerView(client) {
  const review = byId("review-mode", HTMLSelectElement);
  const notify = byId("notify");
  let named = false;
  let failure = "";

  review.onchange = () =>
    client.setReview(/** @type {import("../protocol.js").Review} */ (review.value));
  notify.onclick = () =>
    askToNotify()
      .catch((error) => (failure = `Notifications could not be set up. ${causeOf(error)}`))
      .finally(client.changed);

  return () => {
    if (review.value !== client.review) review.value = client.review;
    byId("reviewing").hidden = client.review === "off";
    const permission = window.Notification?.permission ?? "denied";
    notify.hidden = permission !== "default";
    setText(byId("notify-state"), failure || NOTIFYING[permission]);
    if (named || !client.server) return;
    named = true;
    const { workspace, agent, session } = client.server;
    const folder = workspace.split(/[\\/]/).filter(Boolean).pop() ?? workspace;
    setText(byId("workspace"), folder);
    byId("workspace").title = workspace;
    setText(byId("agent"), `${agent} agent`);
    setTitle(`${folder} · Voice assistant`);
    // A reload must come back to this conversation, even if another is the latest by then.
    history.replaceState(null, "", `?${new URLSearchParams({ session })}`);
  };
}
