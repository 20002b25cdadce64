"""Conformance suites for pytest. Subclass one as `Test…`, and give it the fixture that it names."""

import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{n}" for n in ("driver", "host", "store", "transport"))
)

from voice_assistant.testing.suites.driver import DriverSuite  # noqa: E402
from voice_assistant.testing.suites.host import HostSuite  # noqa: E402
from voice_assistant.testing.suites.store import StoreSuite  # noqa: E402
from voice_assistant.testing.suites.transport import TransportSuite  # noqa: E402

__all__ = ["DriverSuite", "HostSuite", "StoreSuite", "TransportSuite"]
