/** Standing permissions, by the rules of log/grants.py. */

/** @import {ToolCall} from "./protocol.js" */

const WHOLE_KINDS = ["execute", "delete", "move", "read", "search", "fetch", "switch_mode"];

/** @type {(standing: Set<string>, call: ToolCall) => boolean} */
export function covers(standing, { grants = [] }) {
  return grants.length > 0 && grants.every((grant) => standing.has(grant));
}

/**
 * What still holds of an "always" that was stored for every call of that name.
 * @param {ToolCall} call
 */
export function leftOf({ name, summary }) {
  if (name === "edit") return ["edit files in the workspace"];
  if (WHOLE_KINDS.includes(name) || name.endsWith("-unsandboxed")) return [];
  return [summary === `run ${name}` ? summary : `use ${name}`];
}
