"""What the suites share."""

import pytest


@pytest.mark.anyio
class AsyncSuite:
    @pytest.fixture
    def anyio_backend(self) -> str:
        return "asyncio"
