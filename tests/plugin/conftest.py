import logging

import pytest

from tests.harness import Rig


@pytest.fixture
async def rig(tmp_path, clock, caplog):
    rig = Rig(tmp_path, clock)
    yield rig
    await rig.stop()
    records = [*caplog.get_records("call"), *caplog.records]
    assert not [record for record in records if record.levelno >= logging.ERROR]
