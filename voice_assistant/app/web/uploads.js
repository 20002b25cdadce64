/** The files that are on their way to the server. */

import { files } from "./api.js";
import { MAX_FILE_BYTES } from "./protocol.js";

export class Uploads {
  /** @type {Map<Promise<unknown>, string>} The name of each. */
  names = new Map();

  /**
   * @param {string} session
   * @param {File} file
   */
  async add(session, file) {
    if (file.size > MAX_FILE_BYTES) throw new Error("It is larger than 20 MiB.");
    const upload = files.hold(session, file.name, file);
    this.names.set(upload, file.name);
    await upload.finally(() => this.names.delete(upload));
  }

  /** Resolves to whether all of them have arrived. */
  async settled() {
    const outcomes = await Promise.allSettled(this.names.keys());
    return outcomes.every(({ status }) => status === "fulfilled");
  }
}
