"""A figure together with the words around it, which say what it counts."""

from voice_assistant.factcheck.clauses import SUCCEED, Clause
from voice_assistant.factcheck.figures import Figure
from voice_assistant.factcheck.words import Word

CONTRADICTS = -2.0
_PASSED, _FAILED = (SUCCEED, True), (SUCCEED, False)
_REACH = 8


class Placed:
    def __init__(self, clause: Clause, word: Word, figure: Figure) -> None:
        self.word = word
        self.figure = figure
        self._fails = clause.fails
        self._near: dict[tuple[str, bool], float] = {}
        place = clause.places[word]
        following = clause.words[place + 1 : place + 1 + _REACH]
        # What it counts usually comes next.
        counted = next((other for other in following if other.concept or _is_own(other)), None)
        for other in clause.words[max(place - _REACH, 0) : place] + following:
            if other.concept:
                key = (other.concept, other.holds or other.concept != SUCCEED)
                weight = 1.2 if other is counted else 1 if other.is_claim else 0.6
                self._near[key] = max(weight, self._near.get(key, 0))

    def fit(self, true: "Placed") -> float:
        """How alike the surroundings of two figures are, whatever their values."""
        parts = {self.figure.part, true.figure.part}
        outcomes = [{_PASSED, _FAILED} & set(one._near) for one in (self, true)]
        if parts == {"from", "to"} or (all(outcomes) and not outcomes[0] & outcomes[1]):
            return CONTRADICTS
        fit = sum(weight * true._near.get(key, 0) for key, weight in self._near.items())
        fit += self.figure.label and true.figure.label
        fit += 0.5 * (self._fails and true._fails)
        fit -= bool(self.figure.unit and not true.figure.unit)
        return fit + (parts in ({"from"}, {"of"})) + 0.4 * (parts == {"to"})


def _is_own(word: Word) -> bool:
    """Whether the word is a figure, other than the whole in "3 of 50 runs"."""
    return word.figure is not None and word.figure.part != "of"
