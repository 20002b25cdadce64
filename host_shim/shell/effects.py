"""The things that a command does, and one phrase that says them, the worst first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

UNREAD = "that I can't read"
FETCH = "download from"
SEND = "send data to"

_CLAUSES = 4
_NAMES = 3
_GRAVE_NAMES = 12


class Harm(IntEnum):
    """The order in which effects are said."""

    RUNS_DOWNLOAD = 0
    DESTROYS = 1
    OVERWRITES = 2
    UNREAD = 3
    REACHES_OUT = 4
    ORDINARY = 5
    SLIGHT = 6


@dataclass(frozen=True)
class Effect:
    """One thing that a command does, said as `verb` and then `what`."""

    harm: Harm
    verb: str
    what: str
    grant: str | None = None
    """The standing permission that covers it, if any can."""
    abridged: bool = False
    """Whether `what` leaves out some of the arguments."""
    outside: bool = False
    root: bool = False
    tail: str = ""
    """What is said after the names of all such effects."""
    sweeping: bool = False
    """Whether it takes in a whole folder such as the workspace, which is then named first."""

    @property
    def rank(self) -> tuple[Harm, bool, bool]:
        reaches = self.outside or self.root
        harm = min(self.harm, Harm.REACHES_OUT) if reaches else self.harm
        return harm, not reaches, not self.sweeping


@dataclass(frozen=True)
class Reading:
    """All that could be read of a command."""

    effects: Sequence[Effect]
    whole: bool
    """False if some of it is only known once it runs, or could not be parsed."""

    @property
    def summary(self) -> str:
        """A verb phrase that fits "May I …?" and "I did not …"."""
        phrase = _phrase(self.effects)
        if not phrase:
            return "run a command that does nothing" if self.whole else f"run a command {UNREAD}"
        phrase += ", with some arguments left out" * any(e.abridged for e in self.effects)
        return phrase if self.whole or UNREAD in phrase else f"{phrase}, with parts {UNREAD}"

    @property
    def damage(self) -> str:
        """The part of the summary that destroys, or runs a download. Empty if there is none."""
        return _phrase([e for e in self.effects if e.harm <= Harm.OVERWRITES])

    @property
    def grants(self) -> tuple[str, ...]:
        """The standing permissions that together cover it. Empty if none can."""
        needed = [None if e.outside or e.root else e.grant for e in self.effects]
        return tuple(dict.fromkeys(filter(None, needed))) if self.whole and all(needed) else ()

    def through(self, tool: str) -> tuple[str, tuple[str, ...]]:
        """The summary and the grants, for a tool that takes a command and may be a shell."""
        use = f"use {tool.replace('_', ' ')} to"
        return f"{use} {self.summary}", tuple(f"{use} {grant}" for grant in self.grants)


def listed(names: Iterable[str], *, grave: bool = False) -> str:
    """A few names, or many of what is damaged, and a count of the rest."""
    most = _GRAVE_NAMES if grave else _NAMES
    said = list(dict.fromkeys(names))
    if len(said) > most + 1:
        said[most:] = [f"{len(said) - most} more"]
    return " and ".join(filter(None, (", ".join(said[:-1]), *said[-1:])))


def _phrase(effects: Sequence[Effect]) -> str:
    groups: dict[object, list[Effect]] = {}
    ran = {e.what.rpartition(" ")[2] for e in effects if e.harm is Harm.RUNS_DOWNLOAD}
    for e in sorted(effects, key=lambda effect: effect.rank):
        if not (e.verb == FETCH and e.what in ran):
            grave = e.harm <= Harm.UNREAD
            groups.setdefault((e.verb, e.tail, e.root, e.outside, grave), []).append(e)
    ordered = list(groups.values())
    # What does damage is never left to a count.
    room = max(_CLAUSES, sum(group[0].harm <= Harm.UNREAD for group in ordered))
    clauses = [_clause(group) for group in ordered[:room]]
    if rest := {effect for group in ordered[room:] for effect in group}:
        count = f"do {len(rest)} more things" if len(rest) > 1 else "do one more thing"
        root, outside = any(e.root for e in rest), any(e.outside for e in rest)
        clauses.append(count + _where(root, outside, ", partly"))
    return ", and ".join(filter(None, (", ".join(clauses[:-1]), *clauses[-1:])))


def _clause(group: list[Effect]) -> str:
    first = group[0]
    names = listed((effect.what for effect in group), grave=first.harm <= Harm.OVERWRITES)
    return f"{first.verb} {names}{_where(first.root, first.outside)}{first.tail}"


def _where(root: bool, outside: bool, lead: str = "") -> str:
    where = " as root" * root + " outside the workspace" * outside
    return where and lead + where
