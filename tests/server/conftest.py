from contextlib import AsyncExitStack

import pytest

from tests.server.rig import start


@pytest.fixture(scope="module")
async def shared_service(tmp_path_factory, program):
    pytest.importorskip("piper")
    program("make")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        async with start(tmp_path_factory.mktemp("service"), warm=True) as service:
            patch.undo()
            yield service


@pytest.fixture
async def service(shared_service):
    """One service with its models loaded. Each test has its own sessions and clients."""
    async with AsyncExitStack() as shared_service.stack:
        yield shared_service
