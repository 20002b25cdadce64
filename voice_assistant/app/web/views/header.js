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
    if (!client.server) return;
    setText(byId("agent"), `${client.server.agent.split(":")[0]} agent`);
    if (named) return;
    named = true;
    const { workspace, session } = client.server;
    setText(byId("workspace"), folderName(workspace));
    byId("workspace").title = workspace;
    setTitle(`${folderName(workspace)} · Voice assistant`);
    // A reload must come back to this conversation, even if another is the latest by then.
    history.replaceState(null, "", conversationAddress(session));
  };
}
