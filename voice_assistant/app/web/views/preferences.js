/** The voice, its speed and style, and the corrections. Each is saved as soon as it changes. */

import { preferences } from "../api.js";
import { byId, el, iconButton, setText } from "./dom.js";

/** @import {Preferences} from "../api.js" */

/**
 * Returns the function that loads them.
 * @param {import("./panel.js").Panel} panel
 */
export function preferencesSection(panel) {
  const voice = byId("voice", HTMLInputElement);
  const speed = byId("speed", HTMLInputElement);
  const style = byId("style", HTMLTextAreaElement);
  const heard = byId("heard", HTMLInputElement);
  const meant = byId("meant", HTMLInputElement);
  /** @type {Preferences | undefined} */
  let saved;

  /** @param {Preferences} latest */
  function show(latest) {
    // A field whose value is as it was may hold an edit that is not saved yet.
    if (latest.voice !== saved?.voice) voice.value = latest.voice;
    if (latest.speed !== saved?.speed) speed.valueAsNumber = latest.speed;
    if (latest.style !== saved?.style) style.value = latest.style;
    saved = latest;
    showSpeed();
    byId("voices").replaceChildren(...latest.voices.map((name) => new Option(name)));
    byId("corrections").replaceChildren(...Object.entries(latest.corrections).map(correctionView));
    byId("style-unused").hidden = latest.rewrites;
    setText(byId("privacy"), latest.privacy);
  }

  function showSpeed() {
    setText(byId("speed-value"), `${speed.value}×`);
  }

  /** @param {() => Promise<Partial<Preferences>> | Partial<Preferences>} changes */
  async function save(changes) {
    setText(byId("options-saved"), "Saving…");
    const worked = await panel.attempt(async () => show(await preferences.change(await changes())));
    setText(byId("options-saved"), worked ? "Saved" : "");
    return worked;
  }

  /** @param {(corrections: Map<string, string>) => void} edit */
  function editCorrections(edit) {
    return save(async () => {
      // The whole list is replaced, and a review may have added to it since it was shown.
      const corrections = new Map(Object.entries((await preferences.read()).corrections));
      edit(corrections);
      return { corrections: Object.fromEntries(corrections) };
    });
  }

  /** @param {[string, string]} correction */
  function correctionView([from, to]) {
    const remove = () => editCorrections((corrections) => corrections.delete(from));
    return el("li", "", el("span", "", `${from} → ${to}`), iconButton("close", `Remove ${from}`, remove));
  }

  voice.onchange = async () => {
    if (!(await save(() => ({ voice: voice.value.trim() })))) voice.value = saved?.voice ?? "";
  };
  speed.oninput = showSpeed;
  speed.onchange = () => save(() => ({ speed: speed.valueAsNumber }));
  style.onchange = () => save(() => ({ style: style.value }));
  byId("correction").onsubmit = async (event) => {
    event.preventDefault();
    if (!(await editCorrections((all) => all.set(heard.value.trim(), meant.value.trim())))) return;
    heard.value = meant.value = "";
    heard.focus();
  };

  return () => {
    setText(byId("options-saved"), "");
    panel.attempt(async () => show(await preferences.read()));
  };
}
