"""What an import or a fork must not inherit: an "always", or a looser permission mode."""

from collections.abc import Callable, Sequence

from host_shim.api import AgentOptions, Event, Payload
from voice_assistant.events import AgentBinding, ApprovalsRevoked, ModeReset, OptionChosen
from voice_assistant.log.state import State

Strictness = Callable[[str, str | None], int]


def after_import(state: State, strictness: Strictness) -> list[Payload]:
    """A chosen mode stays only if it is stricter than the setting that it stands in for."""
    modes = filter(None, (chosen.get("permission_mode") for chosen in state.chosen.values()))
    return [
        *([ApprovalsRevoked()] if state.standing or state.lapsed else []),
        *(
            ModeReset(mode.preset)
            for mode in modes
            if strictness(mode.preset, mode.value) <= strictness(mode.preset, mode.instead_of)
        ),
    ]


def after_fork(
    past: Sequence[Event], then: State, now: State, options: AgentOptions, strictness: Strictness
) -> list[Payload]:
    """As after an import, but with the stricter of the source's mode then and its mode now."""
    preset, setting = options.preset, options.permission_mode
    bound = (e.data.options for e in reversed(past) if isinstance(e.data, AgentBinding))
    earlier = next((each for each in bound if each.preset == preset), options)
    modes = _mode(now, options), _mode(then, earlier)
    mode = max(modes, key=lambda each: strictness(preset, each))
    events = after_import(then, strictness)
    inherited = setting if ModeReset(preset) in events else _mode(then, options)
    if mode == inherited:
        return events
    if mode == setting:
        return [*events, ModeReset(preset)]
    # An agent's default has no name to choose it by, and none is stricter than asking.
    return [*events, OptionChosen(preset, "permission_mode", mode or "ask", setting)]


def _mode(state: State, options: AgentOptions) -> str | None:
    return state.choices(options).get("permission_mode", options.permission_mode)
