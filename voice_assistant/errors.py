"""The plugin's failures. Each message names the cause in one line that a user can read."""


class VoiceAssistantError(Exception):
    """Something could not be done."""


class BadInputError(VoiceAssistantError, ValueError):
    """The request itself is unusable: empty, too long, or not what it should be."""


class ModelError(VoiceAssistantError):
    """A speech, embedding or language model could not be fetched, loaded or reached."""


class VoiceError(VoiceAssistantError):
    """A sentence could not be synthesized whole."""


def cause_of(error: BaseException) -> str:
    """A library's error, in one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
