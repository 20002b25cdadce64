/** Follows a task's session over HTTP. */

import { causeOf, conversations } from "./api.js";

/** @import {LogEvent} from "./protocol.js" */

const WAIT_SECONDS = 25;
const PAUSE_MS = { busy: 100, crowded: 1000, failed: 2000 };
/** A browser opens six connections to a server, and the rest of the page needs some of them. */
const MOST_WAITING = 2;
let waiting = 0;

export class Feed {
  /** @type {LogEvent[]} */
  events = [];
  /** Why the last read failed, if it did. */
  failure = "";
  #session;
  #onChange;
  /** @type {AbortController | undefined} */
  #following;

  /**
   * @param {string} session
   * @param {() => void} onChange
   */
  constructor(session, onChange) {
    this.#session = session;
    this.#onChange = onChange;
  }

  /** @param {boolean} wanted */
  follow(wanted) {
    if (wanted === Boolean(this.#following)) return;
    this.#following?.abort();
    this.#following = wanted ? new AbortController() : undefined;
    if (this.#following) this.#poll(this.#following.signal);
  }

  /**
   * @param {number} [wait] The seconds for which the server may hold the answer.
   * @param {AbortSignal} [signal]
   */
  async read(wait = 0, signal) {
    const after = this.events.length - 1;
    try {
      const { events } = await conversations.events(this.#session, { after, wait }, signal);
      for (const event of events) this.events[event.seq] = event;
      this.failure = "";
    } catch (error) {
      if (signal?.reason?.name !== "AbortError") this.failure = causeOf(error);
    }
    this.#onChange();
  }

  /** @param {AbortSignal} stopped */
  async #poll(stopped) {
    while (!stopped.aborted) {
      const crowded = ++waiting > MOST_WAITING;
      const overdue = AbortSignal.timeout(2 * WAIT_SECONDS * 1000);
      await this.read(crowded ? 0 : WAIT_SECONDS, AbortSignal.any([stopped, overdue]));
      waiting--;
      const pause = PAUSE_MS[this.failure ? "failed" : crowded ? "crowded" : "busy"];
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
