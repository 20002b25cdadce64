"""Ranking sessions by partial match, in a time that hardly grows with the store.

A database's own ranking scores every event that has any of the words, and for a common word that
is most of the store. Here a rare word brings all its sessions, however old, a common word only its
latest, and the words together bring the sessions that have them in one event.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from host_shim.stores import Hit, Store

_COMMON = 100
"""A word is common once this many sessions have it."""
_MAX_TERMS = 64


class _Findings:
    def __init__(self) -> None:
        self.weights: dict[str, float] = {}
        self._sessions: dict[str, dict[Hit, set[str]]] = defaultdict(lambda: defaultdict(set))

    def add(self, hits: Iterable[Hit], terms: Sequence[str]) -> None:
        for hit in hits:
            self._sessions[hit.session][hit].update(terms)

    def has(self, hit: Hit, term: str) -> bool:
        return term in self._sessions[hit.session][hit]

    def best(self, limit: int) -> list[Hit]:
        """By the words that a session has, then by those in one event, then the latest."""
        ranked = []
        for hits in self._sessions.values():
            in_event, time, hit = max((self._weigh(has), h.time, h) for h, has in hits.items())
            ranked.append((self._weigh(set().union(*hits.values())), in_event, time, hit))
        return [hit for *_, hit in sorted(ranked, reverse=True)[:limit]]

    def _weigh(self, terms: set[str]) -> float:
        return math.fsum(self.weights[term] for term in terms)


async def rank(store: Store, terms: Sequence[str], limit: int) -> tuple[list[Hit], list[str]]:
    """The best event of each of the best sessions, and the terms found, the rarest first."""
    reach = max(limit, _COMMON)
    findings = _Findings()
    common = []
    for term in terms[:_MAX_TERMS]:
        if hits := await store.find([term], reach):
            findings.weights[term] = math.log(1 + reach / len(hits))
            findings.add(hits, [term])
            if len(hits) == reach:
                common.append(term)
    known = sorted(findings.weights, key=findings.weights.__getitem__, reverse=True)
    for together in {tuple(known), tuple(common)}:
        if len(together) > 1:
            findings.add(await store.find(together, reach), together)
    if len(known) > 1:
        leaders = {hit.key: hit for hit in findings.best(reach)}
        for term in common:
            unsure = [key for key, hit in leaders.items() if not findings.has(hit, term)]
            findings.add((leaders[key] for key in await store.having(term, unsure)), [term])
    return findings.best(max(limit, 0)), known
