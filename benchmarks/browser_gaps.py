"""The silence between sentences, in what Chromium's playback worklet puts out."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.page.rig import Tab, chromium
from tests.server.rig import COMMAND, TOKEN
from tests.service import Service

# No commas, so every silence is between sentences. A long one after a short one is the hard case.
TEXT = """The build finished. Done. The migration moved every one of the older customer records into
the new table without losing any of their addresses. Good. Two warnings remain. Both come from a
library that we stopped using in the spring and can remove whenever you like. No. The tests pass.
I pushed the branch. The review is waiting for you."""
TAP = """
window.levels = [];
AudioWorkletNode = class extends AudioWorkletNode {
  constructor(context, name, options) {
    super(context, name, options);
    if (name !== "playback") return;
    const tap = context.createScriptProcessor(4096, 1, 1);
    window.step = 128000 / context.sampleRate;
    tap.onaudioprocess = ({ inputBuffer }) => {
      const samples = inputBuffer.getChannelData(0).map(Math.abs);
      for (let at = 0; at < 4096; at += 128) {
        levels.push(Math.max(...samples.subarray(at, at + 128)));
      }
    };
    this.connect(tap).connect(context.destination);
  }
};
"""


def main(folder: Path) -> None:
    microphone = folder / "microphone.wav"
    with Service(folder) as service, chromium(shutil.which("chromium"), microphone) as browser:
        tab = Tab(browser.new_context(), microphone)
        tab.page.add_init_script(TAP)
        tab.open(service.link).type("Run make check.")
        tab.event("task-observation", status="completed")
        tab.page.wait_for_timeout(5000)
        tab.page.evaluate("levels.length = 0")
        say = [*COMMAND, "say", " ".join(TEXT.split()), "--data-dir", service.data]
        subprocess.run(say, env={"VOICE_ASSISTANT_TOKEN": TOKEN}, check=True)
        levels, step = map(np.array, tab.page.evaluate("[levels, step]"))
    gaps = (np.diff(np.flatnonzero(levels > levels.max() / 100)) - 1) * step
    longest = sorted(gaps, reverse=True)[: TEXT.count(".") - 1]
    print("The longest silences under -40 dB, in ms:", *(f"{gap:.0f}" for gap in longest))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
