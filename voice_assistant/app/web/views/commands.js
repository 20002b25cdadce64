/** Completes the agent's slash commands in the request field. */

import { agent } from "../api.js";
import { byId, el } from "./dom.js";

/** @param {import("../client.js").Client} client */
export function completeCommands(client) {
  const field = byId("request", HTMLTextAreaElement);
  const list = byId("commands");
  /** @type {Record<string, string>} */
  let commands = {};
  /** @type {string[]} */
  let matches = [];
  let chosen = 0;
  let asking = false;

  const typed = () => field.value.match(/^\/(\S*)$/)?.[1].toLowerCase();

  /** @param {string[]} names */
  function show(names, index = 0) {
    [matches, chosen] = [names, index];
    list.replaceChildren(...names.map(optionView));
    list.hidden = !names.length;
    if (names.length) field.setAttribute("aria-activedescendant", `command-${chosen}`);
    else field.removeAttribute("aria-activedescendant");
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  /** @type {(name: string, index: number) => HTMLElement} */
  function optionView(name, index) {
    const option = el("li", "", el("code", "", `/${name}`), el("span", "", commands[name]));
    const selected = String(index === chosen);
    Object.assign(option, { id: `command-${index}`, role: "option", ariaSelected: selected });
    option.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
    option.onclick = () => accept(name);
    return option;
  }

  /** @param {string} name */
  function accept(name) {
    field.value = `/${name} `;
    field.dispatchEvent(new Event("input"));
  }

  function filter() {
    const part = typed();
    if (part === undefined || document.activeElement !== field) return show([]);
    const place = (/** @type {string} */ name) => name.toLowerCase().indexOf(part);
    const found = Object.keys(commands).filter((name) => place(name) >= 0);
    show(found.sort((a, b) => place(a) - place(b)));
  }

  async function ask() {
    await client.notices.attempt("commands", async () => {
      commands = (await agent.offer(client.session)).commands ?? {};
    });
    filter();
  }

  field.addEventListener("input", () => {
    const wasAsking = asking;
    asking = typed() !== undefined;
    if (asking && !wasAsking) ask();
    filter();
  });
  field.addEventListener("blur", filter);
  field.addEventListener("keydown", (event) => {
    if (!matches.length || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    const completes = event.key === "Tab" || (event.key === "Enter" && matches[chosen] !== typed());
    if (step !== undefined) show(matches, (chosen + step) % matches.length);
    else if (completes && !event.shiftKey) accept(matches[chosen]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
}
