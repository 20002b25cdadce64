/** Tells what has just happened to those who cannot see it: a screen reader, or a hidden tab. */

import { covers } from "../grants.js";
import { notifyIfHidden } from "../presence.js";
import { byId, el } from "./dom.js";

const HEADINGS = { result: "Result", warning: "Warning", error: "Error", question: "Question" };
const LINES_KEPT = 5;

/**
 * @param {import("../client.js").Client} client
 * @param {import("../protocol.js").LogEvent} event
 */
export function tellNews(client, { type, data }) {
  if (type === "voice/task-observation" && data.utteranceId && data.type !== "progress") {
    const heading = data.type ? HEADINGS[data.type] : `Task ${data.status}`;
    notifyIfHidden(heading, data.detail ?? data.cause ?? "");
  } else if (type === "voice/approval-requested" && !covers(client.state.standing, data.call)) {
    notifyIfHidden("Permission needed", data.call.summary || data.call.name);
  } else if (type === "voice/utterance-text") {
    // A screen reader would talk over the voice, so it reads only what the voice will not.
    const voiced = client.device?.running && !client.voiceless && !client.connection.watching;
    if (!voiced) announce(data.sentences.join(" "));
  }
}

/** @param {string} text */
function announce(text) {
  const region = byId("announcer");
  region.append(el("p", "", text));
  if (region.children.length > LINES_KEPT) region.firstElementChild?.remove();
}
