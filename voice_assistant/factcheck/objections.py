"""The ways in which one sentence can depart from its report. Each rule yields short reasons."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from voice_assistant.factcheck.clauses import CONFIRM, FAULT, SUCCEED, Clause, is_failure
from voice_assistant.factcheck.evidence import Evidence
from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.lexicon import stem
from voice_assistant.factcheck.words import Word, name_parts

RISE, FALL, FINISH, CHANGE = map(stem, ("rise", "fall", "finish", "change"))
# Each of these is also a change, and may be told as one.
_CHANGES = {CHANGE, RISE, FALL, *map(stem, ("fix", "add", "delete"))}


def objections(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    for clause in sentence:
        for rule in (_figures, _names, _subject, _reversals, _claims, _sweeping):
            yield from rule(clause, report)
    for sentence_rule in (_lost_doubt, _questions, _inventions):
        yield from sentence_rule(sentence, report)


def _figures(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.words:
        figure = word.figure
        if not figure or word.name or (figure.digits == "0" and not figure.unit):
            continue
        same, other = [], []
        for source, true in report.figures:
            assert true.figure
            fit = _fit(clause, word, source, true)
            if figure.restates(true.figure):
                same.append(fit)
            elif not true.name:
                other.append(fit)
        if not same:
            asked = any(map(figure.restates, report.requested_figures))
            if not asked or max(other, default=0) >= 1:
                yield f"the report has no figure {word.text}"
        elif max(same) < -1 or max(other, default=0) > max(same) + 0.45:
            yield f"in the report, {word.text} belongs to something else"


def _fit(clause: Clause, word: Word, source: Clause, true: Word) -> float:
    """How alike the surroundings of two figures are, whatever their values."""
    assert word.figure
    assert true.figure
    near, true_near = _surroundings(clause, word), _surroundings(source, true)
    fit = sum(weight * true_near.get(key, 0) for key, weight in near.items())
    parts = {word.figure.part, true.figure.part}
    if parts == {"from", "to"} or ((SUCCEED, True) in near and (SUCCEED, False) in true_near):
        return -2
    if (SUCCEED, False) in near and (SUCCEED, True) in true_near:
        return -2
    if word.figure.unit and not true.figure.unit:
        fit -= 1
    if clause.fails and source.fails:
        fit += 0.5
    return fit + (parts in ({"from"}, {"to"}, {"of"})) * (1 if "of" in parts else 0.4)


def _surroundings(clause: Clause, figure: Word) -> dict[tuple[str, bool], float]:
    """The concepts around a figure. What follows it directly counts most."""
    words = [word for word in clause.words if word.concept or word is figure]
    place = words.index(figure)
    weights: dict[tuple[str, bool], float] = {}
    for at, word in enumerate(words):
        if word.concept:
            key = (word.concept, word.holds or word.concept != SUCCEED)
            weight = 1 if at == place + 1 or word.is_claim else 0.7
            weights[key] = max(weight, weights.get(key, 0))
    return weights


def _names(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.words:
        if word.name:
            parts = name_parts(word.name)
            spelled = f" {' '.join(parts)} " in report.spelling
            joined = f" {''.join(parts)} " in report.spelling
            if not (spelled or joined or (word.name.isalpha() and report.knows(word))):
                yield f"the report does not name {word.name}"
        elif word.is_exact and word.concept not in report.concepts:
            yield f"the report does not say {word.text}"
    for word, kind in pairwise(clause.words):
        plain = word.concept and not (word.past or _under_way(word))
        if "named" in kind.roles and plain and _is_new(word, report):
            yield f"the report does not name {word.text}"


def _subject(clause: Clause, report: Evidence) -> Iterator[str]:
    first = clause.words[0]
    if first.text.istitle() and first.concept and _is_new(first, report) and not first.past:
        # A capital that opens a sentence is a name only if it stands in for one.
        source = max(report.clauses, key=clause.likeness, default=clause)
        subject = source.words[0]
        replaced = subject.text[0].isupper() and subject.concept not in clause.context
        alike = clause.concepts - {first.concept} <= source.concepts and len(clause.concepts) > 1
        if replaced and alike and subject.concept and not (subject.is_claim or subject.past):
            yield f"the report does not name {first.text}"


def _reversals(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        if word.name or clause.is_open(word):
            continue
        sources = report.closest(clause, word)
        if not sources:
            continue
        if word.concept == SUCCEED and is_failure(word) and _retells_trouble(clause, report):
            continue
        if word.holds:
            denied = all(true in source.denied or is_failure(true) for source, true in sources)
            if denied and _asserts(clause, word) and not clause.fails:
                yield f'the report denies "{word.text}"'
        elif word in clause.denied or is_failure(word):
            firm = all(true.holds and not _in_doubt(source, true) for source, true in sources)
            if firm and (word.is_claim or word.is_risk or not report.fails):
                yield f'the report does not deny "{word.text}"'


def _in_doubt(clause: Clause, word: Word) -> bool:
    if clause.is_open(word) or _under_way(word):
        return True
    return clause.troubled and not word.is_risk


def _under_way(word: Word) -> bool:
    return word.text.split()[0].endswith("ing") and word.concept != SUCCEED


def _asserts(clause: Clause, word: Word) -> bool:
    """Tell "I pushed it" and "there is a backup" from a mere topic, as in "the push"."""
    at = clause.words.index(word)
    topic = at > 0 and clause.words[at - 1].text.lower() in ("the", "your", "my", "this", "to")
    return word.past or word.concept == SUCCEED or not (topic or _under_way(word))


def _retells_trouble(clause: Clause, report: Evidence) -> bool:
    """Whether a failure in the rewrite is closest to something that went wrong in the report."""
    scores = [(clause.likeness(source), source) for source in report.clauses]
    troubled = [score + 1 for score, s in scores if not s.fails and s.denied]
    troubled += [score + (SUCCEED not in s.concepts) for score, s in scores if s.fails]
    fine = [score for score, s in scores if SUCCEED in s.concepts and not s.fails]
    return bool(troubled) and max(troubled) > max(fine, default=0) - 0.5


def _claims(clause: Clause, report: Evidence) -> Iterator[str]:
    for word in clause.terms:
        if clause.is_open(word):
            continue
        if word.concept == FAULT and not word.name:
            if not report.knows(word) and not report.troubled:
                yield f'the report tells of no "{word.text}"'
        elif not (word.is_claim or (word.is_risk and word.concept in report.mentions)):
            continue
        elif word.concept in (RISE, FALL):
            yield from _direction(clause, word, report)
        elif is_failure(word):
            if not (report.fails or _retells_trouble(clause, report)):
                yield "the report tells of no failure"
        elif word.past or word.concept == SUCCEED or not word.text.isascii():
            yield from _deed(clause, word, report)


def _deed(clause: Clause, word: Word, report: Evidence) -> Iterator[str]:
    sources = report.closest(clause, word)
    if not word.holds:
        if not sources and not report.fails and not any(c.denied for c in report.clauses):
            yield f'the report does not deny "{word.text}"'
    elif not sources:
        if not _implied(clause, word, report):
            yield f'the report does not say "{word.text}"'
    elif all(s.is_open(true) or _unfinished(s, true, report) for s, true in sources):
        if not any(figure.part == "of" for figure in clause.figures):  # "14 of 31 are converted"
            yield f'in the report, "{word.text}" has not happened'
    else:
        for place in clause.terms:
            uses = report.mentions.get(place.concept, ())
            untouched = uses and all(source.denied for source, _ in uses)
            if place.is_exact and place.holds and untouched:
                yield f"the report denies that of {place.text}"


def _unfinished(clause: Clause, word: Word, report: Evidence) -> bool:
    if word.is_risk:  # "expires in 9 days"
        return not word.past and any(figure.part == "took" for figure in clause.figures)
    before = {clause.opener.text.lower(), *(other.text.lower() for other in clause.words)}
    return _under_way(word) and report.type != "result" and not before & {"after", "by"}


def _implied(clause: Clause, word: Word, report: Evidence) -> bool:
    """Whether a deed that the report does not name follows from what it does say."""
    source = max(report.clauses, key=clause.likeness, default=clause)
    if source.fails or source.denied or source.asks:
        return False
    done = {w.concept for w in source.terms if w.is_claim and w.holds and not source.is_open(w)}
    if word.concept in (CHANGE, FINISH) and done & _CHANGES:
        return True
    if word.concept in _CHANGES - {stem("fix")} and done & {CHANGE, FINISH}:
        return True
    if word.concept == CHANGE and any(figure.part == "to" for figure in source.figures):
        return True
    granted = word.concept in {SUCCEED, FINISH} or (word.concept in report.requested and bool(done))
    return granted and report.type == "result" and not report.fails


def _direction(clause: Clause, word: Word, report: Evidence) -> Iterator[str]:
    if not word.holds or word.concept in report.mentions:
        return
    changes = [_trend(source.figures) for source in report.clauses]
    opposite = FALL if word.concept == RISE else RISE
    if word.concept not in changes and (opposite in changes or opposite in report.mentions):
        yield f'the report says the opposite of "{word.text}"'
    elif word.concept not in changes and word.concept not in report.requested:
        yield f'the report does not say "{word.text}"'


def _trend(figures: Sequence[Figure]) -> str | None:
    ends = {figure.part: figure for figure in figures}
    if "from" not in ends or "to" not in ends:
        return None
    return RISE if ends["to"].magnitude > ends["from"].magnitude else FALL


def _sweeping(clause: Clause, report: Evidence) -> Iterator[str]:
    """Catch "the tests passed" for 41 of 43, and "all are imported" for most."""
    if clause.has("some") or (clause.counts and not clause.has("all")):
        return
    for word in clause.terms:
        if not word.holds or clause.is_open(word) or not (word.past or word.concept == SUCCEED):
            continue
        sources = [source for source, true in report.closest(clause, word) if true.holds]
        whole = clause.has("all") or word.concept in (SUCCEED, FINISH)
        if whole and sources and all(_is_partial(source, word, report) for source in sources):
            yield f'in the report, "{word.text}" holds only in part'


def _is_partial(source: Clause, word: Word, report: Evidence) -> bool:
    counts = source.counts
    if source.has("some") or any(figure.part == "of" for figure in counts):
        return len(counts) != 2 or counts[0].digits != counts[1].digits
    failures = any(other.fails and other.counts for other in report.clauses)
    return word.concept == SUCCEED and bool(counts) and failures and not source.has("all")


def _lost_doubt(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    if any(c.hedged or c.asks or any(w.concept == CONFIRM for w in c.denied) for c in sentence):
        return
    for clause in sentence:
        for word in clause.terms:
            uses = report.mentions.get(word.concept, ())
            guessed = uses and all(source.hedged and true.holds for source, true in uses)
            looking = stem("investigate") in clause.concepts
            if guessed and not looking and word.concept not in report.requested:
                yield f'the report is not sure of "{word.text}"'


def _questions(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    if any(clause.asks for clause in sentence):
        if not report.asks:
            yield "the report asks no question"
        for word in (word for clause in sentence if clause.asks for word in clause.terms):
            if word.is_claim and not report.knows(word) and word.concept != CHANGE:
                yield f'the report does not ask about "{word.text}"'
        return
    for clause in sentence:
        offers = any(word.text.lower() in ("can", "could", "可 以") for word in clause.words)
        for word in clause.terms:
            uses = report.mentions.get(word.concept, ())
            if word.is_claim and word.holds and not offers and uses and _only_asked(uses):
                yield f'the report only asks about "{word.text}"'


def _only_asked(uses: Sequence[tuple[Clause, Word]]) -> bool:
    return any(c.asks for c, _ in uses) and all(c.asks or not word.holds for c, word in uses)


def _inventions(sentence: Sequence[Clause], report: Evidence) -> Iterator[str]:
    """A paraphrase brings a new word or two. A clause made of new words is a new statement."""
    for clause in sentence:
        # Characters are not words, and a translation has only new ones.
        terms = [word for word in clause.terms if word.text.isascii()]
        new = [word.text for word in terms if _is_new(word, report)]
        if len(new) >= 3 or (len(new) == 2 and len(terms) <= 3 and not clause.figures):
            yield f"the report says nothing of {', '.join(new)}"


def _is_new(word: Word, report: Evidence) -> bool:
    return not word.is_claim and word.concept != FAULT and not report.knows(word)
