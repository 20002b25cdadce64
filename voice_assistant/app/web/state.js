/** What the page shows: a fold over the log, with no I/O. Each event costs the same however long the log. */

/** @import {ApprovalOutcome, CutReason, Kind, LogEvent, Payloads} from "./protocol.js" */
/** @import {Settlement, Status, ToolCall} from "./protocol.js" */

/**
 * @typedef {object} Words What the user said or typed.
 * @property {"words"} is
 * @property {string} text
 * @property {number} time
 * @property {Settlement | "held" | "in-review"} [fate] Set on a request that had to wait.
 * @property {string} [sentAs] What the agent got after a review, if that differs.
 *
 * @typedef {object} Speech One message of the assistant, however often it is resumed.
 * @property {"speech"} is
 * @property {Kind} kind
 * @property {number} time
 * @property {string[]} sentences
 * @property {number} heard How many sentences have ever reached the user.
 * @property {boolean} whole Whether its last sentence has been written.
 * @property {CutReason} [cutBy]
 * @property {Payloads["voice/task-observation"]} [report]
 *
 * @typedef {object} Task
 * @property {"task"} is
 * @property {string} id
 * @property {string} session
 * @property {string} input
 * @property {Status} status
 * @property {number} started
 * @property {number} [ended]
 * @property {string} progress
 * @property {{text: string, kind: "update" | "action" | "refused"}[]} steps
 *
 * @typedef {{is: "decision", call: ToolCall, outcome: ApprovalOutcome}} Decision
 * @typedef {{is: "draft", text: string, seq: number}} Draft
 * @typedef {Words | Speech | Task | Decision | Draft} Entry
 */

const ENDINGS = ["completed", "failed", "cancelled", "interrupted"];
const LASTING = ["report", "announcement", "output"];

export class State {
  seq = -1;
  /** @type {Entry[]} The conversation in order. A task joins it when it ends. */
  entries = [];
  /** @type {Set<Entry>} What has changed since the view last emptied this. */
  changed = new Set();
  /** @type {Map<string, Words>} */
  words = new Map();
  /** @type {Map<string, Speech>} By the id of each of their utterances. */
  speeches = new Map();
  /** @type {Set<Speech>} The messages that are playing or wait to. */
  queue = new Set();
  /** @type {Set<Speech>} The messages that "go on" would resume. */
  parked = new Set();
  /** @type {Map<string, Task>} */
  active = new Map();
  /** @type {Map<string, Payloads["voice/approval-requested"]>} The first is being asked. */
  approvals = new Map();
  /** @type {Set<string>} The names of the calls that are always allowed. */
  standing = new Set();
  /** @type {Payloads["voice/request-held"] | undefined} */
  held;
  /** @type {Words | undefined} A request that passed review, until its text reaches the agent. */
  reviewed;
  /** @type {Draft | undefined} Words that were cut off, unless the user has spoken since. */
  draft;

  /** @param {LogEvent} event */
  apply(event) {
    this.seq = event.seq;
    const fold = /** @type {Fold<unknown> | undefined} */ (FOLDS[event.type]);
    fold?.(this, event.data, event);
  }

  /**
   * @template {Entry} T
   * @param {T | undefined} entry
   * @param {Partial<T>} [changes]
   */
  change(entry, changes) {
    if (entry) this.changed.add(Object.assign(entry, changes));
  }
}

/**
 * @template T
 * @typedef {(state: State, data: T, event: LogEvent) => void} Fold
 */

