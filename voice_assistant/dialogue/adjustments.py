"""What the user asks of the assistant itself: its speed, its volume, and a fresh start."""

from voice_assistant.events import StartedAfresh, VoiceAdjusted
from voice_assistant.log.commit import Commit
from voice_assistant.log.conversation import Conversation
from voice_assistant.playback import queue

_SPEEDS = (0.6, 0.7, 0.85, 1.0, 1.2, 1.4, 1.7, 2.0)
_VOLUMES = (0.15, 0.3, 0.55, 1.0, 1.6, 2.5)
_STEPS = {"slower": (-1, 0), "faster": (1, 0), "quieter": (0, -1), "louder": (0, 1)}


async def adjust(conversation: Conversation, commit: Commit, command: str) -> None:
    """Each is confirmed aloud, a change of the voice already in the new one."""
    if command == "new_conversation":
        phrase = _start_afresh(conversation, commit)
    elif not conversation.floor.voice_adjusts:
        phrase = "voice_fixed"
    else:
        now, (speed, volume) = conversation.state.voice, _STEPS.get(command, (0, 0))
        wanted = VoiceAdjusted(
            _step(_SPEEDS, now.speed, speed), _step(_VOLUMES, now.volume, volume)
        )
        if command == "normal_voice":
            wanted = VoiceAdjusted()
        phrase = "voice_limit" if wanted == now and command in _STEPS else "voice_adjusted"
        commit.add(*([wanted] if wanted != now else []))
    await queue.say_phrase(conversation, commit, phrase, "reply")


def _step(scale: tuple[float, ...], now: float, by: int) -> float:
    nearest = min(range(len(scale)), key=lambda index: abs(scale[index] - now))
    return scale[max(0, min(nearest + by, len(scale) - 1))]


def _start_afresh(conversation: Conversation, commit: Commit) -> str:
    state = conversation.state
    if conversation.settings.mode == "speech-shell":
        return "afresh_impossible"
    if state.active or state.held:
        return "afresh_busy"
    queue.drop(commit, *state.parked.values())
    commit.add(StartedAfresh())
    return "afresh"
