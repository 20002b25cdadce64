/** Opens and closes the microphone. Closed means released, so the browser's indicator goes out. */

/** @import {Device} from "./device.js" */

/** @type {Record<string, string>} */
const EXPLANATIONS = {
  NotAllowedError:
    "The microphone is blocked. Allow it in the site settings beside the address, then press the button again.",
  NotFoundError: "No microphone was found. Connect one, then press the button again.",
  NotReadableError: "The microphone could not be started. Another program may be using it.",
};

export class Microphone {
  /** @type {(pcm: ArrayBuffer, level: number) => void} */
  onFrame = () => {};
  /** Called when the device is unplugged or the permission is withdrawn. */
  onLost = () => {};
  cancelsEcho = true;
  /** @type {MediaStreamAudioSourceNode | undefined} */
  #source;
  #device;
  #node;

  /**
   * @param {Device} device
   * @param {AudioWorkletNode} node
   */
  constructor(device, node) {
    this.#device = device;
    this.#node = node;
    node.port.onmessage = ({ data }) => this.isOpen && this.onFrame(data.pcm, data.level);
  }

  get isOpen() {
    return Boolean(this.#source);
  }

  /** Throws an error whose message tells the user what to do. */
  async open() {
    const audio = { echoCancellation: true, noiseSuppression: true, autoGainControl: true };
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      const cause = EXPLANATIONS[error.name] ?? `The microphone failed: ${error.message}.`;
      throw new Error(`${cause} You can still type.`);
    });
    const [track] = stream.getAudioTracks();
    track.onended = () => this.onLost();
    this.cancelsEcho = Boolean(track.getSettings().echoCancellation);
    this.#source = this.#device.context.createMediaStreamSource(stream);
    this.#source.connect(this.#node);
    this.#device.wake();
  }

  close() {
    for (const track of this.#source?.mediaStream.getTracks() ?? []) track.stop();
    this.#source?.disconnect();
    this.#source = undefined;
  }
}
