"""What the README, the docs and the examples teach is pinned, so that it keeps working."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OURS = r"(?:voice_assistant|host_shim)(?:\.\w+)*"
PINNED = re.findall(rf"^{OURS}", (ROOT / "tests/released/surface.txt").read_text(), re.M)
# The architecture page is a map of the internal modules, and says that they are not stable.
PAGES = {ROOT / "README.md", *ROOT.glob("docs/*.md")} - {ROOT / "docs/architecture.md"}


def imported(code):
    """Each name that the code imports, and each that it takes from an imported module."""
    nodes, modules = list(ast.walk(ast.parse(code))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            modules |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    yield from modules.values()
    for node in nodes:
        if isinstance(node, ast.Attribute) and (module := modules.get(ast.unparse(node.value))):
            yield f"{module}.{node.attr}"


def unpinned(names):
    """A module counts as pinned if a name in it is."""
    ours = {name for name in names if re.fullmatch(OURS, name) and ".__" not in name}
    return sorted(n for n in ours if not any(f"{line}.".startswith(f"{n}.") for line in PINNED))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.stem)
def test_a_page_teaches_only_pinned_names(page):
    text = page.read_text(encoding="utf-8")
    snippets = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    names = [name for code in snippets for name in imported(code)]
    assert unpinned(names + re.findall(rf"`({OURS})[`(]", text)) == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.stem)
def test_an_example_imports_only_pinned_names(example):
    assert unpinned(imported(example.read_text(encoding="utf-8"))) == []


def test_an_internal_name_is_noticed_however_it_is_imported():
    code = """
import json, voice_assistant.app
from voice_assistant import VoicePlugin, models as m
from voice_assistant.models.providers import build_model, hidden
m.build_model, m.secret, json.loads
"""
    assert unpinned(imported(code)) == [
        "voice_assistant.app",
        "voice_assistant.models.providers.hidden",
        "voice_assistant.models.secret",
    ]
