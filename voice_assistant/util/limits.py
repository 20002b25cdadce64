"""What text and ids from outside must be like before they reach the log."""

from voice_assistant.errors import BadInputError

MAX_TEXT_BYTES = 1 << 20
MAX_FILE_BYTES = 20 << 20
MAX_HELD_FILES = 16
MAX_ID_LENGTH = 256


class TooLargeError(BadInputError):
    """The input is past a stated limit."""


def check_text(text: object, name: str = "request") -> str:
    if not isinstance(text, str):
        raise BadInputError(f"The {name} must be text.")
    if not text.strip():
        raise BadInputError(f"The {name} is empty.")
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadInputError(f"The {name} is not valid Unicode.") from None
    if size > MAX_TEXT_BYTES:
        raise TooLargeError(f"The {name} is longer than 1 MiB.")
    return text


def cut_to_limit(text: str, note: str) -> str:
    """For text that cannot be refused. If it is too long, `note` takes the place of its middle."""
    data, gap = text.encode(), f"\n\n{note}\n\n"
    if len(data) <= MAX_TEXT_BYTES:
        return text
    half = (MAX_TEXT_BYTES - len(gap.encode())) // 2
    return data[:half].decode(errors="ignore") + gap + data[-half:].decode(errors="ignore")


def check_id(value: object, name: str = "id") -> str:
    if len(checked := check_text(value, name)) > MAX_ID_LENGTH:
        raise BadInputError(f"The {name} is longer than {MAX_ID_LENGTH} characters.")
    return checked
