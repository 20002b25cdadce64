/** An empty conversation: requests to click, and a spoken sample. */

import { suggestions } from "../api.js";
import { button, byId } from "./dom.js";

/** @param {import("../client.js").Client} client */
export function welcomeView(client) {
  const sample = byId("sample");
  sample.hidden = !client.talk;
  sample.onclick = () => client.notices.attempt("sample", async () => client.talk?.saySample());
  let asked = false;

  async function suggest() {
    asked = true;
    // The page works without them, and a lost connection is shown elsewhere.
    const requests = await suggestions().catch(() => []);
    const buttons = requests.map((text) => button(text, "", () => client.type(text)));
    byId("suggestions").replaceChildren(...buttons);
  }

  return () => {
    const begun = client.state.entries.some((entry) => entry.is !== "choice");
    const busy = begun || client.state.active.size || client.outbox.waiting.size || client.transcript;
    const empty = Boolean(client.server) && !busy;
    byId("welcome").hidden = !empty;
    if (empty && !asked) suggest();
  };
}
