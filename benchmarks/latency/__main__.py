"""voice-assistant beside Pipecat, on the same models, in one run. Linux only; about 45 minutes."""

import argparse
import asyncio
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.latency import clips, peers, report, trials


async def measure(options: argparse.Namespace, folder: Path) -> dict:
    commands, every = clips.commands(), options.every
    spoken = commands + (clips.recordings(options.recordings) if options.recordings else [])
    paused = clips.with_pauses()
    async with (
        peers.ours(folder) as ours,
        peers.pipecat("Pipecat", options.pipecat, {}) as stock,
        peers.pipecat("Pipecat, tuned", options.pipecat, {"ttfs_p99_latency": 3.0}) as tuned,
    ):
        everyone = [ours, stock, tuned]
        for peer in everyone * 2:
            await trials.turn(peer, commands[0], "Warming up.")
        found = await trials.waits(ours, [stock, tuned], spoken[::every])
        for name, trial in (
            ("pauses", lambda: trials.pauses(everyone, paused[::every])),
            ("barge_ins", lambda: trials.barge_ins(everyone, commands[:10:every])),
            ("cpu", lambda: trials.idle_cpu(everyone, 60 / every)),
            ("memory", lambda: trials.memory(everyone, commands[0], 200 // every)),
        ):
            options.json.write_text(json.dumps(found))
            print(f"Measuring {name}", file=sys.stderr)
            found[name] = await trial()
    options.json.write_text(json.dumps(found))
    return found


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--recordings", type=Path, help="a folder of people's speech, with manifest.tsv"
)
parser.add_argument("--pipecat", type=Path, default=Path(".venv/pipecat/bin/python"))
parser.add_argument("--every", type=int, default=1, help="for a quick look, use every Nth clip")
parser.add_argument("--json", type=Path, default=Path(".venv/latency.json"), help="every sample")
parser.add_argument("--chart", type=Path, default=Path(".venv/latency.svg"))
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    figures = asyncio.run(measure(arguments, Path(scratch)))
print(report.table(figures))
report.chart(figures, arguments.chart)
