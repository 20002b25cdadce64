"""Chooses declared commands for a request: by its words first, then by its meaning."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from host_shim.api import Embedder
from host_shim.drivers.commands.catalog import Command
from host_shim.drivers.commands.clauses import (
    COURTESY,
    DETERMINER,
    NEGATION,
    RUN,
    TOOLS,
    WORDS,
    Clause,
    meanings,
    split_clauses,
    words_of,
)

_REQUEST_CHARS = 2000
_SURE = 0.72
_PLAUSIBLE = 0.55
_TIE = 0.03
# Verbs as well as names: "build the docs" is about the docs.
_GENERIC = ({"check"}, {"status"}, {"build"})
_ORDINALS = {"first": 0, "former": 0, "second": 1, "third": 2, "last": -1, "latter": -1}
_YES = {"yes", "yeah", "yep", "sure", "ok", "okay", "please", "right", "correct", "go", "do"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    options: tuple[str, ...]
    """Names of commands."""
    sure: bool = True

    @property
    def settled(self) -> bool:
        return self.sure and len(self.options) == 1


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    declined: set[str] = field(default_factory=set)
    """Commands that the user said not to run."""
    called_off: bool = False
    """A bare "never mind", which also drops what was asked earlier."""
    cannot: list[str] = field(default_factory=list)
    """The verb of each clause that no command serves, or "" if it has no known one."""
    narrowed: bool = False
    """The request said more than a declared command can be told."""
    again: bool = False


def plan_request(request: str, commands: Sequence[Command], embedder: Embedder | None) -> Plan:
    """Blocks, so call it in a thread."""
    plan = Plan()
    if len(request) > _REQUEST_CHARS:  # Acting on a part could miss a "don't".
        return Plan(cannot=[""])
    clauses = split_clauses(request, (command.target for command in commands))
    if any(clause.work for clause in clauses):  # "The build is broken, fix it" asks for no build.
        clauses = [clause for clause in clauses if clause.work or not clause.is_remark]
    for clause in clauses:
        if clause.mood == "refrain":
            _refrain(plan, clause, commands)
            continue
        plan.again |= not clause.work and bool({"again", "rerun"}.intersection(clause.words))
        if not clause.content and not clause.work:
            step = None if plan.steps or plan.again else _by_meaning(clause, commands, embedder)
        elif not (step := _choose(plan, clause, commands, embedder)):
            plan.cannot.append(min(clause.work, default=""))
        if step and step not in plan.steps:
            plan.steps.append(step)
            plan.declined -= set(step.options)
    return plan


def answer(reply: str, options: Sequence[Command]) -> list[Command] | None:
    """The options that a reply picks, which may be none. None if it is about something else."""
    clauses = split_clauses(reply)
    if any(clause.work for clause in clauses):
        return None
    wanted = [clause for clause in clauses if clause.mood != "refrain"]
    words = {word for clause in wanted for word in clause.words}
    content = {word for clause in wanted for word in clause.content} - {*_ORDINALS, *_YES}
    if len(wanted) < len(clauses) and not content and not words & _ORDINALS.keys():
        return []
    vocabularies = [_name(option) | _source_words(option) for option in options]
    if content <= set().union(*vocabularies):
        shared = set.intersection(*vocabularies)
        said = (words | content) - shared
        if picked := [o for o, known in zip(options, vocabularies, strict=True) if said & known]:
            return picked
        if words & {"both", "all", "everything"} or (
            len(options) == 1 and (words & _YES or content)
        ):
            return list(options)
        places = (_ORDINALS[word] for word in sorted(words & _ORDINALS.keys()))
        return [options[place] for place in places if place < len(options)] or None
    return None


def _refrain(plan: Plan, clause: Clause, commands: Sequence[Command]) -> None:
    if clause.work:
        return
    if clause.content:
        plan.declined |= {c.name for c in commands if _name(c) <= clause.content}
        plan.declined |= {c.name for c in _by_words(clause, commands)}
        options = (tuple(o for o in s.options if o not in plan.declined) for s in plan.steps)
        plan.steps = [Step(o, s.sure) for o, s in zip(options, plan.steps, strict=True) if o]
    elif set(clause.words) <= NEGATION | COURTESY | RUN | DETERMINER:
        plan.steps, plan.called_off, plan.again = [], True, False


def _choose(
    plan: Plan, clause: Clause, commands: Sequence[Command], embedder: Embedder | None
) -> Step | None:
    if clause.mood == "ask":
        commands = [command for command in commands if not command.acts]
    found = [c for c in _by_words(clause, commands) if meanings(clause.work) <= _name(c)]
    names = tuple(command.name for command in found)
    unexplained = clause.content.difference(*map(_vocabulary, found))
    # What acts needs a plain order, and its whole name.
    sure = all(not c.acts or (clause.is_order and _name(c) <= clause.content) for c in found)
    if found and not unexplained:
        return Step(names, sure)
    if clause.work:
        return None
    if found and RUN.intersection(clause.words):
        plan.narrowed = True
        return Step(names, sure and not any(command.acts for command in found))
    if step := _by_meaning(clause, commands, embedder):
        # An unknown verb on a known name reads much like "run" to an embedder.
        return Step(step.options, step.sure and not (found and clause.mood == "do"))
    misheard_verb = found and len(unexplained) == 1 and clause.words[0] in unexplained
    return Step(names, sure=False) if misheard_verb and not found[0].acts else None


def _by_words(clause: Clause, commands: Sequence[Command]) -> list[Command]:
    said = clause.content
    found = [c for c in commands if _name(c) <= said]
    for generic in _GENERIC:
        found = [c for c in found if _name(c) != generic] or found
    if not found:
        specific = said - {"check"} or said
        partly = [c for c in commands if specific & _name(c)]
        found = [c for c in partly if not c.acts] or partly
    if not found or all(c.acts and not _name(c) <= said for c in found):
        others = [{job} for word in said for job in WORDS["stand_ins"].get(word, "").split()]
        found = [c for c in commands if _name(c) in others and not c.acts] or found
    return _preferred(found, clause)


def _preferred(found: list[Command], clause: Clause) -> list[Command]:
    """The most specific name, then the source that was named, then the Makefile."""
    longest = max((len(_name(c) & clause.content) for c in found), default=0)
    found = [c for c in found if len(_name(c) & clause.content) == longest]
    hints = set(clause.words) - ({"go"} if "ahead" in clause.words else set())
    found = [c for c in found if hints & _source_words(c)] or found
    wrapped = [_name(c) for c in found if c.source == "make"]
    return [c for c in found if c.source == "make" or _name(c) not in wrapped]


def _by_meaning(
    clause: Clause, commands: Sequence[Command], embedder: Embedder | None
) -> Step | None:
    if embedder is None:
        return None
    examples: list[tuple[Command | None, str]] = [(None, t) for t in WORDS["examples"]["none"]]
    for command in commands:
        texts = [*WORDS["examples"].get(" ".join(_name(command)), ()), command.description]
        examples += [
            (command, text) for text in (*texts, " ".join(words_of(command.target))) if text
        ]
    try:
        scores = embedder.similarities(clause.text, [text for _, text in examples])
    except Exception as error:
        _log.warning("Matching commands by words alone: %s", error)
        return None
    best = max(scores)
    near = [c for (c, _), score in zip(examples, scores, strict=True) if score >= best - _TIE]
    if best < (_PLAUSIBLE if clause.content else _SURE) or None in near:
        return None
    found = _preferred([command for command in commands if command in near], clause)
    return Step(tuple(c.name for c in found), best >= _SURE and not any(c.acts for c in found))


def _name(command: Command) -> set[str]:
    return meanings(words_of(command.target)) - {"run"} or {command.target}


def _source_words(command: Command) -> set[str]:
    return set(WORDS["sources"][command.source].split()) | TOOLS.keys() & words_of(command.recipe)


def _vocabulary(command: Command) -> set[str]:
    """Every word that a request for the command may use without asking for something more."""
    name = _name(command)
    objects = " ".join(WORDS["objects"].get(word, "") for word in name).split()
    stood_in_for = [job for job, others in WORDS["stand_ins"].items() if name <= {*others.split()}]
    described = meanings(words_of(command.description))
    return {*name, *objects, *stood_in_for, *described, *_source_words(command), "check", "build"}
