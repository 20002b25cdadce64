"""Labelled pairs of a report and a rewrite, and the check's verdict on each."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from voice_assistant.factcheck import FactCheck
from voice_assistant.speaking.speakable import speakable

FOLDER = Path(__file__).parent / "pairs"


@dataclass(frozen=True)
class Pair:
    detail: str
    rewrite: str
    type: str = "result"
    request: str = ""
    language: str = "en"
    true: bool = True
    source: str = "written"

    def verdict(self, judge=None):
        """The first objection, else the omissions. Empty when the rewrite passes unchanged."""
        check = FactCheck(self.detail, self.type, self.request, self.language, judge)
        objections = map(check.objection, speakable(self.rewrite, self.language))
        return next(filter(None, objections), None) or check.omissions()


def load(name):
    """A set in `FOLDER`, or the path of a file."""
    path = Path(name) if name.endswith(".toml") else FOLDER / f"{name}.toml"
    reports = tomllib.loads(path.read_text(encoding="utf-8"))["report"]
    pairs = []
    for report in reports:
        sources = {source: report.pop(source, {}) for source in ("written", "small_model")}
        pairs += [
            Pair(**report, rewrite=rewrite, true=label == "true", source=source)
            for source, labelled in sources.items()
            for label, rewrites in labelled.items()
            for rewrite in rewrites
        ]
    return pairs
