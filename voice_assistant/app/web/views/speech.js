/** The two texts of one of the assistant's messages: what is spoken, and what was written. */

import { el } from "./dom.js";
import { markdownView } from "./markdown.js";

/** @import {Speech} from "../state.js" */

const SENTENCES_PER_BLOCK = 200;

/** @param {Speech} speech */
export function sentencesView(speech) {
  const element = Object.assign(el("div", "sentences"), { dir: "auto" });
  /** @type {HTMLElement[]} */
  let spans = [];
  let from = 0;

  /** @param {string} sentence */
  function add(sentence) {
    if (spans.length % SENTENCES_PER_BLOCK === 0) element.append(el("p", spans.length ? "deferred" : ""));
    const span = el("span", "", sentence);
    element.lastElementChild?.append(span, " ");
    spans.push(span);
  }

  /** @param {number | undefined} playing */
  function update(playing) {
    if (from !== speech.shownFrom) {
      element.replaceChildren();
      [spans, from] = [[], speech.shownFrom];
    }
    speech.sentences.slice(from + spans.length).forEach(add);
    spans.forEach((span, index) => {
      const reached = from + index < speech.heard ? "heard" : "unheard";
      const mark = from + index === playing ? "playing" : reached;
      if (span.className !== mark) span.className = mark;
    });
    element.classList.toggle("writing", !speech.whole);
  }
  return { element, update };
}

/**
 * It is open, as speech leaves things to it: the rest of a brief, a table, a piece of code.
 * @param {Speech} speech
 */
export function writtenView(speech) {
  const summary = el("summary", "", speech.report ? "Full report" : "As written");
  const element = Object.assign(el("details", "written", summary), { open: true, hidden: true });
  let decided = false;

  function update() {
    if (decided || !speech.written || !speech.whole) return;
    decided = true;
    const spoken = speech.sentences.slice(speech.shownFrom + speech.heading).join(" ");
    // Speaking drops the marks around code. A text that lost no more needs no second copy.
    element.hidden = spoken === speech.written.replaceAll("`", "").replace(/\s+/g, " ").trim();
    if (!element.hidden) element.append(markdownView(speech.written));
  }
  return { element, update };
}
