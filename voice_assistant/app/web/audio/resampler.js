/** Changes the rate of a stream through a windowed-sinc filter, so that nothing aliases. */

const ZERO_CROSSINGS = 24;
const CUTOFF = 0.9; // Of the lower rate's Nyquist frequency.

export class Resampler {
  #step;
  #phases;
  #kernels;
  #held;
  /** Where the next output falls in `#held`, in steps of 1/`#phases` of a sample. */
  #position = 0;

  /**
   * @param {number} from
   * @param {number} to
   */
  constructor(from, to) {
    const common = greatestDivisor(from, to);
    const ratio = Math.min(1, to / from);
    const half = Math.ceil(ZERO_CROSSINGS / ratio);
    this.#step = from / common;
    this.#phases = to / common;
    this.#kernels = Array.from({ length: this.#phases }, (_, phase) =>
      kernel(half, half - 1 + phase / this.#phases, ratio * CUTOFF),
    );
    this.#held = new Float32Array(half - 1);
  }

  /**
   * The output does not depend on how the input is chunked.
   * @param {Float32Array} chunk
   */
  push(chunk) {
    const input = new Float32Array(this.#held.length + chunk.length);
    input.set(this.#held);
    input.set(chunk, this.#held.length);
    const taps = this.#kernels[0].length;
    const room = (input.length - taps + 1) * this.#phases - this.#position;
    const output = new Float32Array(Math.max(0, Math.ceil(room / this.#step)));
    for (let index = 0; index < output.length; index++, this.#position += this.#step) {
      const weights = this.#kernels[this.#position % this.#phases];
      const start = Math.floor(this.#position / this.#phases);
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += weights[tap] * input[start + tap];
      output[index] = sum;
    }
    this.#held = input.slice(Math.floor(this.#position / this.#phases));
    this.#position %= this.#phases;
    return output;
  }

  /** What the filter still holds of the input so far. */
  drain() {
    return this.push(new Float32Array(this.#kernels[0].length / 2));
  }
}

/**
 * @param {number} half
 * @param {number} centre
 * @param {number} cutoff
 */
function kernel(half, centre, cutoff) {
  return Float32Array.from({ length: 2 * half }, (_, tap) => {
    const x = Math.PI * (tap - centre);
    const blackman = 0.42 + 0.5 * Math.cos(x / half) + 0.08 * Math.cos((2 * x) / half);
    return blackman * (x ? Math.sin(cutoff * x) / x : cutoff);
  });
}

/** @type {(a: number, b: number) => number} */
function greatestDivisor(a, b) {
  return b ? greatestDivisor(b, a % b) : a;
}
