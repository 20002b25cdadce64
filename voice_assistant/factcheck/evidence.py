"""Everything that a report and its request say, indexed for the check."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from voice_assistant.events import ReportType
from voice_assistant.factcheck.clauses import Clause, read_clauses
from voice_assistant.factcheck.words import Word, name_parts
from voice_assistant.speaking.speakable import speakable

Mention = tuple[Clause, Word]
_PREMISE_WORDS, _REQUEST_WORDS = 70, 25
"""The judge's time grows with its premise, and beyond this its accuracy hardly does."""
_LONGEST_PASSAGE = 1000


class Evidence:
    def __init__(self, detail: str, type: ReportType, request: str, language: str) -> None:
        self.type = type
        self.sentences = [(text, read_clauses(text)) for text in speakable(detail, language)]
        self.spoken = [clause for _, clauses in self.sentences for clause in clauses]
        self._passages = self.sentences + _only_on_screen(detail, self.spoken)
        self.clauses = [clause for _, clauses in self._passages for clause in clauses]
        self.mentions: dict[str, list[Mention]] = defaultdict(list)
        for clause in self.clauses:
            for word in clause.terms:
                self.mentions[word.concept].append((clause, word))
        asked = read_clauses(request)
        self._request = " ".join(request.split()[:_REQUEST_WORDS]).rstrip(".")
        self.figures = [figure for clause in (*self.clauses, *asked) for figure in clause.figures]
        self.concepts = set(self.mentions).union(*(clause.concepts for clause in asked))
        self.spelling = f" {' '.join(name_parts(f'{detail} {request}'))} "
        self.asks = type == "question" or any(clause.asks for clause in self.clauses)
        self._keys = [_keys(clauses) for _, clauses in self._passages]
        self._spread = Counter(key for keys in self._keys for key in keys)

    def premise(self, sentence: Sequence[Clause]) -> str:
        """The request, and the passages that share the most with the sentence, in their order.
        Rare words count for more."""
        keys = _keys(sentence)
        shared = [sum(1 / self._spread[key] for key in keys & each) for each in self._keys]
        chosen, words = [], 0
        for at in sorted(range(len(shared)), key=lambda at: -shared[at]):
            if words >= _PREMISE_WORDS:
                break
            chosen.append(at)
            words += len(self._passages[at][0].split())
        # A judge that reads "deploy it" in the request may accept "I deployed it".
        deeds = {word.concept for clause in sentence for word in clause.terms if word.deed}
        only_requested = deeds & self.concepts - self.mentions.keys()
        asked = [f"I was asked: {self._request}."] if self._request and not only_requested else []
        texts = (self._passages[at][0][:_LONGEST_PASSAGE] for at in sorted(chosen))
        return " ".join([*asked, *texts])

    def closest(self, clause: Clause, word: Word) -> list[Mention]:
        """The report's uses of the word's concept in the clauses most like this one."""
        mentions = [m for m in self.mentions.get(word.concept, ()) if not m[1].name]
        scores = [clause.likeness(other) for other, _ in mentions]
        best = max(scores, default=0)
        return [m for m, score in zip(mentions, scores, strict=True) if score > best - 0.5]


def _only_on_screen(detail: str, spoken: Sequence[Clause]) -> list[tuple[str, list[Clause]]]:
    """Code blocks, tables and links are not read out, yet a rewrite may draw on them."""
    heard = _keys(spoken)
    lines = ((line, read_clauses(line)) for line in detail.splitlines())
    return [(line, clauses) for line, clauses in lines if not _keys(clauses) <= heard]


def _keys(clauses: Sequence[Clause]) -> set[str]:
    words = (word for clause in clauses for word in clause.words)
    return {word.figure.digits if word.figure else word.concept for word in words} - {""}
