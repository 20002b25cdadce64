import pytest

from tests.agents.installs import PROGRAMS, Install
from tests.agents.model import ScriptedModel
from tests.agents.voice import VoiceRig


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
    assert not server.escapes, "The agent tried to leave the machine."


@pytest.fixture(params=PROGRAMS)
def agent(request, tmp_path, model):
    """Each agent in turn. For one: `@pytest.mark.parametrize("agent", [NAME], indirect=True)`."""
    return Install(request.param, tmp_path, model)


@pytest.fixture
async def voice(agent, clock):
    rig = VoiceRig(agent, clock)
    yield rig
    await rig.stop()
