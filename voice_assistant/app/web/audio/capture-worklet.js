/** On the audio thread: the microphone as 16 kHz frames, each with its level. */

import { CAPTURE_RATE } from "../protocol.js";
import { toPcm } from "./pcm.js";
import { Resampler } from "./resampler.js";

/** 32 ms, which is what the server's voice detector takes at a time. */
const FRAME = 512;

class Capture extends AudioWorkletProcessor {
  #resampler = new Resampler(sampleRate, CAPTURE_RATE);
  #frame = new Float32Array(FRAME);
  #filled = 0;

  /** @param {Float32Array[][]} inputs */
  process([[channel]]) {
    for (const sample of channel ? this.#resampler.push(channel) : []) {
      this.#frame[this.#filled++] = sample;
      if (this.#filled < FRAME) continue;
      const level = Math.hypot(...this.#frame) / Math.sqrt(FRAME);
      const pcm = toPcm(this.#frame);
      this.port.postMessage({ pcm, level }, [pcm]);
      this.#filled = 0;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
