/** The server's HTTP routes. */

const PATIENCE_MS = 15_000;

export class SignedOutError extends Error {
  constructor() {
    super("This browser is not signed in. Open the address that the server printed.");
  }
}

/** @param {string} path */
export async function get(path) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(path, { signal, cache: "no-store" });
  if (response.status === 401) throw new SignedOutError();
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  return response;
}

/** @returns {Promise<string | undefined>} */
export async function latestSession() {
  return (await (await get("/api/sessions")).json()).sessions[0]?.id;
}

/** @returns {Promise<string[]>} */
export async function suggestions() {
  return (await (await get("/api/suggestions")).json()).requests;
}

/**
 * @param {string} session
 * @param {number} after
 * @returns {Promise<import("./protocol.js").LogEvent[]>}
 */
export async function eventsAfter(session, after) {
  const path = `/api/sessions/${encodeURIComponent(session)}/events?after=${after}`;
  return (await (await get(path)).json()).events;
}

/** @param {unknown} error */
export function causeOf(error) {
  return error instanceof Error ? error.message : String(error);
}
