"""The figures as a table, and our stages as a chart."""

import math
from pathlib import Path
from statistics import median

OURS = "voice-assistant"
_STAGES = {
    "Hearing the end, and the wire": "#9aa5a1",
    "Recognition": "#17695f",
    "Routing and the log": "#e6b866",
    "Synthesis": "#ad362c",
}


def percentile(values: list, share: float) -> float:
    known = sorted(value for value in values if value is not None)
    return known[math.ceil(share * len(known)) - 1] if known else math.nan


def rows(found: dict):
    """Each is a measure, our figure, and Pipecat's in each of its set-ups."""
    peers = [name for name in found["cpu"] if name != OURS]
    waits = found["waits"]
    groups = {"whole sentences": ["commands", "people"]} | {kind: [kind] for kind in waits}
    for title, kinds in groups.items():
        ways = {
            way: [wait for kind in kinds for wait in waits.get(kind, {}).get(way, [])]
            for way in ("cached", "fresh", *peers)
        }
        for way in ("cached", "fresh"):
            for share in (0.5, 0.95):
                figures = [percentile(ways[each], share) for each in (way, *peers)]
                yield f"Wait in ms, {title} ({len(ways[way])}), {way}, p{share * 100:.0f}", *figures
        yield f"Not answered, {title}", *(ways[each].count(None) for each in ("fresh", *peers))
    yield "Word errors as streamed, %", *(found["errors"][each] for each in ("fresh", *peers))
    for title, figure in {
        "Work on half a request": lambda name: sum(e["half"] for e in found["pauses"][name]),
        "Spoke in the pause": lambda name: sum(e["spoke"] for e in found["pauses"][name]),
        "Onset to pause in ms, p50": lambda name: percentile(found["barge_ins"][name], 0.5),
        "Onset to pause in ms, p95": lambda name: percentile(found["barge_ins"][name], 0.95),
        "CPU in silence, % of a core": found["cpu"].get,
        "MiB at turn 20": lambda name: found["memory"][name][:20][-1],
        "MiB at turn 100": lambda name: found["memory"][name][:100][-1],
        "MiB at the last turn": lambda name: found["memory"][name][-1],
    }.items():
        yield title, *map(figure, (OURS, *peers))


def table(found: dict) -> str:
    lines = [f"| Measure | {' | '.join(found['cpu'])} | Ratio to the better |", "|---" * 5 + "|"]
    for title, ours, *theirs in rows(found):
        ratio = f"{ours / min(theirs):.2f}" if min(theirs) else ""
        figures = " | ".join(f"{each:.{int('%' in title)}f}" for each in (ours, *theirs))
        lines.append(f"| {title} | {figures} | {ratio} |")
    return "\n".join(lines)


def chart(found: dict, file: Path) -> None:
    _, _, *theirs = next(rows(found))
    bars = {
        f"Ours, {way}": list(
            zip(map(median, zip(*stages, strict=True)), _STAGES.values(), strict=True)
        )
        for way, stages in sorted(found["stages"].items())
    } | {"Pipecat": [(min(theirs), "#c9c6bc")]}
    scale, shapes = 520 / min(theirs), []
    for row, (name, parts) in enumerate(bars.items()):
        x, y = 110.0, 14 + 34 * row
        shapes.append(f'<text x="12" y="{y + 17}">{name}</text>')
        for milliseconds, colour in parts:
            width = max(milliseconds, 0) * scale
            shapes.append(
                f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="24" fill="{colour}"/>'
            )
            x += width
        label = " + ".join(f"{milliseconds:.0f}" for milliseconds, _ in parts)
        shapes.append(f'<text x="{x + 6:.0f}" y="{y + 17}">{label} ms</text>')
    x = 12
    for name, colour in _STAGES.items():
        shapes.append(f'<rect x="{x}" y="124" width="12" height="12" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 17}" y="135">{name}</text>')
        x += 40 + 7 * len(name)
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 150"'
    head += ' font-family="sans-serif" font-size="13">'
    page = '<rect width="720" height="150" fill="white"/>'
    file.write_text("\n".join([head, page, *shapes, "</svg>\n"]))
