/** The line on what the agent may do without asking, on the welcome and in Options. */

import { agent } from "../api.js";
import { byId, setText } from "./dom.js";

/** @param {import("../client.js").Client} client */
export function unaskedView(client) {
  /** @type {unknown[]} */
  let shownFor = [];

  /** @param {unknown[]} cause */
  async function show(cause) {
    shownFor = cause;
    // No line is better than a stale one, and a lost connection is shown elsewhere.
    const { unasked } = await agent.unasked(client.session).catch(() => ({ unasked: "" }));
    if (shownFor !== cause) return;
    for (const id of ["welcome-unasked", "options-unasked"]) setText(byId(id), unasked);
  }

  return () => {
    // Each connection may be to a service with other settings.
    const cause = [client.server, client.state.entries.findLast((entry) => entry.is === "choice")];
    if (client.server && cause.some((part, at) => part !== shownFor[at])) show(cause);
  };
}
