"""The part that tells whether one text follows from another."""

from typing import Protocol


class Judge(Protocol):
    def entailment(self, premise: str, hypothesis: str) -> float | None:
        """The chance, from 0 to 1, that the hypothesis follows from the premise. Both are English.

        With None, as while a model downloads, rules decide instead. It is called in threads.
        """
