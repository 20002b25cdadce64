"""What a folder declares, found by reading its files and never by running them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

PYTHON_TESTS = "python tests"

_TESTS = {"test", "tests", "unittest", "unittests", "pytest", "spec", "specs", "doctest"}
_CHECKS = {"check", "checks", "lint", "typecheck", "mypy", "clippy", "vet", "build", "compile"}
_QUALIFIERS = {
    *("unit", "integration", "e2e", "smoke", "fast", "quick", "slow", "all", "run", "cov"),
    *("coverage", "py", "python", "js", "ts", "css", "frontend", "backend", "type", "types"),
    *("doc", "docs"),
}
_FORMAT_CHECKS = ({"format", "check"}, {"fmt", "check"})

_TARGET = r"\w[\w./-]*"
_RULE = re.compile(rf"({_TARGET}(?:[ \t]+{_TARGET})*)[ \t]*::?(?![:=])([^=#;]*)(?:[#;].*)?")
_INCLUDE = re.compile(r"^-?include[ \t]+([\w./ -]+)$", re.MULTILINE)
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_NOT_SOURCE = {"node_modules", "venv", "env", "site-packages", "build", "dist", "target", "vendor"}
_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_GIT_QUESTIONS = {
    "status": ("status", "--porcelain"),
    "branch": ("branch", "--show-current"),
    "log": ("log", "-5", "--no-show-signature", "--format=%s (%an, %ar)"),
    "diff": ("diff", "--stat", "--no-ext-diff", "--no-textconv", "HEAD", "--"),
}


@dataclass(frozen=True)
class Command:
    """Something that the workspace declares and the agent may run."""

    name: str
    """Unique in its folder, and what a person would call it: "make deploy"."""
    source: str
    """What declares it: make, npm, python, cargo, go or git."""
    target: str
    argv: tuple[str, ...]
    """Empty for Python's tests, whose interpreter is chosen when they run."""
    recipe: str = ""
    description: str = ""

    @property
    def acts(self) -> bool:
        """False only if every word of the name belongs to a test, a check or a build."""
        words = self._words
        safe = words & (_TESTS | _CHECKS) and words <= _TESTS | _CHECKS | _QUALIFIERS
        return not (safe or words in _FORMAT_CHECKS or self.source == "git")

    @property
    def scripts(self) -> list[str]:
        """The lines of its recipe, as each is given to a shell."""
        lines = self.recipe.splitlines()
        if self.source == "make":
            return [line.lstrip("\t @+-").replace("$$", "$") for line in lines if line[0] == "\t"]
        return [re.sub(r"^\S+: ", "", line) for line in lines]

    @property
    def runs_tests(self) -> bool:
        return bool(self._words & _TESTS) and not self.acts

    @property
    def _words(self) -> set[str]:
        return set(re.split(r"[-_:./ ]+", self.target.lower()))


@dataclass(frozen=True)
class Catalog:
    """All the commands of one folder."""

    commands: tuple[Command, ...]
    problems: tuple[str, ...] = ()
    """A sentence for each file that could not be read."""

    def get(self, name: str) -> Command | None:
        return next((command for command in self.commands if command.name == name), None)


def discover(folder: Path) -> Catalog:
    """Blocks, so call it in a thread."""
    if not folder.is_dir():
        return Catalog((), (f"The folder {folder} does not exist.",))
    commands: list[Command] = []
    problems = []
    readers = {"The Makefile": _make, "package.json": _scripts, "The project": _built_in}
    for label, read in readers.items():
        try:
            commands += read(folder)
        except (OSError, ValueError) as error:
            problems.append(f"{label} could not be read: {error}.")
    return Catalog(tuple(commands), tuple(problems))


def python_test_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in islice(os.walk(folder), 2000):
        depth = len(Path(parent).relative_to(folder).parts)
        kept = (f for f in folders if depth < 4 and f[0] not in "._" and f not in _NOT_SOURCE)
        folders[:] = sorted(kept)
        for name in sorted(files):
            if re.fullmatch(r"(test_.*|.*_test|tests?)\.py", name):
                yield Path(parent, name)


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _make(folder: Path) -> list[Command]:
    paths = (folder / name for name in ("GNUmakefile", "makefile", "Makefile"))
    text = next((read_text(path) for path in paths if path.is_file()), "")
    included = (folder / name for names in _INCLUDE.findall(text) for name in names.split())
    text = "\n".join([text, *(read_text(path) for path in included if path.is_file())])
    text = re.sub(r"(?ms)^define\b.*?^endef\b", "", re.sub(r"\\\n\s*", " ", text))
    phony = " ".join(re.findall(r"(?m)^\.PHONY\s*:(.*)", text)).split()
    recipes: dict[str, list[str]] = {}
    descriptions: dict[str, str] = {}
    current: list[str] = []
    previous = ""
    for line in text.splitlines():
        if rule := _RULE.fullmatch(line):
            # A name with a dot or a slash is a file to be made, unless it is declared phony.
            current = [t for t in rule[1].split() if t in phony or not re.search(r"[./]", t)]
            comment = line.partition("#")[2] or (previous if previous.startswith("#") else "")
            descriptions |= dict.fromkeys(current if comment else (), comment.strip("# \t"))
        if rule or line.startswith("\t"):
            for target in current:
                recipes.setdefault(target, []).append(line)
        previous = line
    return [
        Command(f"make {t}", "make", t, ("make", t), "\n".join(lines), descriptions.get(t, ""))
        for t, lines in recipes.items()
    ]


def _scripts(folder: Path) -> list[Command]:
    path = folder / "package.json"
    package = json.loads(read_text(path)) if path.is_file() else {}
    scripts = package.get("scripts") if isinstance(package, dict) else None
    if not isinstance(scripts, dict):
        return []
    tool = next((tool for lock, tool in _LOCK_FILES.items() if (folder / lock).exists()), "npm")
    commands = []
    for name, script in scripts.items():
        is_hook = name.startswith(("pre", "post")) and re.sub("^(pre|post)", "", name) in scripts
        if re.fullmatch(r"\w[\w:./-]*", name) and not is_hook and "no test spec" not in str(script):
            steps = (step for step in (f"pre{name}", name, f"post{name}") if step in scripts)
            recipe = "\n".join(f"{step}: {scripts[step]}" for step in steps)
            commands.append(Command(f"{tool} run {name}", "npm", name, (tool, "run", name), recipe))
    return commands


def _built_in(folder: Path) -> Iterator[Command]:
    """The commands that a kind of project has without writing them down."""
    if (folder / "pytest.ini").is_file() or any(python_test_files(folder)):
        yield Command(PYTHON_TESTS, "python", "test", ())
    if (folder / "Cargo.toml").is_file():
        yield Command("cargo test", "cargo", "test", ("cargo", "test", "--no-fail-fast"))
        for target in ("build", "check", "clippy"):
            yield Command(f"cargo {target}", "cargo", target, ("cargo", target))
    if (folder / "go.mod").is_file():
        yield Command("go test", "go", "test", ("go", "test", "-v", "./..."))
        for target in ("build", "vet"):
            yield Command(f"go {target}", "go", target, ("go", target, "./..."))
    if any((place / ".git").exists() for place in (folder, *folder.parents)):
        for target, arguments in _GIT_QUESTIONS.items():
            yield Command(f"git {target}", "git", target, (*_GIT, *arguments))
