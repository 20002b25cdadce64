/** The field for typed requests. What is in it survives a reload. */

import { MAX_TEXT_BYTES } from "../protocol.js";
import { inTab } from "../storage.js";
import { completeCommands } from "./commands.js";
import { byId, submitOnEnter } from "./dom.js";

/** @param {import("../client.js").Client} client */
export function composerView(client) {
  const field = byId("request", HTMLTextAreaElement);

  /** @param {string} text */
  function fill(text) {
    if (field.value !== text) field.value = text;
    inTab.set("composer", text);
    byId("send", HTMLButtonElement).disabled = !text.trim();
    field.style.height = "auto";
    if (text) field.style.height = `${field.scrollHeight}px`;
  }

  fill(field.value || inTab.get("composer", ""));
  completeCommands(client); // First, as it may take the Enter key.
  submitOnEnter(field);
  field.oninput = () => fill(field.value);
  client.onReturned = (text, insteadOf) => {
    const { value } = field;
    const kept = insteadOf && value.endsWith(insteadOf) ? value.slice(0, -insteadOf.length) : value;
    fill(`${kept.trimEnd()} ${text}`.trim());
  };
  byId("composer").onsubmit = async (event) => {
    event.preventDefault();
    // A request must not overtake the picture that it is about, or go without it.
    if (!(await client.uploads.settled())) return;
    const text = field.value.trim();
    if (new Blob([text]).size > MAX_TEXT_BYTES) {
      client.notices.show("request", "The request is longer than 1 MiB.");
    } else if (text) {
      client.notices.clear("request");
      client.type(text);
      field.value = "";
      field.dispatchEvent(new Event("input"));
    }
  };

  return () => {
    const tasks = [...client.state.active.values()];
    const asked = tasks.some((task) => task.status === "waiting-user");
    const usual = tasks.length === 1 ? "Add to the task" : "Type a request";
    field.placeholder = asked ? "Type your answer" : usual;
  };
}
