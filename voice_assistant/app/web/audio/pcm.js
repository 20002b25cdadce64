/** 16-bit samples, as they go over the wire. */

/** @param {Float32Array} samples */
export function toPcm(samples) {
  return Int16Array.from(samples, (x) => Math.round(Math.max(-1, Math.min(1, x)) * 32767)).buffer;
}

/** @param {ArrayBuffer} pcm */
export function fromPcm(pcm) {
  return new Float32Array(new Int16Array(pcm)).map((x) => x / 32768);
}
