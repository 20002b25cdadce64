"""What the benchmark says. Commands are spoken by a Piper voice that neither side replies in."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.speech import silence, speak
from voice_assistant.listening.audio import read_audio

COMMANDS = """\
Run the tests.
Fix the failing test in the parser.
What changed since yesterday?
Add a changelog entry for this release.
Rename the helper and update its callers.
Why is the build so slow?
Show me the last three commits.
Open a pull request for this branch.
Remove the unused imports.
How many tests are there?
Check whether the server starts.
Write a short summary of the project.
Undo the last change.
Find where the timeout is set.
Make the error message clearer.
Update the dependencies and run the checks again.
Is the documentation up to date?
Move the settings into their own file.
Explain what this function does.
Deploy the site to staging.""".splitlines()

# Some first halves trail off, and some sound finished. The last word shows that all arrived.
HALVES = (
    ("Delete the files in", "the build folder only."),
    ("Rename the branch to", "something shorter."),
    ("Can you", "update the changelog for Friday?"),
    ("Run the tests and", "then deploy the website."),
    ("Move the helper into the", "other package."),
    ("Delete the old logs", "except the ones from today."),
    ("Push the branch", "after the build is green."),
    ("Remove the cache", "but keep the downloads."),
    ("Restart the server", "tomorrow morning."),
    ("Drop the table", "in the test database."),
)
PAUSES = (0.6, 0.87, 1.13, 1.4)

WHOLE_SENTENCES = {
    *("LJ001-0001", "LJ001-0005", "libri-2412-153948-0000", "ami-1", "ami-2", "goforward"),
    *("librivox-0870", "librivox-0880", "librivox-0890", "librivox-0920", "librivox-0930"),
}
"""Model-labelled, for the recordings that docs/performance.md names."""


@dataclass(frozen=True)
class Clip:
    kind: str
    text: str
    pcm: bytes
    """From the first sound of speech to the last."""


def trimmed(pcm: bytes) -> bytes:
    """Without the 10 ms frames at either end that are 30 dB under the loudest."""
    samples = np.frombuffer(pcm, "<i2")
    frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)
    levels = frames.astype(float).std(axis=1)
    loud = np.flatnonzero(levels > levels.max() * 10 ** (-30 / 20))
    return frames[loud[0] : loud[-1] + 1].tobytes()


def commands() -> list[Clip]:
    return [Clip("commands", text, trimmed(speak(text))) for text in COMMANDS]


def recordings(folder: Path) -> list[Clip]:
    """The manifest has `file` and `transcript`, and may have `whole`: yes for a whole sentence."""
    with (folder / "manifest.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    clips = []
    for row in rows:
        whole = (
            row["whole"] == "yes" if "whole" in row else Path(row["file"]).stem in WHOLE_SENTENCES
        )
        pcm = (read_audio(folder / row["file"]) * 32767).astype("<i2").tobytes()
        clips.append(Clip("people" if whole else "fragments", row["transcript"], trimmed(pcm)))
    return clips


def with_pauses() -> list[tuple[Clip, float]]:
    """Each with the second at which its second half begins."""
    clips = []
    for pause in PAUSES:
        for first, second in HALVES:
            start = trimmed(speak(first)) + silence(pause)
            clip = Clip("paused", f"{first} {second}", start + trimmed(speak(second)))
            clips.append((clip, len(start) / 32000))
    return clips
