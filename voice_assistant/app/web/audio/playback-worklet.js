/** On the audio thread: plays what it is given back to back, and tells when it passes a mark. */

/** @typedef {Float32Array | {mark: number} | "pause" | "resume" | "flush"} Order */

class Playback extends AudioWorkletProcessor {
  /** @type {(Float32Array | {mark: number})[]} */
  #queue = [];
  #offset = 0;
  #paused = false;
  #last = 0;

  constructor() {
    super();
    this.port.onmessage = (/** @type {MessageEvent<Order>} */ { data }) => {
      if (typeof data !== "string") return void this.#queue.push(data);
      if (data === "flush") [this.#queue, this.#offset] = [[], 0];
      else this.#paused = data === "pause";
    };
  }

  /**
   * @param {Float32Array[][]} _inputs
   * @param {Float32Array[][]} outputs
   */
  process(_inputs, [[output]]) {
    let filled = 0;
    while (!this.#paused && this.#queue.length && filled < output.length) {
      const next = this.#queue[0];
      if (next instanceof Float32Array) {
        const part = next.subarray(this.#offset, this.#offset + output.length - filled);
        output.set(part, filled);
        filled += part.length;
        this.#offset += part.length;
        if (this.#offset < next.length) break;
      } else {
        this.port.postMessage({ mark: next.mark, time: currentTime + filled / sampleRate });
      }
      this.#queue.shift();
      this.#offset = 0;
    }
    if (filled) this.#last = output[filled - 1];
    // A wave that stops dead would click.
    while (filled < output.length) {
      output[filled++] = this.#last = Math.abs(this.#last) < 1e-4 ? 0 : this.#last * 0.95;
    }
    return true;
  }
}

registerProcessor("playback", Playback);

export {}; // Makes it a module, from which the player can take the type.