/** @type {{[T in keyof Payloads]?: Fold<Payloads[T]>}} */
const FOLDS = {
  "voice/utterance-start"(state, { utteranceId, kind, resumes }, { time }) {
    if (!kind) return;
    const speech = state.speeches.get(resumes ?? utteranceId) ?? addSpeech(state, kind, time);
    state.speeches.set(utteranceId, speech);
    state.queue.add(speech);
    state.parked.delete(speech);
    state.change(speech, { cutBy: undefined });
  },

  "voice/utterance-text"(state, { utteranceId, sentences, more }) {
    const speech = state.speeches.get(utteranceId);
    state.change(speech, { sentences: speech?.sentences.concat(sentences), whole: !more });
  },

  "voice/sentence-heard"(state, { utteranceId, sentence }) {
    const speech = state.speeches.get(utteranceId);
    state.change(speech, { heard: Math.max(speech?.heard ?? 0, sentence + 1) });
  },

  "voice/utterance-end"(state, { utteranceId, role, text, state: how, reason }, { time }) {
    const speech = state.speeches.get(utteranceId);
    if (role === "user") {
      const words = /** @type {Words} */ ({ is: "words", text, time });
      state.words.set(utteranceId, words);
      state.entries.push(words);
      state.draft = undefined;
    } else if (!speech) {
      // Another transport said this in its own voice.
      state.change(addSpeech(state, "reply", time), { sentences: [text], heard: 1, whole: true });
    } else {
      state.queue.delete(speech);
      const resumable = reason === "barge-in" || reason === "hushed";
      if (resumable && speech.kind !== "acknowledgement") state.parked.add(speech);
      const heard = how === "displayed" ? speech.sentences.length : speech.heard;
      state.change(speech, { cutBy: reason, heard });
    }
  },

  "voice/utterance-shelved"(state, { utteranceId, reason }) {
    const speech = state.speeches.get(utteranceId);
    if (speech && reason !== "hushed") state.parked.delete(speech);
    state.change(speech, { cutBy: reason });
  },

  "voice/routed"(state, { action }) {
    if (["ignore", "repeat", "hush", "resume"].includes(action)) return;
    for (const speech of state.parked) {
      if (LASTING.includes(speech.kind)) continue;
      state.parked.delete(speech);
      state.change(speech);
    }
  },

  "voice/draft"(state, { text }, { seq }) {
    state.draft = { is: "draft", text, seq };
    state.entries.push(state.draft);
  },

  "voice/task-delegated"(state, { taskId: id, taskSessionId: session, input }, { time }) {
    const fresh = { id, session, input, started: time, progress: "", steps: [] };
    state.active.set(id, { is: "task", status: "queued", ...fresh });
    agentTold(state, input);
  },

  "voice/task-updated"(state, { taskId, message }) {
    addStep(state, taskId, { text: message, kind: "update" });
    agentTold(state, message);
  },

  "voice/task-observation"(state, report, { time }) {
    const task = state.active.get(report.taskId);
    state.change(task, { status: report.status });
    if (report.type === "progress") state.change(task, { progress: report.detail });
    if (task && ENDINGS.includes(report.status)) {
      task.ended = time;
      state.active.delete(task.id);
      state.entries.push(task);
    }
    if (report.utteranceId) {
      const speech = addSpeech(state, report.type ? "report" : "announcement", time);
      state.speeches.set(report.utteranceId, Object.assign(speech, { report }));
    }
  },

  "voice/action-gated"(state, { taskId, summary, outcome }) {
    addStep(state, taskId, { text: summary, kind: outcome === "refused" ? "refused" : "action" });
  },

  "voice/request-held"(state, held) {
    state.held = held;
    state.change(state.words.get(held.utteranceId), { fate: held.review ? "in-review" : "held" });
  },

  "voice/request-settled"(state, { utteranceId, outcome }) {
    const words = state.words.get(utteranceId);
    state.reviewed = state.held?.review && outcome === "sent" ? words : undefined;
    state.held = undefined;
    state.change(words, { fate: outcome });
  },

  "voice/approval-requested"(state, approval) {
    state.approvals.set(approval.approvalId, approval);
  },

  "voice/approval-decided"(state, { approvalId, outcome }) {
    const call = state.approvals.get(approvalId)?.call;
    if (!call) return;
    state.approvals.delete(approvalId);
    if (outcome === "always") state.standing.add(call.name);
    state.entries.push({ is: "decision", call, outcome });
  },

  "voice/approvals-revoked"(state) {
    state.standing.clear();
  },
};

/**
 * @param {State} state
 * @param {Kind} kind
 * @param {number} time
 */
function addSpeech(state, kind, time) {
  /** @type {Speech} */
  const speech = { is: "speech", kind, time, sentences: [], heard: 0, whole: false };
  state.entries.push(speech);
  return speech;
}

/**
 * @param {State} state
 * @param {string | undefined} taskId
 * @param {Task["steps"][number]} step
 */
function addStep(state, taskId, step) {
  const task = state.active.get(taskId ?? "");
  task?.steps.push(step);
  state.change(task);
}

/**
 * @param {State} state
 * @param {string} text
 */
function agentTold(state, text) {
  if (state.reviewed?.text !== text) state.change(state.reviewed, { sentAs: text });
  state.reviewed = undefined;
}
