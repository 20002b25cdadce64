/** The field for typed requests. What is in it survives a reload. */

import { MAX_TEXT_BYTES } from "../protocol.js";
import { inTab } from "../storage.js";
import { byId, submitOnEnter } from "./dom.js";

/**
 * @param {import("../client.js").Client} client
 * @param {import("./notices.js").Notices} notices
 */
export function composerView(client, notices) {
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
  submitOnEnter(field);
  field.oninput = () => fill(field.value);
  client.onReturned = (text) => fill(`${field.value} ${text}`.trim());
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    const text = field.value.trim();
    if (new Blob([text]).size > MAX_TEXT_BYTES) {
      notices.show("request", "The request is longer than 1 MiB.");
    } else if (text) {
      notices.clear("request");
      client.type(text);
      fill("");
    }
  };

  return () => {
    const tasks = [...client.state.active.values()];
    const asked = tasks.some((task) => task.status === "waiting-user");
    const usual = tasks.length ? "Add to the task" : "Type a request";
    field.placeholder = asked ? "Type your answer" : usual;
  };
}
