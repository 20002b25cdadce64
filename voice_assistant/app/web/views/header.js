/** The names of the workspace and the agent, and the page's title and address. */

import { conversationAddress } from "../addresses.js";
import { setTitle } from "../presence.js";
import { byId, setText } from "./dom.js";
import { folderName } from "./text.js";

/** @param {import("../client.js").Client} client */
export function headerView(client) {
  let named = false;
  return () => {
    byId("reviewing").hidden = client.review === "off";
    if (named || !client.server) return;
    named = true;
    const { workspace, agent, session } = client.server;
    setText(byId("workspace"), folderName(workspace));
    byId("workspace").title = workspace;
    setText(byId("agent"), `${agent.split(":")[0]} agent`);
    setTitle(`${folderName(workspace)} · Voice assistant`);
    // A reload must come back to this conversation, even if another is the latest by then.
    history.replaceState(null, "", conversationAddress(session));
  };
}
