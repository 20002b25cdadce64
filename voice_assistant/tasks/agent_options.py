"""What a conversation's agent offers, and the user's choices from it."""

from functools import partial

from msgspec.structs import replace

from host_shim.api import AgentOffer, Session
from voice_assistant.errors import BadInputError, VoiceAssistantError
from voice_assistant.events import Option, OptionChosen
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.tasks.agent_pool import AgentPool
from voice_assistant.util.deadline import deadline

_START_SECONDS = 90


def last_offer(session: Session) -> AgentOffer | None:
    offers = (e.data for e in reversed(session.events) if isinstance(e.data, AgentOffer))
    return next(offers, None)


async def offer(conversation: Conversation, sessions: AgentPool) -> AgentOffer:
    """The agent is started only if its session has no offer yet."""
    state = conversation.state

    async def ready(commit: Commit) -> Session:
        binding = state.bindings[state.focus.session_id] if state.focus else sessions.binding()
        session, _ = await sessions.open(binding, commit)
        if state.bindings.get(session.id) != binding:
            commit.add(binding)
        if last_offer(session) is None:
            commit.then(partial(sessions.prepare, binding))
        return session

    session = await conversation.write(ready)
    with conversation.following(session), deadline(conversation.clock, _START_SECONDS):
        await conversation.until(lambda: conversation.closed or last_offer(session))
    if (offered := last_offer(session)) is None:
        raise VoiceAssistantError("The agent did not say what it offers.")
    chosen = state.choices(conversation.session.options)
    choices = (replace(c, current=chosen.get(c.option, c.current)) for c in offered.choices)
    return replace(offered, choices=tuple(choices))


async def choose(
    conversation: Conversation, sessions: AgentPool, option: Option, value: str
) -> None:
    choices = (await offer(conversation, sessions)).choices
    if not any(choice.option == option and value in choice.values for choice in choices):
        raise BadInputError(f"The agent offers no {option.replace('_', ' ')} {value!r:.80}.")

    async def log(commit: Commit) -> None:
        options = conversation.session.options
        commit.add(OptionChosen(options.preset, option, value, getattr(options, option)))

    await conversation.write(log)
