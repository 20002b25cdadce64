"""What a driver asks of its log in each turn does not get dearer as the log grows."""

from types import SimpleNamespace

from host_shim.api import AgentOffer, AgentOptions, TurnUsage, Usage
from host_shim.driver import DriverContext, DriverRecord


class CountedEvent:
    def __init__(self, data):
        self._data, self.reads = data, 0

    @property
    def data(self):
        self.reads += 1
        return self._data


def test_an_old_event_is_not_read_again():
    old = [AgentOffer(), DriverRecord("mine", 1), DriverRecord("other", 2)]
    events = [CountedEvent(data) for data in old]
    context = DriverContext(SimpleNamespace(events=events), AgentOptions(".", "mine"), None, {})
    assert context.cost == 0
    reads = [event.reads for event in events]
    for turn in range(1, 4):
        events.append(CountedEvent(TurnUsage(turn, Usage(cost=0.5))))
        assert (context.cost, context.remembered(), context.offered) == (turn / 2, [1], old[0])
    assert [event.reads for event in events[:3]] == reads
