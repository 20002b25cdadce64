"""Which of an agent's updates are taken for its history."""

import pytest

from host_shim.api import AssistantMessage, Event
from host_shim.drivers.acp.replay import Replay

HISTORY = ["Let me look.", "Done.", "Two tests fail.", "Done."]
USER = None


def new_text(before, during):
    replay = Replay([Event("", 0, 0, AssistantMessage(0, text)) for text in HISTORY])
    passed = []
    for in_turn, texts in ((False, before), (True, during)):
        for text in texts:
            kind = "user_message_chunk" if text is USER else "agent_message_chunk"
            update = {"sessionUpdate": kind, "content": {"text": text or ""}}
            passed += replay.filter(update, in_turn=in_turn)
    return "".join(update["content"]["text"] for update in passed + replay.finish())


@pytest.mark.parametrize(
    ("before", "during", "new"),
    [
        pytest.param(HISTORY, ["Done."], "Done.", id="all in time, then the same answer"),
        pytest.param(HISTORY[:2], HISTORY[2:], "", id="half of it late"),
        pytest.param([], [USER, *HISTORY], "", id="all of it late"),
        pytest.param([], [*HISTORY, "Done."], "Done.", id="late, then the same answer"),
        pytest.param(["Let me"], [" look.", "New."], "New.", id="late in mid-message"),
        pytest.param([], ["Let me look.\n\nDone.", "New."], "New.", id="messages joined"),
        pytest.param([], ["Two tests fail.", "New."], "New.", id="the older ones left out"),
        pytest.param(HISTORY[:1], ["New.", *HISTORY[1:]], "New.", id="after the answer"),
        pytest.param([], ["Two tests", " pass."], "Two tests pass.", id="the same beginning"),
        pytest.param(HISTORY[:1], ["Two tests"], "Two tests", id="only a beginning"),
        pytest.param([], ["Two tests fail."], "Two tests fail.", id="no replay, the same answer"),
    ],
)
def test_only_new_text_passes(before, during, new):
    assert new_text(before, during) == new
