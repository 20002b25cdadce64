"""Everything that a report and its request say, indexed for the check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from voice_assistant.events import ReportType
from voice_assistant.factcheck.clauses import Clause, read_clauses
from voice_assistant.factcheck.placed import Placed
from voice_assistant.factcheck.words import Word, name_parts
from voice_assistant.text.stems import uninflected

Mention = tuple[Clause, Word]


class Evidence:
    def __init__(self, spoken: Sequence[Clause], detail: str, type: ReportType, request: str):
        self.type = type
        self.clauses = [*spoken, *_only_on_screen(detail, spoken)]
        self.mentions: dict[str, list[Mention]] = defaultdict(list)
        self.figures: list[Placed] = []
        self.framed: dict[tuple[str, str], set[str]] = defaultdict(set)
        for clause in self.clauses:
            for before, word, after in frames(clause):
                if not (word.past or word.is_light):
                    self.framed[before, after].add(word.concept)
            for word in clause.words:
                if word.concept:
                    self.mentions[word.concept].append((clause, word))
                elif word.figure:
                    self.figures.append(Placed(clause, word, word.figure))
        asked = read_clauses(request)
        self.requested = {concept for clause in asked for concept in clause.concepts}
        self.requested_figures = [figure for clause in asked for figure in clause.figures]
        units = {uninflected(placed.figure.unit) for placed in self.figures}
        self.concepts = self.requested | set(self.mentions) | units
        self.spelling = f" {' '.join(name_parts(f'{detail} {request}'))} "
        self.fails = type == "error" or any(clause.fails for clause in self.clauses)
        self.troubled = self.fails or any(clause.troubled for clause in self.clauses)
        self.asks = type == "question" or any(clause.asks for clause in self.clauses)

    def knows(self, word: Word) -> bool:
        """Whether the word occurs, if only as a longer or shorter form: "renew", "renewal"."""
        concept = word.concept
        return concept in self.concepts or any(related(concept, other) for other in self.concepts)

    def lacks(self, word: Word) -> bool:
        """Whether the word brings in a new subject. Claims have rules of their own."""
        return not (word.is_claim or word.is_light or self.knows(word))

    def closest(self, clause: Clause, word: Word) -> list[Mention]:
        """The report's uses of the word's concept in the clauses most like this one."""
        mentions = [m for m in self.mentions.get(word.concept, ()) if not m[1].name]
        scores = [clause.likeness(other) for other, _ in mentions]
        best = max(scores, default=0)
        return [m for m, score in zip(mentions, scores, strict=True) if score > best - 0.5]


def frames(clause: Clause) -> Iterator[tuple[str, Word, str]]:
    """Each term with the text on either side, where one side is a term too."""
    padded = [Word(""), *clause.words, Word("")]
    for before, word, after in zip(padded, padded[1:], padded[2:], strict=False):
        if word.concept and (before.concept or after.concept):
            yield before.text.lower(), word, after.text.lower()


def related(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 4 and long.startswith(short[: max(5, len(short) - 2)]))


def _only_on_screen(detail: str, spoken: Sequence[Clause]) -> list[Clause]:
    """Code blocks, tables and links are not read out, yet a rewrite may draw on them."""
    heard = {_key(word) for clause in spoken for word in clause.words}
    clauses = (clause for line in detail.splitlines() for clause in read_clauses(line))
    return [clause for clause in clauses if not heard.issuperset(map(_key, clause.words))]


def _key(word: Word) -> str:
    return word.figure.digits if word.figure else word.concept
