"""How permission modes compare, and what is said of them."""

import pytest

from host_shim.drivers import BUILTIN
from host_shim.modes import describe_mode, strictness


@pytest.mark.parametrize("preset", [*BUILTIN, "acp:my-agent --stdio", "a-plugin"])
def test_the_shared_modes_have_one_order_and_the_default_is_within_it(preset):
    allow, default, ask, read_only = (
        strictness(preset, mode) for mode in ("allow", None, "ask", "read-only")
    )
    assert allow < default <= ask < read_only
    assert strictness(preset, "unheard-of") < ask


def test_a_mode_s_name_means_what_it_does_to_that_agent():
    assert strictness("claude", "default") == strictness("claude", "ask")
    assert strictness("claude", None) < strictness("claude", "acceptEdits")
    assert strictness("gemini", "yolo") == strictness("gemini", "allow")
    assert strictness("opencode", "default") < strictness("opencode", "ask")


@pytest.mark.parametrize("preset", ["acp:my-agent", "a-plugin"])
def test_nothing_is_promised_of_an_agent_that_we_do_not_know(preset):
    for mode in (None, "ask", "read-only", "careful"):
        assert "whatever its own settings allow" in describe_mode(preset, mode)
