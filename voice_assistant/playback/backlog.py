"""What has not been heard yet: parked on request, taken up again, and sorted out on reconnect."""

from voice_assistant.events import UtteranceShelved
from voice_assistant.log.conversation import Commit, Conversation
from voice_assistant.log.state import Speech, State
from voice_assistant.playback import queue


def cut_off(state: State) -> list[Speech]:
    """What the user talked over, as opposed to what they asked to have silenced."""
    return [speech for speech in state.parked.values() if speech.cut_by == "barge-in"]


def hush(conversation: Conversation, commit: Commit) -> None:
    state = conversation.state
    queue.cut(commit, state.queue.values(), "hushed")
    commit.add(*(UtteranceShelved(speech.id, "hushed") for speech in cut_off(state)))


def go_on(conversation: Conversation, commit: Commit) -> bool:
    """Resume all that is parked or could not be played. False if there is no such thing."""
    state, player = conversation.state, conversation.player
    skipped = [s for s in state.queue.values() if player and s.utterance in player.skipped]
    for speech in (*state.parked.values(), *skipped):
        queue.resume(commit, speech)
    return bool(state.parked or skipped)


def ask_again(conversation: Conversation, commit: Commit) -> None:
    """Start the open yes-or-no question over. A spoken yes counts only once it has been heard."""
    state = conversation.state
    if prompt := state.prompts.get(state.open_question or ""):
        queue.resume(commit, prompt, from_the_start=True)


def drop_small_talk(conversation: Conversation, commit: Commit) -> None:
    queued = conversation.state.queue.values()
    fleeting = [speech for speech in queued if speech.kind in ("acknowledgement", "reply")]
    queue.cut(commit, fleeting, "disconnected")


async def greet(conversation: Conversation, commit: Commit) -> None:
    """Ready the queue for a new listener."""
    state = conversation.state
    drop_small_talk(conversation, commit)
    ask_again(conversation, commit)
    for speech in cut_off(state):
        if speech.lasting:
            queue.resume(commit, speech)

    unheard = [speech for speech in state.queue.values() if speech.lasting]
    excess = len(unheard) - conversation.settings.max_backlog
    if excess > 0 and conversation.player and conversation.player.audible:
        unheard.sort(key=lambda s: (s.type != "progress", s.type == "question", s.order))
        queue.cut(commit, unheard[:excess], "overflow")
        await queue.say_phrase(conversation, commit, "overflow", "reply", count=excess)
